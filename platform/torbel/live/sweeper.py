"""Acts on what is due: deadlines, models' replies, interventions, and others' appends."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from django.db.models import Q

from torbel.live import caller, tasks
from torbel.live.carrying_out import carry_out
from torbel.live.due import find_due
from torbel.live.hub import Hub
from torbel.live.log import LiveLog
from torbel.live.models import Job, Log, Session
from torbel.live.society import SocietyLog
from torbel.live.store import in_database
from torbel.participants.models import PRESENT_SECONDS, Participant
from torbel.participants.visit import Visit
from torbel_agents.player import Reply

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
# Societies of agents start in waves, so that a study of thousands is not all in memory at once.
_MOST_AT_ONCE = 200


class Sweeper:
    """Serves every live session, or else the one batch session that it is given."""

    def __init__(self, hub: Hub, batch: str | None = None) -> None:
        self._hub = hub
        self._scope = Q(pk=batch) if batch else Q(batch=False)
        self._first = True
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
        # What was in play when this process started may have lost its owner a moment ago.
        due = await in_database(
            find_due, self._scope, list(hub.sessions), self._room(), self._first
        )
        self._first = False
        for row in due.sessions:
            if row.pk in hub.sessions:
                hub.refresh(row)
            if row.pk in due.with_interventions:
                self._apart(f"interventions {row.pk}", partial(self._deliver_interventions, row))
            if row.pk in due.with_jobs:
                tasks.wake_workers(row.pk)
        loaded = await asyncio.gather(
            *(self._load(*log) for log in due.logs), return_exceptions=True
        )
        for log in loaded:
            if isinstance(log, LiveLog):
                log.nudge(stale=True, claimed=True)
            else:
                logger.error("Could not load a log that is due.", exc_info=log)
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

    def _room(self) -> int:
        societies = [log for log in self._hub.logs.values() if isinstance(log, SocietyLog)]
        return _MOST_AT_ONCE - sum(
            not (s.state.outcome or s.fault or s.treatment.people) for s in societies
        )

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

    async def _load(self, log: int, participant: int | None) -> LiveLog:
        return await (
            self._hub.society(log) if participant is None else self._hub.visit(participant)
        )

    async def _collect_replies(self) -> None:
        jobs = Job.objects.filter(session__in=Session.objects.filter(self._scope)).exclude(reply="")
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


def _lengths(logs: list[int]) -> list[tuple[int, int]]:
    return list(Log.objects.filter(pk__in=logs).values_list("pk", "length"))
