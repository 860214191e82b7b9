"""What a log says so far. It needs no game code, so old logs stay readable whatever changes."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from decimal import Decimal
from typing import assert_never

from torbel.engine import events
from torbel.engine.events import Answered, Asked, Began, Event, Occupant, Place, Seated, Told
from torbel.engine.lens import Lens


@dataclass(slots=True, eq=False)
class Ask:
    """An ask with the labels, the player and the time that it was put under."""

    event: Asked
    lens: Lens
    seated: Seated
    opened: float
    due: float | None
    answer: Answered | None = None


@dataclass(slots=True)
class Heard:
    event: Told
    lens: Lens


@dataclass
class SeatState:
    seated: Seated
    lens: Lens
    place: Place = field(default_factory=Place)
    history: list[Heard] = field(default_factory=list)
    # Where in the history the present player's part of it starts.
    arrived: int = 0
    pins: dict[str, Heard] = field(default_factory=dict)
    asks: list[Ask] = field(default_factory=list)
    open: dict[str, Ask] = field(default_factory=dict)
    shuffled: bool = False
    missed: int = 0
    away: bool = False


class State:
    def __init__(self) -> None:
        self.texts: dict[str, str] = {}
        self.seats: dict[int, SeatState] = {}
        self.open: dict[str, Ask] = {}
        self.part: Began | None = None
        self.place = Place()
        self.earned: dict[Occupant, Decimal] = defaultdict(Decimal)
        self.sources: Counter[str] = Counter()
        self.outcome: str | None = None
        self._race_starts: dict[str, float] = {}

    def apply(self, event: Event, clock: float = 0.0) -> None:
        match event:
            case Answered():
                self._answer(event)
            case Asked():
                self._ask(event, clock)
            case Told():
                self._tell(event)
            case events.Paid():
                self.earned[self.seats[event.seat].seated.occupant] += event.points
            case events.Recorded():
                pass
            case events.Relabelled():
                for viewer, labels in event.labels.items():
                    self.seats[viewer].shuffled = bool(labels)
                    shuffled = Lens(viewer, labels, {}, self.texts)
                    self.seats[viewer].lens = shuffled if labels else self._public_lens(viewer)
            case events.Withdrawn():
                self._close(event.ask)
            case Seated():
                self._seat(event)
            case Began():
                self.part = event
                for seat in self.seats.values():
                    seat.pins.clear()
                    seat.place = Place(part=event.part)
            case events.Attendance():
                self.seats[event.seat].away = event.away
                self.seats[event.seat].missed = 0
            case events.Extended():
                self._extend(event.seconds)
            case events.Ended() | events.Stopped():
                self.outcome = event.outcome
                for ask in list(self.open):
                    self._close(ask)
            case _:
                assert_never(event)

    def _ask(self, event: Asked, clock: float) -> None:
        seat = self.seats[event.seat]
        started = self._race_starts.setdefault(event.race, clock) if event.race else clock
        due = None if event.seconds is None else started + event.seconds
        ask = Ask(event, seat.lens, seat.seated, clock, due)
        self.open[event.id] = seat.open[event.id] = ask
        seat.asks.append(ask)
        self.place = seat.place = event.place

    def _answer(self, event: Answered) -> None:
        ask = self._close(event.ask)
        ask.answer = event
        if not ask.event.aside:
            self.sources[event.source] += 1
        seat = self.seats[ask.event.seat]
        if event.source != "timeout":
            seat.missed = 0
        elif not ask.event.race:  # Keeping quiet in a chat is no sign of absence.
            seat.missed += 1

    def _extend(self, seconds: float) -> None:
        for ask in self.open.values():
            if ask.due is not None:
                ask.due += seconds
        for race in {ask.event.race for ask in self.open.values()} - {""}:
            self._race_starts[race] += seconds

    def _close(self, id: str) -> Ask:
        ask = self.open.pop(id)
        del self.seats[ask.event.seat].open[id]
        return ask

    def _tell(self, event: Told) -> None:
        for number in event.audience:
            seat = self.seats[number]
            seat.place = event.place
            if event.pin:
                seat.pins[event.pin] = Heard(event, seat.lens)
            else:
                seat.history.append(Heard(event, seat.lens))

    def _seat(self, event: Seated) -> None:
        seat = self.seats.setdefault(event.seat, SeatState(event, Lens(event.seat, {}, {}, {})))
        if seat.seated.occupant != event.occupant:
            seat.missed, seat.away = 0, False
        seat.seated, seat.arrived, seat.shuffled = event, len(seat.history), False
        seat.pins.clear()
        public = self._public_lens(event.seat)
        for viewer, other in self.seats.items():
            if not other.shuffled:
                other.lens = Lens(viewer, public.labels, public.tags, self.texts)

    def _public_lens(self, viewer: int) -> Lens:
        labels = {n: seat.seated.role or str(seat.seated.player) for n, seat in self.seats.items()}
        tags = {number: seat.seated.tag for number, seat in self.seats.items()}
        return Lens(viewer, labels, tags, self.texts)
