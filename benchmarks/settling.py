"""How long `torbel settle` takes for people who have all finished, with nobody matched yet.

A server matches groups as they become whole, so this is the worst case. The solos are played in
memory and stored by `finished_solos`.
"""

import asyncio
import subprocess
import sys
import time
from pathlib import Path

from benchmarks.bench import Bench
from benchmarks.studies import public_goods
from benchmarks.torbel_system import command
from tests.support.server import Torbel

# One person in this many is left over, and borrows a choice.
_LEFT_OVER = 10


async def settle(bench: Bench) -> None:
    people = bench.people or 10_000
    alone = people // _LEFT_OVER // 2 * 2
    study = public_goods((people + alone) // 2, rounds=1, human=2) + 'match = "afterwards"'
    with bench.folder() as folder:
        torbel = Torbel(folder, **bench.database())
        session = command(torbel, "open", torbel.study(study))["session"]
        filling = [sys.executable, "-m", "benchmarks.finished_solos", session, str(alone)]
        root = Path(__file__).parents[1]
        await asyncio.to_thread(
            subprocess.run, filling, cwd=root, env=torbel.environment, check=True
        )
        began = time.perf_counter()
        settled = (await asyncio.to_thread(command, torbel, "settle", session))["settled"]
        seconds = time.perf_counter() - began
    assert settled == people, f"Expected {people} bonuses, and found {settled}"
    label = f"Seconds to match {people:,} people in pairs, {alone:,} of them left over"
    bench.note("settle", label, seconds, at_most=60)
