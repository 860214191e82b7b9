"""Brings simulated people until the seats are filled, and watches for play that has stopped."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from random import Random

from django.db.models import Q, Sum

from torbel.client import JoinError
from torbel.infra.process import say
from torbel.play.log import LEASE_SECONDS
from torbel.play.matching import groups
from torbel.rehearsal.person import Person, answer_key
from torbel.rehearsal.protocol import TIMED_OUT, Order
from torbel.rehearsal.recruitment import AUTHOR, Door
from torbel.sessions import appointments, lifecycle
from torbel.sessions.assignment import open_seats
from torbel.sessions.interventions import intervene
from torbel.sessions.models import Solo
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.estimate import estimate

_LOOK_SECONDS = 0.2
# Real seconds, past every time limit, after which nothing is going to happen.
_GRACE_SECONDS = 120
_SETTLING_SECONDS = 60
_ARRIVALS_A_SEAT = 4
_DELAYS_TO_IGNORE = 0.05
_LOOKS_A_LINE = 30


@dataclass
class _Sight:
    full: bool
    seated: set[str]
    in_lobby: set[str]
    open_seats: int
    playing: bool
    entries: int
    troubles: list[str]


class Crowd:
    def __init__(self, session: Session, design: Design, door: Door, order: Order) -> None:
        self.people: list[Person] = []
        self.troubles: list[str] = []
        self._session, self._door, self._order = session, door, order
        study = self._study = design.study
        treatments = [treatment for treatment in study.treatments if treatment.people]
        self._seats = study.societies * design.seats
        self._key = answer_key(design)
        quiz = sum(len(part.quiz) for part in design.briefing.values()) * study.participants.quiz
        decisions = estimate(design, treatments[0]).decisions // treatments[0].size
        self._asks = max(1, len(design.briefing) + quiz + decisions)
        self._present: dict[asyncio.Task[None], Person] = {}
        self._held = study.participants.recruiter == "lab"
        slots = appointments.slots(session, study.appointments) if study.appointments else []
        self._bookings = [slot.start for slot in slots for _ in range(slot.places)]

    async def play(self) -> None:
        """Until all have left and no society is in play. What stops it sooner is a trouble."""
        tasks = {asyncio.create_task(self._bring()), asyncio.create_task(self._watch())}
        done, _ = await asyncio.wait(
            tasks, timeout=self._order.most_seconds, return_when=asyncio.FIRST_COMPLETED
        )
        if not done:
            self.troubles.append(f"{TIMED_OUT} Whoever was still there counts as stranded.")
        tasks |= self._present.keys()
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        for task in done:
            task.result()

    def end_session(self) -> None:
        """As a researcher would. This settles the pay of those who vanished along the way."""
        lifecycle.end(self._session.pk)
        give_up = time.monotonic() + _SETTLING_SECONDS
        unsettled = self._session.participants.filter(outcome="", log__length__gt=0)
        while unsettled.exists() and time.monotonic() < give_up:
            time.sleep(_LOOK_SECONDS)
        if lifecycle.design_of(self._session.pk).afterwards:
            groups.settle(self._session.pk)

    def warnings(self) -> Iterator[str]:
        delayed = sum(person.delayed for person in self.people)
        if delayed > _DELAYS_TO_IGNORE * sum(person.answered for person in self.people):
            yield f"{delayed} answers were meant to be in time, and came late. Lower --speed."
        if self._order.speed > 1 and any(person.locked for person in self.people):
            yield (
                "This game has times that cannot be sped up, so the length is too long and the "
                "hourly pay too low. For true figures, add --speed 1."
            )

    async def _bring(self) -> None:
        random = Random(f"{self._order.seed}/arrivals")
        rate = self._order.habits.arrivals / 60 * self._order.speed
        while True:
            # Noted first: if they leave after the look, their seat may need another person.
            present = list(self._present.values())
            sight = await asyncio.to_thread(self._look)
            hopeful = {person for person in present if person.token not in sight.seated}
            link = None
            if not sight.full and len(self.people) < _ARRIVALS_A_SEAT * self._seats + 4:
                wanted = len(hopeful) < sight.open_seats
                if self._bookings:
                    wanted = len(self.people) < len(self._bookings)
                link = await asyncio.to_thread(self._door.link, wanted)
            if link:
                self._arrive(link)
            elif self._held and all(person.token in sight.in_lobby for person in hopeful):
                await asyncio.to_thread(intervene, self._session, "start", AUTHOR)
                self._held = False
            elif not (present or sight.playing):
                return
            # A lab's people are all there from the start, and so are those who book.
            if not (link and (self._held or self._bookings)):
                await asyncio.sleep(random.expovariate(rate) if link else _LOOK_SECONDS)

    def _arrive(self, link: str) -> None:
        order = self._order
        seed = f"{order.seed}/person/{len(self.people)}"
        person = Person(seed, order.habits, order.speed, self._key, self._asks)
        if booking := self._study.appointments:
            person.booking = self._bookings[len(self.people)], booking.early_minutes * 60
        self.people.append(person)
        task = asyncio.create_task(self._visit(person, link))
        self._present[task] = person
        task.add_done_callback(self._present.pop)

    async def _visit(self, person: Person, link: str) -> None:
        try:
            await person.take_part(link)
        except JoinError as error:
            self.troubles.append(f"A simulated person was shut out. {error}")
        except Exception as error:
            self.troubles.append(f"A simulated person could not go on: {error!r}")
        self._door.left(link, person.code)

    async def _watch(self) -> None:
        limits = self._study.participants
        entries, since = 0, time.monotonic()
        looks = count(1)
        while not self.troubles:
            await asyncio.sleep(1)
            sight = await asyncio.to_thread(self._look)
            if next(looks) % _LOOKS_A_LINE == 0:
                filled = f"{len(sight.seated):,} of {self._seats:,}"
                say(f"Seats filled: {filled}. People still here: {len(self._present):,}.")
            self.troubles += sight.troubles
            if sight.entries != entries:
                entries, since = sight.entries, time.monotonic()
            seen = (person.longest_limit for person in self.people)
            longest = max(limits.lobby_seconds, limits.reading_seconds, *seen)
            if time.monotonic() - since > longest + _GRACE_SECONDS:
                self.troubles.append("Nothing happened for longer than any time limit.")

    def _look(self) -> _Sight:
        row = Session.objects.defer("design").get(pk=self._session.pk)
        # A group that is due is about to be matched, or to have its seat offered again.
        unmatched = Solo.objects.filter(society__session=row, society__log__outcome="")
        soon = Q(society__log__due__lte=row.clock() + LEASE_SECONDS)
        alone = unmatched.filter(Q(state=Solo.State.PLAYING) | soon).exists()
        people = list(row.participants.values_list("token", "society", "log__summary__step"))
        started = row.societies.filter(seated__isnull=False, log__outcome="")
        faults = list(started.values_list("number", "log__fault"))
        for log in ("log", "society__log"):
            broken = unmatched.exclude(**{f"{log}__fault": ""})
            faults += broken.values_list("society__number", f"{log}__fault")
        troubles = [f"Society {number}: {fault}" for number, fault in faults if fault]
        return _Sight(
            full=row.full,
            seated={token for token, society, _ in people if society},
            in_lobby={token for token, _, step in people if step == "lobby"},
            open_seats=open_seats(row),
            playing=bool(faults) or alone,
            entries=row.logs.aggregate(entries=Sum("length", default=0))["entries"],
            troubles=troubles + ([row.alarm] if row.alarm else []),
        )
