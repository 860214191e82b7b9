"""The measures of a server with people."""

import asyncio
import time

from benchmarks.bench import Bench
from benchmarks.load import Groups, play
from benchmarks.processes import cpu_seconds, megabytes
from benchmarks.system import System

USUAL_ROUNDS = 10
_PACE_SECONDS = 5
_OTREE_ROUNDS = 3
_OTREE_LIMIT_SECONDS = 120
_WAVES = 6
# Longer than a server takes to let go of what has finished.
_SETTLING_SECONDS = 4
# Room for noise, in a figure that should not grow at all.
_FLAT = 1.2


async def peak(bench: Bench) -> None:
    """Everyone answers at once. The game goes on afterwards, as oTree's does, so nobody is paid."""
    people = bench.people or 400
    for name in bench.systems:
        rounds, limit = 4 * USUAL_ROUNDS, None
        if name == "otree":
            rounds, limit = _OTREE_ROUNDS, _OTREE_LIMIT_SECONDS
        with bench.serving(name) as system:
            async with system.session(people, rounds + 1) as session:
                with bench.profiled(system, "peak"):
                    server, own = cpu_seconds(system.pid), time.process_time()
                    played = await play(session.groups, rounds, limit=limit)
                    server, own = cpu_seconds(system.pid) - server, time.process_time() - own
        label = f"Decisions a second, {people:,} people"
        rate = bench.note("peak", label, played.decisions / played.seconds, name)
        bench.note("peak", "Server's CPU ms a decision", 1000 * server / played.decisions, name)
        bench.note("peak", "The load's CPU ms a decision", 1000 * own / played.decisions, name)
    if rate.torbel and rate.uproot:
        bench.note("peak", "Times uproot's rate", rate.torbel / rate.uproot, at_least=1)
    if rate.torbel and rate.otree:
        bench.note("peak", "Times oTree's rate", rate.torbel / rate.otree, at_least=20)


async def paced(bench: Bench) -> None:
    """Gives both latency and memory. The round that ends the game, and pays, is given apart."""
    people = bench.people or 1000
    for name in bench.systems:
        rounds, limit = USUAL_ROUNDS - 1, None
        if name == "otree":
            rounds, limit = _OTREE_ROUNDS, _OTREE_LIMIT_SECONDS
        with bench.serving(name) as system:
            bench.note("memory", "Server's idle MB", megabytes(system.pid), name, at_most=90)
            async with system.session(people, rounds + 1) as session:
                with bench.profiled(system, "latency"):
                    played = await play(session.groups, rounds, _PACE_SECONDS, limit)
                label = f"p95 ms from last answer to all seeing the result, {people:,} people"
                bench.note("latency", label, played.p95_ms, name, at_most=100)
                if played.cut_short:
                    label = "Cut short after this many seconds, so the true p95 may be higher"
                    bench.note("latency", label, played.seconds, name)
                if name == "torbel":
                    with bench.profiled(system, "last round"):
                        last = await play(session.groups, 1, _PACE_SECONDS)
                    bench.note("latency", "The same in the last round, which pays", last.p95_ms)
                label = f"Server's highest resident MB, {people:,} people"
                bench.note("memory", label, megabytes(system.pid, peak=True), name, at_most=150)


async def joining(bench: Bench) -> None:
    people = bench.people or 1000
    for name in bench.systems:
        with bench.serving(name) as system, bench.profiled(system, "joining"):
            async with system.session(people, USUAL_ROUNDS) as session:
                pass
        bench.note("joining", f"Seconds to open a session for {people:,}", session.opened, name)
        bench.note("joining", "And for all to have a first page", session.joined, name, at_most=5)
        bench.note("joining", "And for all to consent, be seated and be asked", session.asked, name)


async def length(bench: Bench) -> None:
    with bench.serving() as system:
        async with system.session(bench.people or 200, 10 * USUAL_ROUNDS + 1) as session:
            with bench.profiled(system, "first tenth"):
                first = await _cost(system, session.groups, USUAL_ROUNDS)
            await play(session.groups, 8 * USUAL_ROUNDS)
            with bench.profiled(system, "last tenth"):
                last = await _cost(system, session.groups, USUAL_ROUNDS)
    bench.note(
        "length", f"Server CPU ms a decision, first tenth of {10 * USUAL_ROUNDS} rounds", first
    )
    bench.note("length", "In the last tenth", last)
    bench.note("length", "Last over first", last / first, at_most=_FLAT)


async def size(bench: Bench) -> None:
    """The usual database holds one finished session."""
    people, costs = bench.people or 200, []
    with bench.serving() as system:
        for earlier in range(11):
            async with system.session(people, USUAL_ROUNDS) as session:
                if earlier in (1, 10):
                    with bench.profiled(system, f"after {earlier}"):
                        costs.append(await _cost(system, session.groups, USUAL_ROUNDS))
                else:
                    await play(session.groups, USUAL_ROUNDS)
    bench.note("size", f"Server CPU ms a decision, after one session of {people:,}", costs[0])
    bench.note("size", "After ten", costs[1])
    bench.note("size", "Ten over one", costs[1] / costs[0], at_most=_FLAT)


async def release(bench: Bench) -> None:
    """Python keeps the memory that it frees, so what shows is whether later waves reuse it."""
    people, after = bench.people or 400, []
    with bench.serving() as system:
        bench.note("release", "Server's resident MB at the start", megabytes(system.pid))
        for wave in range(1, _WAVES + 1):
            async with system.session(people, USUAL_ROUNDS) as session:
                await play(session.groups, USUAL_ROUNDS)
            await asyncio.sleep(_SETTLING_SECONDS)
            after.append(megabytes(system.pid))
            bench.note("release", f"After wave {wave} of {people:,} people", after[-1])
    bench.note("release", "Last over second", after[-1] / after[1], at_most=_FLAT)


async def _cost(system: System, groups: Groups, rounds: int) -> float:
    before = cpu_seconds(system.pid)
    played = await play(groups, rounds)
    return 1000 * (cpu_seconds(system.pid) - before) / played.decisions
