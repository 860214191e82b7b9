"""Plays a session that has no people, in this process, on the same path as live play."""

import asyncio
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

from django.db.models import Count, Q

from torbel.engine.events import Place
from torbel.live import sessions
from torbel.live.caller import caller
from torbel.live.hub import Hub
from torbel.live.models import Log, Session
from torbel.live.store import in_database
from torbel.live.sweeper import Sweeper

_LOOK_SECONDS = 0.1
# Each look reads every society's row.
_SECONDS_PER_SOCIETY = 0.001


@dataclass
class Standing:
    societies: int
    finished: int
    progress: float
    sources: Counter[str]
    spent: Decimal
    troubles: list[str]
    moving: bool


async def play(id: str, show: Callable[[Standing], None]) -> Standing:
    """Until every society has ended or is stuck, or the session pauses."""
    hub = Hub()
    sweeper = Sweeper(hub, batch=id)
    await sweeper.begin()
    design = (await hub.session(id)).design
    await in_database(_forget_last_attempt, id)
    sweeping = asyncio.create_task(sweeper.run())
    pause = _LOOK_SECONDS
    try:
        while True:
            await asyncio.sleep(pause)
            standing = await in_database(_standing, id, len(design.study.parts))
            show(standing)
            pause = max(_LOOK_SECONDS, standing.societies * _SECONDS_PER_SOCIETY)
            # Calls in flight are paid for, so they are waited for.
            if not standing.moving and not (design.models and caller().busy):
                break
    finally:
        sweeping.cancel()
    if not standing.troubles:
        await in_database(sessions.end, id)
    return standing


def failing_agents(session: Session) -> list[str]:
    """The model agents that answered fewer than half of their asks."""
    asks = session.calls.exclude(ask="").values("agent", "log", "ask")
    balance: Counter[str] = Counter()
    for ask in asks.annotate(answers=Count("pk", filter=Q(failure=""))):
        balance[ask["agent"]] += 1 if ask["answers"] else -1
    return sorted(agent for agent, lead in balance.items() if lead < 0)


def _forget_last_attempt(id: str) -> None:
    """A fault is found again on replay if it is still there."""
    Log.objects.filter(session_id=id, outcome="").update(
        fault="", fault_clock=None, due=sessions.NOW
    )


def _standing(id: str, parts: int) -> Standing:
    session = Session.objects.defer("design").get(pk=id)
    logs = list(session.logs.values_list("society__number", "outcome", "fault", "summary"))
    sources: Counter[str] = Counter()
    done = 0.0
    for _, outcome, _, summary in logs:
        sources.update(summary.get("sources", {}))
        done += 1 if outcome else Place(**summary.get("place", {})).progress(parts)
    finished = sum(bool(outcome) for _, outcome, _, _ in logs)
    faults = [
        f"Society {number}: {fault}" for number, outcome, fault, _ in logs if fault and not outcome
    ]
    paused = session.state == Session.State.PAUSED
    return Standing(
        societies=len(logs),
        finished=finished,
        progress=done / len(logs),
        sources=sources,
        spent=session.spent,
        troubles=[session.alarm or "It was paused in the console."] if paused else faults[:5],
        moving=not paused and finished + len(faults) < len(logs),
    )
