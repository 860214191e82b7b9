"""A log cut into steps. It is read once, and any step is then reached without replaying.

A step is a decision, with all that happened since the one before. The last step has no decision:
it is the end, or the present.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from torbel.engine import events
from torbel.engine.events import Answered, Asked, Began, Event, Paid, Place, Told
from torbel.engine.state import Ask, SeatState, State
from torbel.engine.view import View, view_of
from torbel.history.records import DecisionRecord, LogReader, PointsRecord
from torbel.history.stored import Follower, Stored
from torbel.storage.models import Society


@dataclass(frozen=True, slots=True)
class Step:
    # The log's entry that it ends with.
    sequence: int
    place: Place
    part: Began | None
    decision: Ask | None


@dataclass(frozen=True, slots=True)
class SeatAtStep:
    """A seat from this step until its next frame, just before the step's answer."""

    step: int
    seat: SeatState
    # A history only grows, so frames share it.
    heard: int
    points: Decimal


class Timeline(Follower):
    def __init__(self, log: int) -> None:
        super().__init__(log)
        self._reader = LogReader()
        self.asks: dict[str, Ask] = {}
        self.unanswered: dict[str, Ask] = {}
        self.decisions: dict[str, DecisionRecord] = {}
        self.step_of: dict[str, int] = {}
        # By seat, the steps at which it decides or has been told something.
        self.stops: dict[int, list[int]] = defaultdict(list)
        self._decided: list[Step] = []
        self._frames: dict[int, list[SeatAtStep]] = defaultdict(list)
        self._points: dict[int, Decimal] = defaultdict(Decimal)
        self._changed: set[int] = set()

    @property
    def last(self) -> int:
        return len(self._decided) + 1

    def step(self, number: int) -> Step:
        if number == self.last:
            return Step(self.length, self.state.place, self.state.part, None)
        return self._decided[number - 1]

    def first_at(self, levels: dict[str, int]) -> int | None:
        for number, step in enumerate(self._decided, 1):
            if all(getattr(step.place, level) == at for level, at in levels.items()):
                return number
        return None

    def frames(self, step: int) -> dict[int, SeatAtStep]:
        """By seat, of those who were seated by then."""
        return {
            seat: frames[count - 1]
            for seat, frames in sorted(self._frames.items())
            if (count := bisect_right(frames, step, key=lambda frame: frame.step))
        }

    def view(self, step: int, frame: SeatAtStep, most: int | None) -> tuple[View, int]:
        """With at most that much of its history, and how many earlier entries are left out."""
        seat = replace(frame.seat, history=frame.seat.history[: frame.heard])
        then = State(self.state.language)
        then.seats[seat.seated.seat], then.part = seat, self.step(step).part
        # A person's page keeps the history of all their players.
        first = 0 if seat.seated.occupant.kind == "person" else seat.arrived
        since = first if most is None else max(first, frame.heard - most)
        return view_of(then, seat.seated.seat, since), since - first

    def _catch_up(self) -> None:
        super()._catch_up()
        self._keep_frames()

    def _follow(self, stored: Stored) -> None:
        record = self._reader.read(stored.event)
        if isinstance(record, DecisionRecord):
            self._decide(record, stored.sequence)
        super()._follow(stored)
        self._note(record)
        self._changed.update(self._seats_changed_by(stored.event))

    def _decide(self, decision: DecisionRecord, sequence: int) -> None:
        ask = self.unanswered.pop(decision.id)
        self.decisions[decision.id] = decision
        if not decision.aside:
            self._keep_frames()
            self._stop(ask.event.seat)
            self.step_of[decision.id] = self.last
            self._decided.append(Step(sequence, ask.event.place, self.state.part, ask))

    def _note(self, event: object) -> None:
        match event:
            case Asked():
                self.asks[event.id] = self.unanswered[event.id] = self.state.open[event.id]
            case events.Withdrawn():
                self.unanswered.pop(event.ask, None)
            case Told():
                for seat in event.audience:
                    self._stop(seat)
            case PointsRecord():
                self._points[event.seated.player] += event.paid.points

    def _seats_changed_by(self, event: Event) -> Iterable[int]:
        match event:
            case Asked() | Paid():
                return [event.seat]
            case Answered() | events.Withdrawn() | events.Revealed():
                return [self.asks[event.ask].event.seat]
            case Told():
                return event.audience
            case events.Seated() if event.role:
                return [event.seat]
            case events.Relabelled():
                return event.labels
            case events.Recorded():
                return []
        return self.state.seats

    def _stop(self, seat: int) -> None:
        if self.stops[seat][-1:] != [self.last]:
            self.stops[seat].append(self.last)

    def _keep_frames(self) -> None:
        while self._changed:
            seat = self.state.seats[number := self._changed.pop()]
            frames, points = self._frames[number], self._points[seat.seated.player]
            if frames and frames[-1].step == self.last:
                frames.pop()
            asks = {id: ask for id, ask in seat.open.items() if not ask.event.timer}
            principal = seat.principal and replace(seat.principal, pins=dict(seat.principal.pins))
            still = replace(seat, pins=dict(seat.pins), open=asks, principal=principal)
            frames.append(SeatAtStep(self.last, still, len(seat.history), points))


_timeline = lru_cache(maxsize=4)(Timeline)


def timeline_of(society: Society) -> AbstractContextManager[Timeline]:
    return _timeline(society.log_id).caught_up()
