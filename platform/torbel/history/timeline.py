"""A log cut into steps. It is read once, and any step is then reached without replaying.

A step is a decision, with all that happened since the one before. The last step has no decision:
it is the end, or the present.
"""

import threading
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import lru_cache

from torbel.engine import events
from torbel.engine.events import Answered, Asked, Began, Event, Occupant, Paid, Place, Told
from torbel.engine.state import Ask, SeatState, State
from torbel.engine.view import View, view_of
from torbel.sessions.lifecycle import design_of
from torbel.storage import store
from torbel.storage.models import Society


@dataclass(frozen=True, slots=True)
class Step:
    # The log's entry that it ends with.
    sequence: int
    place: Place
    part: Began | None
    decision: Ask | None


@dataclass(frozen=True, slots=True)
class Frame:
    """A seat from this step until its next frame, just before the step's answer."""

    step: int
    seat: SeatState
    # A history only grows, so frames share it.
    heard: int
    points: Decimal


class Reel:
    def __init__(self, log: int, session: str) -> None:
        self.log = log
        self.lock = threading.Lock()
        treatment = Society.objects.values_list("treatment", flat=True).get(log=log)
        self.state = State(design_of(session).language_of(treatment))
        self.asks: dict[str, Ask] = {}
        self.unanswered: dict[str, Ask] = {}
        self.answerers: dict[str, Occupant] = {}
        self.revealed: set[str] = set()
        self.step_of: dict[str, int] = {}
        # By seat, the steps at which it decides or has been told something.
        self.stops: dict[int, list[int]] = defaultdict(list)
        self._decided: list[Step] = []
        self._frames: dict[int, list[Frame]] = defaultdict(list)
        self._points: dict[int, Decimal] = defaultdict(Decimal)
        self._changed: set[int] = set()
        self._read = 0

    @property
    def last(self) -> int:
        return len(self._decided) + 1

    def step(self, number: int) -> Step:
        if number == self.last:
            return Step(self._read, self.state.place, self.state.part, None)
        return self._decided[number - 1]

    def first_at(self, levels: dict[str, int]) -> int | None:
        for number, step in enumerate(self._decided, 1):
            if all(getattr(step.place, level) == at for level, at in levels.items()):
                return number
        return None

    def frames(self, step: int) -> dict[int, Frame]:
        """By seat, of those who were seated by then."""
        return {
            seat: frames[count - 1]
            for seat, frames in sorted(self._frames.items())
            if (count := bisect_right(frames, step, key=lambda frame: frame.step))
        }

    def view(self, step: int, frame: Frame, most: int | None) -> tuple[View, int]:
        """With at most that much of its history, and how many earlier entries are left out."""
        seat = replace(frame.seat, history=frame.seat.history[: frame.heard])
        then = State(self.state.language)
        then.seats[seat.seated.seat], then.part = seat, self.step(step).part
        # A person's page keeps the history of all their players.
        first = 0 if seat.seated.occupant.kind == "person" else seat.arrived
        since = first if most is None else max(first, frame.heard - most)
        return view_of(then, seat.seated.seat, since), since - first

    def catch_up(self) -> None:
        for stored in store.entries(self.log, self._read):
            event = stored.event
            if isinstance(event, Answered):
                self._answer(event, stored.sequence)
            self.state.apply(event, stored.clock)
            self._note(event)
            self._changed.update(self._seats_changed_by(event))
            self._read = stored.sequence
        self._keep_frames()

    def _answer(self, event: Answered, sequence: int) -> None:
        ask = self.unanswered.pop(event.ask)
        seat = self.state.seats[ask.event.seat]
        in_person = event.source in ("human", "timeout")
        self.answerers[event.ask] = seat.seated.occupant if in_person else seat.answerer
        if not ask.event.aside:
            self._keep_frames()
            self._stop(ask.event.seat)
            self.step_of[event.ask] = self.last
            self._decided.append(Step(sequence, ask.event.place, self.state.part, ask))

    def _note(self, event: Event) -> None:
        match event:
            case Asked():
                self.asks[event.id] = self.unanswered[event.id] = self.state.open[event.id]
            case events.Withdrawn():
                self.unanswered.pop(event.ask, None)
            case Told():
                for seat in event.audience:
                    self._stop(seat)
            case Paid():
                self._points[self.state.seats[event.seat].seated.player] += event.points
            case events.Revealed():
                self.revealed.add(event.ask)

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
            still = replace(seat, pins=dict(seat.pins), open=dict(seat.open))
            frames.append(Frame(self.last, still, len(seat.history), points))


_reel = lru_cache(maxsize=4)(Reel)


@contextmanager
def reel_of(society: Society) -> Iterator[Reel]:
    reel = _reel(society.log_id, society.session_id)
    with reel.lock:
        reel.catch_up()
        # Texts are read afresh and never kept, so that an erasure holds here too.
        reel.state.texts.update(store.texts(society.log_id))
        try:
            yield reel
        finally:
            reel.state.texts.clear()
