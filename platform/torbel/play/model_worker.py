"""The worker's side of a model's ask: claim the job, call the model, store the reply.

A worker runs no game code and appends to no log. Whoever serves the society takes the reply.
"""

import asyncio
import logging
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import cache, partial
from typing import Any, cast

import msgspec
from django.db import transaction
from django.db.models import F, QuerySet

from torbel.engine.fields import AnyField
from torbel.funding.credit import credit_for, payer_of
from torbel.infra.celery import app, wake
from torbel.play.hints import Hints
from torbel.play.reservations import Reservations
from torbel.sessions import lifecycle
from torbel.storage.database import PASSING, in_database, in_turn, query, report
from torbel.storage.models import Job, ModelCall, Session
from torbel.studies.design import Design
from torbel_agents import player
from torbel_agents.budget import OverBudget
from torbel_agents.calls import Call
from torbel_agents.keys import Credit, UnusableKey
from torbel_agents.player import Reply
from torbel_agents.prompts import Prompt

logger = logging.getLogger(__name__)

_LEASE_SECONDS = 6
# In place of a lease's end, for a job that its worker put down with some of its time used.
PUT_DOWN = -1
# About what a call costs this process. Started all at once, each would wait for all the others.
_SPACING_SECONDS = 0.006
_SLACK_SECONDS = 0.1
_WRITING_SECONDS = 0.15
# Between two looks for room under the spending cap.
_CAP_SECONDS = 0.05
_WANTED = """
    SELECT max_cost IS NOT NULL FROM live_job JOIN live_session ON live_session.id = session_id
    WHERE live_job.id = %s AND state = 'open'"""
# This many asks in a row lost to the provider mean an outage, not a player's bad luck.
OUTAGE_STREAK = 20
_PROVIDER_FAILURES = ("quota", "server", "request")

# Told of each reply, where worker and server share a process. Otherwise the server polls.
listeners: list[Callable[[], object]] = []


class Work(msgspec.Struct):
    prompt: Prompt
    field: AnyField
    # An agent that plans ahead draws several candidate answers.
    draws: int
    # A person is waiting to read the reply.
    streams: bool = False


class _Halted(Exception):
    """The session is not running, or the ask has closed, so nothing more is spent on it."""


def claimable() -> QuerySet[Job]:
    return _served().filter(reply="", leased_until__lt=time.time())


def _served() -> QuerySet[Job]:
    """The jobs of sessions whose clocks are running."""
    lately = time.time() - lifecycle.OUTAGE_SECONDS
    return Job.objects.filter(session__state=Session.State.OPEN, session__heartbeat__gt=lately)


