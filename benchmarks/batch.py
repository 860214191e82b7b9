"""Measures of `run` and `export`. Play alone is from the first stored entry to the last."""

import asyncio
import json
import math
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.live import USUAL_ROUNDS
from benchmarks.load import GROUP
from benchmarks.processes import megabytes
from benchmarks.running import timed_run
from benchmarks.studies import dictators, public_goods
from benchmarks.torbel_system import command
from tests.support.providers import StandIn
from tests.support.server import Torbel

_CALL_SECONDS = 1
_MODEL_SOCIETIES = 20
# As in `models`.
_IN_FLIGHT = _MODEL_SOCIETIES * GROUP


async def bots(bench: Bench) -> None:
    societies, rounds = (bench.people or 4000) // GROUP, 2 * USUAL_ROUNDS
    decisions = societies * GROUP * rounds
    study = public_goods(societies, rounds, bot=GROUP)
    run = await asyncio.to_thread(timed_run, bench, study, "bots")
    run.expect(decisions, "contribution", "bot")
    label = f"Decisions a second over {decisions:,}, play alone"
    bench.note("bots", label, decisions / run.play, at_least=15_000)
    bench.note("bots", "The whole command, with start-up and export", decisions / run.whole)


async def models(bench: Bench) -> None:
    """The critical path is one call a round. The whole command also checks the model once."""
    decisions, path = _MODEL_SOCIETIES * GROUP * USUAL_ROUNDS, USUAL_ROUNDS * _CALL_SECONDS
    with StandIn(delay=_CALL_SECONDS) as provider:
        study = public_goods(
            _MODEL_SOCIETIES, USUAL_ROUNDS, provider=provider.url(), stand_in=GROUP
        )
        run = await asyncio.to_thread(timed_run, bench, study, "models")
    run.expect(decisions, "contribution", "model")
    label = f"Times the critical path, {_MODEL_SOCIETIES} societies of a 1 s stand-in, play alone"
    bench.note("models", label, run.play / path, at_most=1.3)
    bench.note("models", "The whole command", run.whole / (path + _CALL_SECONDS))


async def personas(bench: Bench) -> None:
    """The stand-in's own time is what its calls take with all of its slots always busy."""
    count = bench.people or 10_000
    own = math.ceil(count / _IN_FLIGHT) * _CALL_SECONDS
    people = "id,age\n" + "".join(f"p{n},{18 + n % 60}\n" for n in range(count))
    with StandIn(delay=_CALL_SECONDS) as provider:
        study = dictators(count, provider.url(), _IN_FLIGHT)
        run = await asyncio.to_thread(timed_run, bench, study, "personas", {"people.csv": people})
    run.expect(count, "give", "model")
    assert provider.most_in_flight <= _IN_FLIGHT
    played = {id for call in provider.requests for id in re.findall(r"person p\d+", str(call.body))}
    assert len(played) == count, f"Expected {count} personas, and found {len(played)}"
    bench.note("personas", f"Calls for each of {count:,} personas", len(provider.requests) / count)
    label = f"Times the own time of a 1 s stand-in, {_IN_FLIGHT} calls at once, play alone"
    bench.note("personas", label, run.play / own, at_most=1.2)
    bench.note("personas", "The whole command", run.whole / (own + _CALL_SECONDS), at_most=1.2)


async def export(bench: Bench) -> None:
    """Each bot makes 20 decisions, so `--people 5000` is a tenth of the size."""
    societies, rounds = (bench.people or 50_000) // GROUP, 2 * USUAL_ROUNDS
    decisions = societies * GROUP * rounds
    with bench.folder() as folder:
        torbel = Torbel(folder, **bench.database())
        study = torbel.study(public_goods(societies, rounds, bot=GROUP))
        session = command(torbel, "run", study, "--out", "out")["session"]
        for format in ("csv", "parquet", "stata"):
            seconds, memory = _export(torbel, session, format)
            files = json.loads((folder / format / "manifest.json").read_text())["files"]
            rows = [file["rows"] for name, file in files.items() if name.startswith("decisions.")]
            assert rows == [decisions], f"Expected {decisions} decisions, and found {rows}"
            bench.note(
                "export",
                f"Seconds for {decisions:,} decisions, {format}",
                seconds,
                at_most=None if bench.people else 15,
            )
            bench.note(
                "export", f"Highest resident MB of all its processes, {format}", memory, at_most=300
            )


def _export(torbel: Torbel, session: str, format: str) -> tuple[float, float]:
    arguments = [*torbel.program, "export", session, "--out", format, "--format", format]
    began, memory = time.perf_counter(), 0.0
    with subprocess.Popen(
        arguments, cwd=torbel.folder, env=torbel.environment, stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None:
            with suppress(IndexError, OSError):  # One has just ended.
                together = sum(map(megabytes, [process.pid, *_children(process.pid)]))
                memory = max(memory, together, megabytes(process.pid, peak=True))
            time.sleep(0.1)
    assert process.returncode == 0
    return time.perf_counter() - began, memory


def _children(pid: int) -> list[int]:
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
