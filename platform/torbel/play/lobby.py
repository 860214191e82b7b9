"""Gathers people who are present, on this server or another, and seats them."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from functools import partial
from random import Random

from torbel.play.live_session import LiveSession
from torbel.play.presence import REPLY_SECONDS
from torbel.play.visit import Visit
from torbel.sessions import appointments
from torbel.sessions.assignment import upcoming
from torbel.sessions.browsers import one_seat_each, repeats, used_by
from torbel.sessions.lifecycle import close_seating, design_of, has_read_otherwise, lock
from torbel.sessions.models import Participant
from torbel.storage.database import in_database, report
from torbel.storage.logs import Conflict
from torbel.storage.models import NOW, Log, Session, Society

logger = logging.getLogger(__name__)

_LOOK_SECONDS = 0.1
_POLL_SECONDS = 0.4

Seating = tuple[Society, list[Visit]]


class Lobby:
    def __init__(
        self,
        session: LiveSession,
        load_visit: Callable[[int], Awaitable[Visit]],
        refresh: Callable[[Session], None],
    ) -> None:
        self.needed = 0
        self._load_visit = load_visit
        self._refresh = refresh
        self.session = session
        self._present: set[Visit] = set()
        self._elsewhere: set[int] = set()
        self._on_the_roll: set[int] = set()
        self._browsers: dict[int, set[str]] = {}
        # Those who wait in a browser that is counted already.
        self._repeats: set[int] = set()
        self._gathering: asyncio.Task[None] | None = None
        self._again = False
        design = session.design
        # Whether a seat may come up with no change among those who wait.
        self.waits_for_seats = design.afterwards or any(map(design.is_chain, design.cells))
        self._booking = design.study.appointments
        self._looked = 0.0

    @property
    def present(self) -> int:
        return min(len(self._waiting - self._repeats), self.needed)

    @property
    def _waiting(self) -> set[int]:
        return self._elsewhere | {visit.participant for visit in self._present}

    def update(self, visit: Visit) -> None:
        """Call whenever a person's step or presence may have changed."""
        waiting = visit.presence.here and visit.lobby is not None
        if waiting != (visit in self._present):
            self._present ^= {visit}
            self.changed()

    def changed(self) -> None:
        self._again = True
        if self._gathering is None:
            self._gathering = asyncio.create_task(self._gather())

    def _poll(self) -> None:
        if time.monotonic() - self._looked >= _POLL_SECONDS:
            self.changed()

    async def call_the_roll(self) -> None:
        """Among several servers: store who answered the last call, for the others to see."""
        answered = {visit.participant: visit.presence.answered() for visit in self._present}
        gone, self._on_the_roll = self._on_the_roll - answered.keys(), set(answered)
        for visit in self._present:
            visit.presence.probe()
        if gone:
            await in_database(Participant.note, gone, ready=0)
        if answered:
            await in_database(_store_roll, answered)
            self.changed()

    async def _gather(self) -> None:
        try:
            while self._again and not self.session.deleted:
                self._again, self._looked = False, time.monotonic()
                try:
                    await self._fill_societies()
                except Exception as error:
                    report(logger, "Could not seat a society", error)
                    await asyncio.sleep(1)
                    self._again = True
                for visit in list(self._present):
                    visit.notify()
                # In a crowd, several societies then start for one check and one commit.
                await asyncio.sleep(_LOOK_SECONDS)
                if not self._again and self._present and (self.waits_for_seats or self._booking):
                    asyncio.get_running_loop().call_later(_POLL_SECONDS, self._poll)
        finally:
            self._gathering = None

    async def _fill_societies(self) -> None:
        if not self._present or not self.session.running or self.session.row.full:
            return
        self._elsewhere = await self._ready_elsewhere(time.time() - REPLY_SECONDS)
        waiting = self._waiting
        if not self.session.row.seating and self.needed:
            return
        queue = await in_database(self._upcoming)
        first = queue if self.session.design.study.wave else queue[:1]
        self.needed = min((needed for _, needed in first), default=0)
        self._browsers = await in_database(kept_apart, self.session.row, waiting)
        self._repeats = repeats(sorted(waiting), self._browsers)
        if not queue or len(waiting - self._repeats) < self.needed or not self.session.row.seating:
            return
        seatings = self._draw(queue, await self._responsive())
        if seatings:
            self._again = True
            people = [
                (v, society.number, society.log_id) for society, group in seatings for v in group
            ]
            seated = {society: [v.participant for v in group] for society, group in seatings}
            await self._seat(people, partial(_start, self.session.row, seated))
            rows = Session.objects.defer("design")
            self._refresh(await in_database(rows.get, pk=self.session.id))

    def _upcoming(self) -> list[tuple[Society, int]]:
        """The societies to start, each with how many people must be present for it."""
        study, societies = self.session.design.study, upcoming(self.session.row)
        if self._booking:
            del societies[appointments.room(self.session.row, self._booking) :]
        evenly = study.participants.gather == "largest" and not (self.session.in_lab or study.wave)
        queue, largest = [], 0
        for society in reversed(societies):
            largest = max(largest, society.people)
            queue.append((society, largest if evenly else society.people))
        return queue[::-1]

    async def _ready_elsewhere(self, since: float) -> set[int]:
        if self.session.host.alone:
            return set()
        rows = Participant.objects.filter(
            session_id=self.session.id, society=None, outcome="", ready__gt=since
        )
        ready = await in_database(lambda: set(rows.values_list("pk", flat=True)))
        return ready - {visit.participant for visit in self._present}

    async def _responsive(self) -> list[Visit]:
        """Those who answer a check made now, longest waiting first."""
        asked, here = time.time(), list(self._present)
        replies = await asyncio.gather(*(visit.presence.confirm() for visit in here))
        visits = [visit for visit, replied in zip(here, replies, strict=True) if replied]
        while True:
            hoped = await self._ready_elsewhere(asked - REPLY_SECONDS)
            ready = await self._ready_elsewhere(asked)
            if hoped <= ready or time.time() > asked + REPLY_SECONDS:
                break
            await asyncio.sleep(_LOOK_SECONDS)
        for visit in await asyncio.gather(*map(self._load_visit, ready)):
            visit.nudge(stale=True)
            await visit.settled()
            visits.append(visit)
        self._elsewhere = ready
        waiting = {visit: visit.lobby.opened for visit in visits if visit.lobby}
        return sorted(filter(self._here, waiting), key=waiting.__getitem__)

    def _here(self, visit: Visit) -> bool:
        return visit.presence.here or visit.participant in self._elsewhere

    def _draw(self, queue: list[tuple[Society, int]], people: list[Visit]) -> list[Seating]:
        seatings, at_once = [], self.session.in_lab or self._booking
        people = [visit for visit in people if (visit.appointment or 0) <= time.time()]
        for society, needed in queue:
            fitting = [visit for visit in people if visit.treatment in ("", society.treatment)]
            left_out = repeats([visit.participant for visit in fitting], self._browsers)
            apart = [visit for visit in fitting if visit.participant not in left_out]
            if len(apart) < needed:
                if len(fitting) == len(people):
                    break
                continue  # Others wait for the treatment that they had in the wave before.
            random = Random(f"{self.session.design.seed_of(society.number)}/people")
            # Where all start at once, first come would put the quick readers together.
            gathered = random.sample(apart, needed) if at_once else apart[:needed]
            # Drawn, since seating the longest-waiting would give small treatments longer waits.
            group = random.sample(gathered, society.people)
            people = [visit for visit in people if visit not in group]
            seatings.append((society, group))
        return seatings

    async def _seat(
        self, people: Sequence[tuple[Visit, int, int]], start: Callable[[], None]
    ) -> None:
        """Each comes with a society's number and the log that they play in. It is one transaction
        over all their logs, so that nobody is both seated and sent away."""
        visits = [visit for visit, _, _ in people]
        async with AsyncExitStack() as locks:
            for visit in visits:
                await locks.enter_async_context(visit.lock)
            await self.session.clock_is_set()
            if self.session.running and all(v.lobby and self._here(v) for v in visits):
                appends = [visit.seating(number, log) for visit, number, log in people]
                appends[0].effects.append(start)
                try:
                    await self.session.host.writer.write(*appends)
                except Exception as error:
                    # Even a commit that was reported as failed may have landed.
                    for visit in visits:
                        visit.nudge(stale=True)
                    if not isinstance(error, Conflict):
                        raise
                    appends = []
                for visit, append in zip(visits, appends, strict=False):
                    visit.absorb(append)
        for visit in visits:
            visit.nudge()
            self.update(visit)