class Caller:
    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        self._tasks: set[asyncio.Task[None]] = set()
        self._held: dict[int, Reservations] = {}
        # By session, so that calls wait for room under its cap in turn.
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._claiming = True
        self._woken: set[str] = set()
        self._one_claim = asyncio.Lock()
        self._next_start = 0.0
        self._hints = Hints()
        self._streaks: Counter[tuple[str, str]] = Counter()
        self._crashed: set[int] = set()
        self._written: dict[int, str] = {}
        threading.Thread(target=self._loop.run_forever, name="models", daemon=True).start()
        self._loop.call_soon_threadsafe(self._start, self._renew_leases())

    @property
    def busy(self) -> bool:
        return bool(self._held)

    def stop_claiming(self) -> None:
        self._claiming = False

    def wake(self, session: str) -> None:
        self._loop.call_soon_threadsafe(self._start, self._claim(session))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = self._loop.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _claim(self, id: str) -> None:
        """Wakes that come while a claim is under way share the next one."""
        if id in self._woken:
            return None
        self._woken.add(id)
        try:
            async with self._one_claim:
                self._woken.discard(id)
                leased = await in_database(_lease, id) if self._claiming else []
        except Exception as error:
            return report(logger, "Could not claim model calls", error)
        for job, seconds in leased:
            if job.pk not in self._held:
                self._held[job.pk] = Reservations(job.session_id, _LEASE_SECONDS)
                self._next_start = max(self._next_start + _SPACING_SECONDS, self._loop.time())
                self._loop.call_at(self._next_start, self._start, self._work(job, seconds))
        return None

    async def _renew_leases(self) -> None:
        while True:
            await asyncio.sleep(_LEASE_SECONDS / 3)
            if self._held:
                held = Job.objects.filter(pk__in=list(self._held))
                until = time.time() + _LEASE_SECONDS
                try:
                    await in_database(held.update, leased_until=until)
                    await in_database(Reservations.renew, list(self._held.values()), until)
                except Exception as error:
                    report(logger, "Could not renew the leases on model calls", error)

    async def _work(self, job: Job, seconds: float | None) -> None:
        # Stored together with the reply, so that a crash between the two never buys a call twice.
        answered: list[Call] = []
        try:
            try:
                replies = await self._draw(job, seconds, answered)
                await self._watch_provider(job, min(replies, key=lambda reply: bool(reply.failure)))
            except _Halted:
                replies = []
            except UnusableKey as error:
                replies = []
                await in_database(_sound, job.session_id, str(error))
            await _keep(job, self._held[job.pk], answered, replies)
            if not replies:
                await in_database(Job.objects.filter(pk=job.pk).update, leased_until=PUT_DOWN)
            self._announce()
        except Exception as error:
            if await _is_deleted(job.session_id):
                return
            report(logger, "A model's job failed", error)
            if not isinstance(error, PASSING):
                await self._watch_crashes(job, error)
        finally:
            del self._held[job.pk]

    async def _draw(self, job: Job, seconds: float | None, answered: list[Call]) -> list[Reply]:
        reserved = self._held[job.pk]
        design, credit = await in_database(_terms, job)
        spec, work = design.models[job.agent], msgspec.json.decode(job.work, type=Work)

        async def log(call: Call) -> None:
            if call.failure:
                return await in_database(_store, job, reserved, [call], [])
            answered.append(call)
            if work.draws > 1:  # The other draws may be waiting for its room.
                await in_database(reserved.land, call)
            return None

        async def permit(call: Call) -> None:
            if await in_database(_is_capped, job):
                async with self._turns[job.session_id]:
                    while not await in_database(_reserve, job, reserved, call):
                        await asyncio.sleep(_CAP_SECONDS)

        ask = partial(player.answer, seconds=seconds, log=log, permit=permit, files=design.media)
        writing = partial(self._write, job.pk) if work.streams else None
        ask = partial(ask, writing=writing, credit=credit)
        calls = (ask(spec, work.prompt, work.field) for _ in range(work.draws))
        results = await asyncio.gather(*calls, return_exceptions=True)
        replies = [result for result in results if isinstance(result, Reply)]
        if not replies:
            raise cast(BaseException, results[0])
        return replies

    def _write(self, job: int, text: str) -> None:
        if not self._written:
            self._start(self._store_written())
        self._written[job] = text

    async def _store_written(self) -> None:
        """All the replies that have grown in this time take one commit."""
        await asyncio.sleep(_WRITING_SECONDS)
        jobs, self._written = [Job(pk=pk, written=text) for pk, text in self._written.items()], {}
        with suppress(*PASSING):
            await in_database(Job.objects.bulk_update, jobs, ["written"])
            self._announce()

    def _announce(self) -> None:
        self._hints.replied()
        for listener in listeners:
            listener()

    async def _watch_crashes(self, job: Job, error: Exception) -> None:
        """Each new lease has a new deadline, so people would wait for such a job for ever."""
        if job.pk in self._crashed:
            alarm = f"A call for {job.agent!r} keeps raising {type(error).__name__}. See the log."
            with suppress(*PASSING):
                await in_database(_sound, job.session_id, alarm)
        self._crashed.add(job.pk)

    async def _watch_provider(self, job: Job, reply: Reply) -> None:
        """Pause, and keep the ask open, rather than play a whole study on defaults."""
        key = job.session_id, job.agent
        if not reply.failure:
            del self._streaks[key]
        self._streaks[key] += reply.failure in _PROVIDER_FAILURES
        if reply.failure == "auth" or self._streaks[key] >= OUTAGE_STREAK:
            del self._streaks[key]
            alarm = f"The provider of {job.agent!r} keeps failing ({reply.failure}): {reply.error}"
            await in_database(_sound, job.session_id, alarm)
            raise _Halted
        timed = reply.failure == "deadline" and job.due is not None
        if timed and not await in_database(_time_is_up, job):
            raise _Halted


