"""Asks the database what is due: deadlines, models' replies, and what other processes wrote."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from torbel.live import caller, sessions, tasks
from torbel.live.carrying_out import carry_out
from torbel.live.hub import Hub
from torbel.live.log import LEASE_SECONDS, LiveLog
from torbel.live.models import Intervention, Job, Log, Session, Society
from torbel.live.society import PATIENCE_SECONDS, SocietyLog
from torbel.live.store import in_database
from torbel.participants.models import PRESENT_SECONDS, Participant
from torbel.participants.visit import Visit
from torbel_agents.player import Reply

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
# Societies start in waves, so that a study of thousands does not hold them all in memory.
_MOST_AT_ONCE = 200


class Sweeper:
    """Serves every live session, or else the one batch session that it is given."""

    def __init__(self, hub: Hub, batch: str | None = None) -> None:
        self._hub = hub
        self._scope = Q(pk=batch) if batch else Q(batch=False)
        self._known: set[str] = set()
        self._seen = 0.0
        self._replied = asyncio.Event()
        self._delivering: dict[str, asyncio.Task[None]] = {}

    async def run(self) -> None:
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, self._replied.set)
        caller.listeners.append(wake)
        swept = 0.0
        try:
            while True:
                self._replied.clear()
                try:
                    if time.monotonic() - swept >= SWEEP_SECONDS:
                        swept = time.monotonic()
                        await self._sweep()
                    await self._collect_replies()
                except Exception:
                    logger.exception("Could not look for due work. Trying again.")
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._replied.wait(), SWEEP_SECONDS)
        finally:
            caller.listeners.remove(wake)

    async def _sweep(self) -> None:
        hub = self._hub
        for row in await in_database(self._active_sessions, list(hub.sessions)):
            try:
                await self._sweep_session(row)
            except Exception:
                logger.exception("Could not look for due work in session %s.", row.pk)
        for id, length in await in_database(_lengths, list(hub.logs)):
            if (cached := hub.logs.get(id)) and length > cached.length and not cached.lock.locked():
                cached.nudge(stale=True)
        if time.monotonic() - self._seen > PRESENT_SECONDS / 3:
            self._seen = time.monotonic()
            visits = [log for log in hub.logs.values() if isinstance(log, Visit)]
            if present := [visit.participant for visit in visits if visit.presence.here]:
                await in_database(
                    Participant.objects.filter(pk__in=present).update, seen=time.time()
                )
        hub.evict()

    async def _sweep_session(self, row: Session) -> None:
        hub = self._hub
        await hub.session(row.pk)
        hub.refresh(row)
        # What was in play when this process started may have lost its owner a moment ago.
        everything = row.pk not in self._known
        self._known.add(row.pk)
        room = _MOST_AT_ONCE
        if row.batch:
            societies = [log for log in hub.logs.values() if isinstance(log, SocietyLog)]
            room -= sum(not (log.state.outcome or log.fault) for log in societies)
        due = await in_database(_claim_due, row, everything, room)
        for log in await asyncio.gather(*(self._load(*claimed) for claimed in due)):
            log.nudge(stale=True, claimed=True)
        self._apart(f"interventions {row.pk}", partial(self._deliver_interventions, row))
        if await in_database(_tend, row):
            tasks.call_models.delay(row.pk)

    def _apart(self, key: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Work that waits on a log must not hold up the sweep. One of each key runs at a time."""

        async def run() -> None:
            try:
                await work()
            except Exception:
                logger.exception("Could not deliver %s. Trying again.", key)
            finally:
                del self._delivering[key]

        if key not in self._delivering:
            self._delivering[key] = asyncio.create_task(run())

    async def _deliver_interventions(self, session: Session) -> None:
        pending = session.interventions.filter(done=False).select_related("society")
        for intervention in await in_database(lambda: list(pending)):
            await carry_out(self._hub, intervention)

    def _active_sessions(self, cached: list[str]) -> list[Session]:
        has_due = Log.objects.filter(due__isnull=False).values("session_id")
        to_do = Intervention.objects.filter(done=False).values("session_id")
        unfinished = Q(state__in=[Session.State.OPEN, Session.State.PAUSED])
        active = Session.objects.filter(
            self._scope, unfinished | Q(pk__in=cached) | Q(pk__in=has_due) | Q(pk__in=to_do)
        )
        late = active.filter(heartbeat__lt=time.time() - sessions.OUTAGE_SECONDS / 4)
        if ids := list(late.values_list("pk", flat=True)):
            sessions.beat(ids)
        return list(active.defer("design"))

    async def _load(self, log: int, participant: int | None) -> LiveLog:
        return await (
            self._hub.society(log) if participant is None else self._hub.visit(participant)
        )

    async def _collect_replies(self) -> None:
        jobs = Job.objects.filter(session_id__in=list(self._hub.sessions)).exclude(reply="")
        for job in await in_database(lambda: list(jobs.defer("work"))):
            self._apart(f"job {job.pk}", partial(self._deliver, job))

    async def _deliver(self, job: Job) -> None:
        """The job's row goes in the transaction that closes its ask."""
        society = await self._hub.society(job.log_id)
        replies = msgspec.json.decode(job.reply, type=list[Reply])
        if job.ask not in society.state.open:
            society.nudge(stale=True)
        await society.submit(partial(society.from_model, job.ask, replies))
        if society.returned_to_person(job.ask):
            await in_database(job.delete)


def _claim_due(session: Session, everything: bool, room: int) -> list[tuple[int, int | None]]:
    clock = session.clock()
    due = (
        session.logs.filter(due__isnull=False)
        if everything
        else session.logs.filter(due__lte=clock)
    )
    if not due.exists():
        return []
    with transaction.atomic():
        columns = ("pk", "participant")
        claimed = list(due.filter(length__gt=0).values_list(*columns))
        claimed += due.filter(length=0).order_by("pk").values_list(*columns)[: max(room, 0)]
        Log.objects.filter(pk__in=[id for id, _ in claimed]).update(due=clock + LEASE_SECONDS)
    return claimed


def _tend(session: Session) -> bool:
    """End the session if it is over, or if people would be stranded. True if jobs are waiting."""
    if session.state == Session.State.OPEN:
        if session.full and not _unfinished(session).exists():
            sessions.end(session.pk)
        return caller.claimable(session).exists()
    stuck = session.alarm and time.time() - (session.paused_at or time.time()) > PATIENCE_SECONDS
    seated = Participant.objects.filter(session=session, outcome="", log__summary__consented=True)
    if stuck and seated.exists():
        sessions.end(session.pk)
    return False


def _unfinished(session: Session) -> QuerySet[Society]:
    return session.societies.filter(Exists(Log.objects.filter(pk=OuterRef("log_id"), outcome="")))


def _lengths(logs: list[int]) -> list[tuple[int, int]]:
    return list(Log.objects.filter(pk__in=logs).values_list("pk", "length"))