def _store_roll(answered: dict[int, float]) -> None:
    for called in set(answered.values()):
        Participant.note([pk for pk, when in answered.items() if when == called], ready=called)


def kept_apart(session: Session, people: Iterable[int]) -> dict[int, set[str]]:
    """Their browsers, where each may have only one seat in a society."""
    return used_by(people) if one_seat_each(session) else {}


def _start(row: Session, seated: dict[Society, list[int]]) -> None:
    lock(session := row.pk)
    # Someone may have changed browser since the draw.
    browsers = kept_apart(row, [pk for group in seated.values() for pk in group])
    if any(repeats(group, browsers) for group in seated.values()):
        raise Conflict
    unstarted = Society.objects.filter(session_id=session, seated__isnull=True)
    # A lab that has closed its seating gives its empty societies an outcome.
    wanted = unstarted.filter(pk__in=[society.pk for society in seated], log__outcome="")
    if wanted.count() < len(seated):
        raise Conflict
    version = Session.objects.values_list("version", flat=True).get(pk=session)
    for society, participants in seated.items():
        society.seated, society.version = participants, version
        if version > 1:
            rows = Participant.objects.filter(pk__in=participants)
            society.rereading = [row.pk for row in rows if has_read_otherwise(row, version)]
    Society.objects.bulk_update(seated, ["seated", "version", "rereading"])
    people = [Participant(pk=pk, society=s) for s, group in seated.items() for pk in group]
    Participant.objects.bulk_update(people, ["society"])
    Log.objects.filter(pk__in=[society.log_id for society in seated]).update(due=NOW)
    # Whoever booked and comes in time is paid, even with no seat left.
    if not (unstarted.exists() or design_of(session).study.appointments):
        close_seating(session)