async def _keep(job: Job, reserved: Reservations, calls: list[Call], replies: list[Reply]) -> None:
    """A reply has been paid for, so it outwaits an outage of the database."""
    again = False
    while True:
        try:
            return await in_database(_store, job, reserved, calls, replies, again)
        except PASSING as error:
            report(logger, "Could not store a model's reply", error)
            again = True
            await asyncio.sleep(1)


async def _is_deleted(session: str) -> bool:
    """As a test session may be, with calls in flight."""
    with suppress(*PASSING):
        return not await in_database(Session.objects.filter(pk=session).exists)
    return False


@cache
def caller() -> Caller:
    return Caller()


def _lease(id: str) -> list[tuple[Job, float | None]]:
    if not query(
        "SELECT 1 FROM live_job WHERE reply = '' AND leased_until < %s LIMIT 1", time.time()
    ):
        return []
    free = claimable().filter(session_id=id).order_by("pk")
    session = Session.objects.defer("design").get(pk=id)
    with in_turn(), transaction.atomic():
        jobs = list(free.select_for_update(skip_locked=True, of=["self"]))
        claimed = Job.objects.filter(pk__in=[job.pk for job in jobs])
        now = session.clock()
        afresh = [job for job in jobs if job.seconds and job.leased_until != PUT_DOWN]
        for job in afresh:
            job.due = max(job.due or 0, now + (job.seconds or 0))
        Job.objects.bulk_update(afresh, ["due"])
        claimed.update(leased_until=time.time() + _LEASE_SECONDS)
    return [(job, None if job.due is None else job.due - now) for job in jobs]


def _terms(job: Job) -> tuple[Design, Credit]:
    """Read for each job, so that a new key or allowance holds at once."""
    design = lifecycle.design_of(job.session_id)
    return design, credit_for(payer_of(job.session_id), design.models[job.agent])


def _time_is_up(job: Job) -> bool:
    """By the session's clock, which stands still in a pause, and may have been given more time."""
    running = _served().filter(pk=job.pk)
    return running.filter(
        due__lte=time.time() + _SLACK_SECONDS - F("session__stood_still")
    ).exists()


def _is_capped(job: Job) -> bool:
    """Raises `_Halted` if the call is no longer wanted."""
    if not (wanted := query(_WANTED, job.pk)):
        raise _Halted
    return bool(wanted[0][0])


def _reserve(job: Job, reserved: Reservations, call: Call) -> bool:
    try:
        return not _is_capped(job) or reserved.take(call)
    except OverBudget as error:
        _sound(job.session_id, str(error))
        raise _Halted from None


def _sound(session: str, alarm: str) -> None:
    if lifecycle.pause(session, alarm):
        logger.error("Session %s is paused. %s", session, alarm)


def _store(
    job: Job, reserved: Reservations, calls: list[Call], replies: list[Reply], again: bool = False
) -> None:
    """`again` after an attempt that may have been committed before the connection broke."""
    if again and calls:
        last = msgspec.json.encode(calls[-1]).decode()
        if ModelCall.objects.filter(log_id=job.log_id, ask=job.ask, call=last).exists():
            return
    with in_turn(), transaction.atomic():
        if replies:
            reply = msgspec.json.encode(replies).decode()
            query("UPDATE live_job SET reply = %s WHERE id = %s AND reply = ''", reply, job.pk)
        lifecycle.record_calls(job.session_id, job.agent, calls, job.log_id, job.ask)
        reserved.release(calls)


@app.task(name="torbel.call_models")
def call_models(session: str) -> None:
    """Returns at once: the calls run side by side on the worker's own event loop."""
    caller().wake(session)


def wake_workers(session: str, batch: bool) -> None:
    """A batch session's calls belong to whoever plays its societies."""
    if batch:
        caller().wake(session)
    else:
        wake(call_models.name, session)
