"""Plays a session that has no people, here or on workers, on the same path as live play."""

import asyncio
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import partial

from django.db import OperationalError
from django.db.models import QuerySet

from torbel.batch.dispatch import Dispatcher
from torbel.batch.spreading import Spreader
from torbel.engine.events import Place
from torbel.funding.credit import credit_for, payer_of
from torbel.play.hub import Hub
from torbel.play.model_worker import caller
from torbel.play.sweeper import Sweeper
from torbel.sessions import lifecycle
from torbel.storage.database import failures, in_database
from torbel.storage.models import NOW, Job, Session, Society
from torbel.studies.design import Design
from torbel.studies.model_checks import check_models

_LOOK_SECONDS = 0.1
# For a database that reads, but stores nothing.
_PATIENCE_SECONDS = 5
# Each look reads every society's row.
_SECONDS_PER_SOCIETY = 0.0004


@dataclass
class Standing:
    societies: int
    finished: int
    progress: float
    sources: Counter[str]
    spent: Decimal
    troubles: list[str]
    moving: bool


def unfinished_runs(study: str) -> QuerySet[Session]:
    """The latest first."""
    runs = Session.objects.filter(batch=True, parent=None, ended=None, name=study)
    return runs.defer("design").order_by("-created")


def unfinished(design: Design) -> Session | None:
    return latest(design, ended=None)


def latest(design: Design, **wanted: object) -> Session | None:
    """The latest run of these very files."""
    runs = Session.objects.filter(batch=True, parent=None, name=design.study.name, **wanted)
    for run in runs.defer("design").order_by("-created"):
        stored = lifecycle.design_of(run.pk)
        if (stored.fingerprint, stored.folder) == (design.fingerprint, design.folder):
            return run
    return None


def ready(session: Session, max_cost: Decimal | None, check: bool) -> None:
    """For the one process that plays it. With `check`, its models are tried first."""
    design = lifecycle.design_of(session.pk)
    cap = session.max_cost if max_cost is None else max_cost
    if check and not session.ended:
        credit = partial(credit_for, payer_of(session.pk))
        checks = check_models(design, cap, session.spent, session.reserved, credit)
        lifecycle.record_checks(session, checks)
    Session.objects.filter(pk=session.pk, ended=None).update(max_cost=cap)
    # A fault is found again on replay if it is still there.
    session.logs.filter(outcome="").update(fault="", fault_clock=None, due=NOW)
    dealt = session.societies.filter(log__outcome="").exclude(worker="")
    if not dealt.update(worker=""):
        # Whoever held these has gone, where a worker might still be waiting for their replies.
        session.jobs.filter(leased_until__gt=0).update(leased_until=0)
    lifecycle.resume(session.pk)


async def play(
    id: str,
    show: Callable[[Standing], None],
    stopping: threading.Event,
    workers: bool = False,
    all_cores: bool = False,
) -> Standing:
    """Until every society has ended or is stuck, or the session pauses, as `stopping` makes it.
    `all_cores` is for where no server needs them."""
    design = await in_database(lifecycle.design_of, id)
    left = await in_database(_left_to_spread, id) if all_cores and not workers else 0
    hub = Hub()
    spreader = Spreader(hub, id, left) if left else None
    sweeper = spreader or (Dispatcher(hub, id) if workers else Sweeper(hub, batch=id))
    await sweeper.begin()
    sweeping = asyncio.create_task(sweeper.run())
    pause = _LOOK_SECONDS
    try:
        while True:
            await asyncio.sleep(pause)
            if error := failures.lasting(_PATIENCE_SECONDS):
                raise OperationalError(error)
            if stopping.is_set():
                await in_database(lifecycle.pause, id, "Its run was interrupted.")
            now = await in_database(standing, id)
            show(now)
            pause = max(_LOOK_SECONDS, now.societies * _SECONDS_PER_SOCIETY)
            if now.moving or (spreader and spreader.busy):
                continue
            # Calls in flight are paid for, so they are waited for.
            if not (design.models and await _calling(id, workers)):
                break
    finally:
        sweeping.cancel()
        hub.writer.close()
        if spreader:
            spreader.close()
    if not now.troubles:
        await in_database(lifecycle.end, id)
    return now


def _left_to_spread(id: str) -> int:
    """A model's `concurrency` counts for a process, and a learner's library has its own threads."""
    design = lifecycle.design_of(id)
    playing = Society.objects.filter(session=id, session__parent=None, log__outcome="")
    return 0 if design.models or design.policies else playing.count()


async def _calling(id: str, workers: bool) -> bool:
    leased = Job.objects.filter(session_id=id, reply="", leased_until__gt=time.time())
    return await in_database(leased.exists) if workers else caller().busy


def shares(session: Session) -> dict[str, int]:
    """By worker, how many societies it finished."""
    finished = session.societies.exclude(worker="").exclude(log__outcome="")
    return dict(Counter(finished.values_list("worker", flat=True)))


def standing(id: str) -> Standing:
    parts = len(lifecycle.design_of(id).study.parts)
    session = Session.objects.defer("design").get(pk=id)
    played = session.logs.filter(society__isnull=False).exclude(outcome="unfilled")
    logs = list(played.values_list("society__number", "outcome", "fault", "summary"))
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
        progress=done / max(len(logs), 1),
        sources=sources,
        spent=session.spent,
        troubles=[session.alarm or "It was paused in the console."] if paused else faults[:5],
        moving=not paused and finished + len(faults) < len(logs),
    )
