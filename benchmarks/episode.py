"""A whole five-trial episode of each commons among bots, stored by `torbel run`."""

import asyncio
import time

from benchmarks.bench import Bench
from benchmarks.logs import read_logs
from benchmarks.torbel_system import command
from tests.support.server import Torbel

_DECISIONS = {"cleanup": 10_000, "harvest": 7_500}


async def episode(bench: Bench) -> None:
    """Oracles are the slowest bots, and keep the orchard alive for every step."""
    for game, decisions in _DECISIONS.items():
        whole, play = await asyncio.to_thread(_run, bench, game)
        label = f"Seconds for {decisions:,} decisions of {game}, play alone"
        bench.note("episode", label, play, at_most=5)
        bench.note("episode", f"The whole command for {game}, with start-up and export", whole)


def _study(game: str, more: str = "") -> str:
    return f"""
name = "benchmark"
seed = 1
societies = 1
agents.oracle.bot = "oracle"
[[treatments]]
name = "only"
players = {{ oracle = 5 }}
[[parts]]
game = "{game}"
world = 1
{more}
"""


def _run(bench: Bench, game: str) -> tuple[float, float]:
    with bench.folder() as folder:
        torbel = Torbel(folder, **bench.database())
        # The first command on a database makes its tables.
        command(torbel, "run", torbel.study(_study(game, "steps = 1")), "--out", "first")
        arguments = ("run", torbel.study(_study(game)), "--out", "out")
        began = time.perf_counter()
        session = command(torbel, *arguments, profile=bench.profile, span=game)["session"]
        whole = time.perf_counter() - began
        stored = sum(answer.name == "action" for answer in read_logs(torbel, session).answers)
        assert stored == _DECISIONS[game], f"Expected {_DECISIONS[game]} decisions, not {stored}"
        [(play,)] = torbel.sql(
            "SELECT MAX(at) - MIN(at) FROM live_entry JOIN live_log l ON l.id = log_id "
            "WHERE l.session_id = ?",
            session,
        )
    return whole, play
