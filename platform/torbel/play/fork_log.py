"""A fork in play. What its parent answered holds wherever the answerer had seen the same."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from torbel.engine import GameError, answers, events
from torbel.engine.answers import Submission
from torbel.engine.events import Answered, Attendance, Event, Occupant, Revealed
from torbel.engine.fields import Hold
from torbel.engine.state import Ask, SeatState, State
from torbel.history.fork_source import ForkSource, sight
from torbel.play.live_session import LiveSession
from torbel.play.society_log import Release, SocietyLog
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import ModelCall, Society
from torbel_agents.prompts import prompt_for


@dataclass
class _Given:
    """An answer in the parent, with its circumstances."""

    answer: Answered
    order: int
    labels: Mapping[int, str]
    attendance: Attendance
    # None for an agent's own answer.
    sight: bytes | None
    revealed: float = math.inf


class Past:
    """What the parent's players answered, and what they had seen by then."""

    def __init__(self, fork: Society) -> None:
        rows = Society.objects.filter(session__offshoots=fork.session_id)
        self.original = ForkSource(rows.get(number=fork.number))
        self.given: dict[str, _Given] = {}
        state = State(design_of(fork.session_id).language_of(fork.treatment))
        state.texts.update(self.original.texts)
        for stored in self.original.entries:
            if isinstance(event := stored.event, Answered):
                ask = state.open[event.ask]
                seat = state.seats[ask.event.seat]
                by_sight = event.source == "fork" or seat.seated.occupant.kind == "person"
                seen = sight(state, ask) if by_sight else None
                self.given[event.ask] = _Given(
                    event, stored.sequence, ask.lens.labels, _attendance(seat), seen
                )
            elif isinstance(event, Revealed):
                self.given[event.ask].revealed = stored.sequence
            state.apply(event, stored.clock)


class ForkLog(SocietyLog):
    """Nobody is present, so there is no one to wait for, to let go or to pay."""

    def __init__(
        self, session: LiveSession, society: Society, release: Release, past: Past
    ) -> None:
        super().__init__(session, session.design, society, release)
        self._unreleased.clear()
        self._past = past
        self._reused: set[str] = set()

    def next_due(self) -> float | None:
        return None

    def automatic(self, clock: float) -> Iterator[Submission]:
        if self.fault or not self.session.running:
            if self.session.row.ended:
                yield Submission(events.Stopped("ended"))
            return
        if self._waits_for_policies():
            return
        moved = False
        for id in sorted([*self.state.open, *self.state.held], key=self._order):
            ask = self.state.open.get(id)
            if moved and ask and ask.event.remembers:
                return  # What was asked before it came in must not see it.
            if submission := self._carry_over(ask, clock) if ask else Submission(Revealed(id)):
                moved = True
                yield submission
                if not ask or ask.event.race or not isinstance(submission.event, Answered):
                    return  # It may change what the others see.
        if not moved:
            yield from self._replace_people(clock)

    def _has_rung(self, timer: Ask, clock: float) -> bool:
        return True

    def _order(self, id: str) -> float:
        given = self._past.given.get(id)
        return math.inf if not given else given.revealed if id in self.state.held else given.order

    def _carry_over(self, ask: Ask, clock: float) -> Submission | None:
        """The answer that needs no call, and no stand-in."""
        id, seat = ask.event.id, self.state.seats[ask.event.seat]
        if given := self._past.given.get(id):
            left_or_returned = given.attendance != _attendance(seat) and not _stood_in(seat)
            if left_or_returned and given.attendance.seat == seat.seated.seat:
                first = id == next(iter(seat.open)) and seat.seated.occupant.kind == "person"
                return Submission(given.attendance) if first else None
            if self._still_holds(given, ask):
                self._reused.add(id)
                return self._past.original.as_given(given.answer)
        self._reused.discard(id)
        at_hand = self._answerer(ask).kind in ("bot", "learned", "recording")
        if at_hand or isinstance(ask.event.field, Hold):
            return self._answer_for(ask, clock)
        return None

    def _still_holds(self, given: _Given, ask: Ask) -> bool:
        assert self._plan
        answerer, seat = self._answerer(ask), self.state.seats[ask.event.seat]
        if given.labels != ask.lens.labels and '"$seat' in events.dump(given.answer):
            return False  # The same words would now name other seats.
        if given.answer.source == "fork" or answerer.kind == "person":
            as_before = given.attendance == _attendance(seat)
            return as_before and given.sight == sight(self.state, ask)
        if isinstance(ask.event.field, Hold):
            return bool(ask.event.timer)
        if answerer.kind != "model" or ask.event.id in self._queued:
            return False
        agent = self.design.models[answerer.agent]
        prompt = prompt_for(self._plan, self.state, ask, agent)
        return self._past.original.was_sent(ask.event.id, answerer.agent, prompt)

    def _replace_people(self, clock: float) -> Iterator[Submission]:
        """Whoever is still being asked has seen something that they never saw."""
        for ask in self.state.open.values():
            if self._answerer(ask).kind != "person":
                continue
            if ask.event.aside:
                yield answers.defaulted(ask, "timeout", ask.opened, "fork")
            elif agent := self.design.stand_in:
                # To the others it is still a person, or that would be a second change.
                yield Submission(Attendance(ask.event.seat, False, Occupant(agent, "person")))
            else:
                self._error = GameError(
                    f"The person in seat {ask.event.seat} never saw this. "
                    "Fork again with --stand-in AGENT to play for them."
                )
            return

    def _answerer(self, ask: Ask) -> Occupant:
        answerer = super()._answerer(ask)
        stands_in = answerer.kind == "person" and answerer.participant is None
        return self.design.occupant(answerer.agent) if stands_in else answerer

    def paced(self, ask: Ask, submission: Submission) -> Submission:
        """An answer is held only so that it reaches the game in the parent's order."""
        answer, given = super().paced(ask, submission).event, self._past.given.get(ask.event.id)
        assert isinstance(answer, Answered)
        hold = given.answer.hold if given else 0.0
        return Submission(replace(answer, hold=hold), submission.texts)

    def effects(self, coming: Sequence[Event]) -> list[Callable[[], object]]:
        reused = (e.ask for e in coming if isinstance(e, Answered) and e.ask in self._reused)
        return [*super().effects(coming), *(partial(self._copy_calls, ask) for ask in reused)]

    def _copy_calls(self, ask: str) -> None:
        if self._past.given[ask].answer.source != "human":
            calls = self._past.original.reused_calls(ask, self.session.id, self.id)
            ModelCall.objects.bulk_create(calls)

    async def _queue_jobs(self) -> None:
        """In a pause, an open ask may yet get its old reply."""
        if self.session.running:
            await super()._queue_jobs()


def _attendance(seat: SeatState) -> Attendance:
    return Attendance(seat.seated.seat, seat.away, seat.substitute)


def _stood_in(seat: SeatState) -> bool:
    return seat.substitute is not None and seat.substitute.kind == "person"
