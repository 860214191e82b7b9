"""Acts on what is due: deadlines, models' replies, interventions, and others' appends."""

import asyncio
import logging
import math
import time
from collections.abc import Callable, Coroutine
from contextlib import suppress
from functools import partial
from typing import Any

import msgspec
from django.db.models import Q

from torbel.infra.diagnostics import outage
from torbel.play import model_worker, servers
from torbel.play.apply_interventions import apply_intervention
from torbel.play.due import Claimed, Due, end_finished, find_due, pause_unattended
from torbel.play.hints import Hint
from torbel.play.hub import Hub
from torbel.play.log import LiveLog
from torbel.play.matching import groups
from torbel.play.model_worker import PUT_DOWN, wake_workers
from torbel.play.society_log import SocietyLog
from torbel.play.takeovers import pass_on_takeovers
from torbel.play.visit import Visit
from torbel.sessions import lifecycle
from torbel.sessions.models import PRESENT_SECONDS, Participant
from torbel.storage.database import PASSING, in_database, query, report
from torbel.storage.models import Job, Log, Session
from torbel_agents.player import Reply

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 0.25
_BEAT_SECONDS = 0.45
_TAKEOVER_SECONDS = 0.7
# After an outage, no deadline takes effect until pages have had this long to come back.
_RECONNECT_SECONDS = 5
# How often cached logs are compared with the database, where hints or being alone make it a spare.
_COMPARE_SECONDS = {"hinted": 1, "alone": 10}
# Societies of agents start in waves, so that a study of thousands is not all in memory at once.
MOST_AT_ONCE = 200
_REPLIES = """
    SELECT live_job.id, log_id, ask, reply, written, session_id, batch
    FROM live_job JOIN live_session ON live_session.id = session_id
    WHERE reply <> '' OR written <> ''"""


