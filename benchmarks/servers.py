"""One server process and then two, on PostgreSQL and Redis."""

import asyncio
import time
from contextlib import AsyncExitStack

from benchmarks.bench import Bench
from benchmarks.live import USUAL_ROUNDS
from benchmarks.load import play
from benchmarks.processes import cpu_seconds, machine_cpu_seconds
from benchmarks.torbel_system import TorbelSystem
from tests.support.server import Torbel
from tests.support.services import PostgreSQL, Redis

_ROUNDS = 4 * USUAL_ROUNDS
# For each session, the servers that its people are dealt to in turn.
_LAYOUTS = {
    "One server": [[0]],
    "Two, with a session each": [[0], [1]],
    "Two, with every society spread over both": [[0, 1]],
}


async def servers(bench: Bench) -> None:
    for label, layout in _LAYOUTS.items():
        async with AsyncExitStack() as stack:
            database = stack.enter_context(PostgreSQL(durable=True)).environment()
            redis = stack.enter_context(Redis()).environment()
            first = Torbel(stack.enter_context(bench.folder()), **database, **redis)
            running = [stack.enter_context(first)]
            if layout != [[0]]:
                running.append(stack.enter_context(first.beside()))
            groups, people = [], (bench.people or 400) // len(layout)
            for numbers in layout:
                system = TorbelSystem(*(running[number] for number in numbers))
                session = await stack.enter_async_context(system.session(people, _ROUNDS + 1))
                groups += session.groups
            await asyncio.sleep(1)  # The servers learn of each other.
            pids = [each.process.pid for each in running if each.process]
            before = _spent(pids)
            played = await play(groups, _ROUNDS)
            own, others = (1000 * (b - a) for a, b in zip(before, _spent(pids), strict=True))
        bench.note("servers", f"{label}: decisions a second", played.decisions / played.seconds)
        bench.note("servers", f"{label}: servers' CPU ms a decision", own / played.decisions)
        bench.note(
            "servers", f"{label}: the same for PostgreSQL and Redis", others / played.decisions
        )


def _spent(pids: list[int]) -> tuple[float, float]:
    """CPU seconds of the servers, and of all else on the machine but the load."""
    own = sum(map(cpu_seconds, pids))
    return own, machine_cpu_seconds() - own - time.process_time()