class Sweeper:
    """Serves every live session as the server at `address`, or else the one batch session."""

    def __init__(self, hub: Hub, address: str = "", batch: str | None = None) -> None:
        self._hub = hub
        self._address = address
        self._batch = batch
        self._scope = Q(pk=batch) if batch else Q(batch=False)
        self._first = True
        self._interrupted = True
        self._reconnecting_until = 0.0
        self._last: dict[str, float] = {}
        self._replied = asyncio.Event()
        self._delivering: dict[str, asyncio.Task[None]] = {}

    async def run(self) -> None:
        wake = partial(asyncio.get_running_loop().call_soon_threadsafe, self._replied.set)
        model_worker.listeners.append(wake)
        self._hub.swept = True
        try:
            async with asyncio.TaskGroup() as chores:
                chores.create_task(self._hub.hints.listen(self._take_hint))
                chores.create_task(self._repeat(self._sweep))
                chores.create_task(self._repeat(self._beat))
                chores.create_task(self._repeat(self._collect_replies))
        finally:
            model_worker.listeners.remove(wake)
            self._hub.swept = False

    async def begin(self) -> None:
        """Before anyone reads a clock, take out the time during which nobody served it."""
        try:
            await in_database(self._say_we_are_up)
        except PASSING as error:
            if outage(error):
                raise
            # It lost a deadlock with another server's commit, which has gone through by now.
            await in_database(self._say_we_are_up)

    async def _repeat(self, chore: Callable[[], Coroutine[Any, Any, None]]) -> None:
        while True:
            try:
                await chore()
            except Exception as error:
                report(logger, "Could not look for due work", error)
                await asyncio.sleep(SWEEP_SECONDS)

    async def _beat(self) -> None:
        await asyncio.sleep(_BEAT_SECONDS)
        # A server that cannot store an answer is not up, and that time counts against nobody.
        await self._hub.writer.moves()
        await in_database(self._say_we_are_up)

    def _say_we_are_up(self) -> None:
        interrupted, self._interrupted = self._interrupted, True
        if self._batch:
            lifecycle.beat(Session.objects.filter(self._scope))
        elif servers.beat(self._address, interrupted):
            self._reconnecting_until = time.monotonic() + _RECONNECT_SECONDS
        self._interrupted = False
        pause_unattended()
        end_finished(self._scope)

    async def _sweep(self) -> None:
        hub = self._hub
        roll, due = await in_database(self._look, list(hub.sessions), self._room())
        for id in due.deleted & hub.sessions.keys():
            hub.drop(id)
        self._first = False
        had_company, hub.alone = not hub.alone, not roll.others
        for row in due.sessions:
            if row.pk in hub.sessions:
                hub.refresh(row)
                if row.pk not in due.on_hold and time.monotonic() > self._reconnecting_until:
                    hub.sessions[row.pk].served_until(roll.all_up_until)
            if row.pk in due.with_interventions:
                self._apart(f"interventions {row.pk}", partial(self._deliver_interventions, row))
            if row.pk in due.with_jobs:
                wake_workers(row.pk, row.batch)
        for claimed in due.logs:
            self._apart(f"log {claimed.log}", partial(self._take_claimed, claimed))
        spare = "hinted" if had_company or roll.others else "alone"
        unhinted = spare == "hinted" and not hub.hints.listening
        if self._every("compare", 0 if unhinted else _COMPARE_SECONDS[spare]) or (
            had_company and hub.alone
        ):
            await self._compare()
        if roll.others and self._every("roll call", _BEAT_SECONDS):
            await asyncio.gather(*(lobby.call_the_roll() for lobby in hub.lobbies.values()))
        if not self._batch and self._every("takeovers", _TAKEOVER_SECONDS):
            self._apart("takeovers", partial(pass_on_takeovers, hub))
        if self._every("presence", PRESENT_SECONDS / 3):
            await self._note_presence()
            hub.evict()
        await asyncio.sleep(SWEEP_SECONDS)

    def _look(self, cached: list[str], room: int) -> tuple[servers.Roll, Due]:
        # The roll is read first, so that whatever was made of an outage before it is seen too.
        roll = servers.Roll(math.inf, 0) if self._batch else servers.roll(self._address)
        # What was in play when this process started may have lost its owner a moment ago.
        return roll, find_due(self._scope, cached, room, self._first and not roll.others)

    def _every(self, chore: str, seconds: float) -> bool:
        if due := time.monotonic() - self._last.get(chore, -math.inf) >= seconds:
            self._last[chore] = time.monotonic()
        return due

    def _take_hint(self, hint: Hint) -> None:
        for id, length in hint.lengths.items():
            if cached := self._hub.logs.get(id):
                cached.grew(length)
        if hint.replies:
            self._replied.set()

    async def _compare(self) -> None:
        rows = Log.objects.filter(pk__in=list(self._hub.logs))
        found = await in_database(
            lambda: list(rows.values_list("pk", "length", "participant__token"))
        )
        for id, length, token in found:
            if cached := self._hub.logs.get(id):
                cached.grew(length)
            if isinstance(cached, Visit) and cached.token != token:
                # They were moved to another computer, perhaps after this was read.
                self._apart(f"token {id}", cached.reload_token)

    async def _note_presence(self) -> None:
        visits = [log for log in self._hub.logs.values() if isinstance(log, Visit)]
        if present := [visit.participant for visit in visits if visit.presence.here]:
            await in_database(Participant.note, present, seen=time.time())

    def _room(self) -> int:
        societies = [log for log in self._hub.logs.values() if isinstance(log, SocietyLog)]
        loading = sum(key.startswith("log ") for key in self._delivering)
        playing = sum(not (s.state.outcome or s.fault or s.treatment.people) for s in societies)
        return MOST_AT_ONCE - playing - loading

    def _apart(self, key: str, work: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Work that waits on a log must not hold up the sweep. One of each key runs at a time."""

        async def run() -> None:
            try:
                await work()
            except Exception as error:
                report(logger, f"Could not deliver {key}", error)
            finally:
                del self._delivering[key]

        if key not in self._delivering:
            self._delivering[key] = asyncio.create_task(run())

    async def _deliver_interventions(self, session: Session) -> None:
        pending = session.interventions.filter(done=False).select_related("society")
        for intervention in await in_database(lambda: list(pending)):
            await apply_intervention(self._hub, intervention)

    async def _take_claimed(self, claimed: Claimed) -> None:
        design = (await self._hub.lobby(claimed.session)).session.design
        may_be_group = design.afterwards and claimed.participant is None
        if not (may_be_group and await in_database(groups.attend, claimed.log)):
            await self._take_up(claimed.log, claimed.participant)

    async def _take_up(self, id: int, participant: int | None) -> None:
        hub = self._hub
        log: LiveLog = await (hub.society(id) if participant is None else hub.visit(participant))
        log.nudge(stale=True, claimed=True)

    async def _collect_replies(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(SWEEP_SECONDS):
                await self._replied.wait()
        self._replied.clear()
        for job in await in_database(self._replies):
            if job.reply:
                self._apart(f"job {job.pk}", partial(self._deliver, job))
            elif isinstance(society := self._hub.logs.get(job.log_id), SocietyLog):
                society.show_written(job.ask, job.written)

    def _replies(self) -> list[Job]:
        return [
            Job(id=id, log_id=log, ask=ask, reply=reply, written=written)
            for id, log, ask, reply, written, session, batch in query(_REPLIES)
            if (session == self._batch if self._batch else not batch)
        ]

    async def _deliver(self, job: Job) -> None:
        """The job's row goes in the transaction that closes its ask."""
        society = await self._hub.society(job.log_id)
        replies = msgspec.json.decode(job.reply, type=list[Reply])
        if job.ask not in society.state.open:
            society.nudge(stale=True)
        best = await society.planned(job.ask, replies)
        await society.submit(partial(society.from_model, job.ask, best))
        if work := society.work_after_refusal(job.ask):
            answered = Job.objects.filter(pk=job.pk, reply=job.reply)
            afresh = {"work": work, "reply": "", "written": "", "leased_until": PUT_DOWN}
            await in_database(partial(answered.update, **afresh))
            wake_workers(society.session.id, society.session.row.batch)
        elif society.returned_to_person(job.ask):
            await in_database(job.delete)
