"""What a log says so far. It needs no game code, so old logs stay readable whatever changes."""

import zlib
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any, assert_never

import msgspec

from torbel.engine import events
from torbel.engine.events import TAGS, Answered, Asked, Began, Event, Occupant, Place, Seated, Told
from torbel.engine.language import Language
from torbel.engine.lens import Lens

_MOST_UNPACKED = 6


@dataclass(frozen=True, slots=True)
class Summary:
    """A model's own account of its seat's memory up to entry `covers`. `text` is an id."""

    text: str = ""
    covers: int = 0


@dataclass(slots=True, eq=False)
class Ask:
    """An ask with the labels, the player and the time that it was put under."""

    event: Asked
    lens: Lens
    seated: Seated
    opened: float
    due: float | None
    answer: Answered | None = None
    advanced: bool = False
    withdrawn: bool = False
    # The seat's summary, and the length of its memory, when it was asked.
    summary: Summary = Summary()
    heard: int = 0
    packed: bytes = b""
    # When its round began, by the clock. None where time is simulated.
    round_began: float | None = None

    def elapsed(self, clock: float) -> float:
        """Seconds into the round."""
        if self.round_began is None or clock <= self.opened:
            return float(self.event.elapsed)
        return max(self.event.elapsed, round(clock - self.round_began, 3))

    @property
    def show(self) -> Any:
        """Use this, and not the event's, for an ask that may have been answered."""
        return msgspec.json.decode(zlib.decompress(self.packed)) if self.packed else self.event.show

    def counted_as(self, answer: Answered) -> str:
        return "silence" if answer.is_silence(self.event.race) else answer.source

    def pack(self) -> None:
        """Thousands of asks that each show a player's whole situation would fill the memory."""
        if len(self.event.show) > _MOST_UNPACKED:
            self.packed = zlib.compress(msgspec.json.encode(self.event.show), 1)
            self.event = msgspec.structs.replace(self.event, show=[])


class Heard(msgspec.Struct, gc=False):
    # As JSON, which is far smaller: histories are most of what a society holds.
    message: bytes
    place: Place
    lens: Lens
    # It is a line of a talk with an assistant.
    in_talk: bool = False

    def shown(self) -> dict[str, Any]:
        shown: dict[str, Any] = self.lens.show(msgspec.json.decode(self.message))
        return shown


@dataclass
class SeatState:
    seated: Seated
    lens: Lens
    place: Place = field(default_factory=Place)
    history: list[Heard] = field(default_factory=list)
    # Where in the history the present player's part of it starts.
    arrived: int = 0
    # All that the present player has to remember: rules, messages, and asks once they have closed.
    memory: list[Began | Heard | Ask] = field(default_factory=list)
    summary: Summary = Summary()
    pins: dict[str, Heard] = field(default_factory=dict)
    asks: list[Ask] = field(default_factory=list)
    open: dict[str, Ask] = field(default_factory=dict)
    shuffled: bool = False
    missed: int = 0
    away: bool = False
    # The part in which they last went away.
    left_in: int = 0
    substitute: Occupant | None = None
    # The rounds in which a substitute answered.
    substituted: set[Place] = field(default_factory=set)
    dismissed: bool = False
    time_factor: float = 1.0
    # The part that it plays. None while it skips one.
    part: Began | None = None
    skipped: set[int] = field(default_factory=set)
    # For an assistant of one player, their seat. It knows the others by that player's labels.
    principal: "SeatState | None" = field(default=None, repr=False, compare=False)
    # The assistants that remember whatever this player does.
    watchers: list["SeatState"] = field(default_factory=list, repr=False, compare=False)

    @property
    def present_lens(self) -> Lens:
        return (self.principal or self).lens

    def remember(self, item: Heard | Ask) -> None:
        self.memory.append(item)
        if self.watchers and _is_for_watchers(item):
            for watcher in self.watchers:
                watcher.memory.append(item)

    @property
    def answerer(self) -> Occupant:
        return self.substitute or self.seated.occupant


class State:
    def __init__(
        self,
        language: Language | None = None,
        keeps_past: bool = True,
        earlier: Mapping[int, SeatState] | None = None,
    ) -> None:
        """Without `keeps_past`, it holds only the asks and messages that play still needs.
        `earlier` has, by player, those who bring their memory from another log."""
        self._keeps_past = keeps_past
        self._earlier = earlier or {}
        self.language = language or Language()
        self.texts: dict[str, str] = {}
        self.seats: dict[int, SeatState] = {}
        self._guests: dict[int, tuple[str, str]] = {}
        self._public = Lens(0, {}, {}, self.texts, self.language, self._guests)
        self.open: dict[str, Ask] = {}
        # Answered, but not yet revealed to the game.
        self.held: dict[str, Ask] = {}
        self.part: Began | None = None
        self.place = Place()
        self.payouts: dict[Occupant, list[events.Paid]] = defaultdict(list)
        # What a seat earned while its person was away. It is theirs only if they come back.
        self._unclaimed: dict[Occupant, list[events.Paid]] = defaultdict(list)
        self.last_paid: dict[Occupant, Place] = {}
        self.interventions: set[int] = set()
        self.messages: list[str] = []
        self.flags: set[tuple[str, str]] = set()
        self.sources: Counter[str] = Counter()
        self.outcome: str | None = None
        self._races: dict[tuple[str, int], Ask] = {}
        # By race, the timer that closes its continuous asks.
        self.closings: dict[str, Ask] = {}
        self._has_people = False

    def apply(self, event: Event, clock: float = 0.0) -> None:
        match event:
            case Answered():
                self._answer(event)
            case Asked():
                self._ask(event, clock)
            case Told():
                self._tell(event)
            case events.Paid():
                occupant = self.seats[event.seat].seated.occupant
                away = self.seats[event.seat].away
                (self._unclaimed if away else self.payouts)[occupant].append(event)
                self.last_paid[occupant] = event.true_place
            case events.Recorded():
                pass
            case events.Relabelled():
                for viewer, labels in event.labels.items():
                    self.seats[viewer].shuffled = bool(labels)
                    self.seats[viewer].lens = self._lens(viewer, labels)
            case events.Withdrawn() | events.Revealed():
                # A summary may have come in the same commit as the answer that calls it off.
                if event.ask in self.held or event.ask in self.open:
                    closed = self.held.pop(event.ask, None) or self._close(event.ask)
                    closed.withdrawn = isinstance(event, events.Withdrawn)
            case events.Dismissed():
                self.seats[event.seat].dismissed = True
            case events.Flagged():
                self.flags.add((event.ask, event.signal))
            case Seated():
                self._seat(event)
            case Began():
                self.part = event
                for number, seat in self.seats.items():
                    skips = not {number, *seat.seated.serves}.isdisjoint(event.without)
                    seat.pins.clear()
                    seat.part = None if skips else event
                    seat.skipped |= {event.part} if skips else set()
                    seat.memory += [] if skips else [event]
                    seat.place = Place(part=event.part)
            case events.Attendance():
                seat = self.seats[event.seat]
                seat.away, seat.substitute, seat.missed = event.away, event.substitute, 0
                seat.left_in = seat.place.part
                if not event.away:
                    person = seat.seated.occupant
                    self.payouts[person] += self._unclaimed.pop(person, [])
                self._rename()
            case events.Intervened():
                self._intervene(event, clock)
            case events.Ended() | events.Stopped():
                self.outcome = event.outcome
                self.held.clear()
                for ask in list(self.open):
                    self._close(ask)
            case _:
                assert_never(event)

    def earned(self, occupant: Occupant) -> Decimal:
        return sum((paid.points for paid in self.payouts.get(occupant, ())), Decimal(0))

    def _ask(self, event: Asked, clock: float) -> None:
        seat = self.seats[event.seat]
        factor = 1 if event.timer in ("shared", "pace") else seat.time_factor
        due = None if event.seconds is None else clock + event.seconds * factor
        ask = Ask(event, seat.present_lens, seat.seated, clock, due, summary=seat.summary)
        ask.heard = len(seat.memory)
        ask.round_began = clock - event.elapsed if self._has_people else None
        if event.continuous and (closing := self.closings.get(event.race)):
            ask.round_began = closing.round_began
            ask.due = due if event.timer else closing.due
        elif event.race and event.timer:
            self.closings[event.race] = ask
        elif event.race:
            earlier = self._races.get((event.race, event.seat))
            ask.due = earlier.due if earlier else due
            self._races[event.race, event.seat] = ask
        self.open[event.id] = seat.open[event.id] = ask
        if not (self._keeps_past or seat.seated.occupant.kind in ("person", "recording")):
            seat.asks.clear()
        seat.asks.append(ask)
        self.place = seat.place = event.place

    def _answer(self, event: Answered) -> None:
        ask = self._close(event.ask)
        ask.answer = event
        ask.pack()
        if event.hold:
            self.held[event.ask] = ask
        if not ask.event.aside:
            self.sources[ask.counted_as(event)] += 1
        seat = self.seats[ask.event.seat]
        if event.source == "substitute":
            seat.substituted.add(ask.event.place)
        if ask.event.remembers:
            latest = ask.seated is seat.seated and ask.heard >= seat.summary.covers
            if latest and not event.defaulted:
                seat.summary = Summary(event.applied["$text"], ask.heard)
        elif event.source not in ("timeout", "platform"):
            seat.missed = 0
        elif event.source == "timeout" and not ask.event.race:
            seat.missed += 1  # Keeping quiet in a chat is no sign of absence.

    def _intervene(self, event: events.Intervened, clock: float) -> None:
        self.interventions.add(event.by)
        if event.action == "message":
            self.messages.append(event.text)
            return
        for number, seat in self.seats.items():
            if event.seat not in (None, number, seat.principal and seat.principal.seated.seat):
                continue
            # A seat's latest ask may be closed and yet pass its deadline on, as in a chat.
            for ask in {*seat.open.values(), *seat.asks[-1:]}:
                fixed = ask.event.continuous or (event.seat and ask.event.timer == "shared")
                if ask.due is not None and ask.event.seconds and not fixed:
                    ask.advanced |= event.action == "advance"
                    ask.due += {
                        "extend": event.amount,
                        "advance": min(clock - ask.due, 0),
                        "extra_time": ask.event.seconds * (event.amount - seat.time_factor),
                    }[event.action]
            if event.action == "extra_time":
                seat.time_factor = event.amount
        for ask in self.open.values():
            if ask.event.continuous and not ask.event.timer and ask.due is not None:
                ask.due = self.closings[ask.event.race].due

    def _close(self, id: str) -> Ask:
        ask = self.open.pop(id)
        seat = self.seats[ask.event.seat]
        del seat.open[id]
        if self._remembers(seat) and ask.seated is seat.seated and not ask.event.timer:
            seat.remember(ask)
        return ask

    def _remembers(self, seat: SeatState) -> bool:
        forgets = seat.seated.occupant.kind in ("bot", "learned")
        return self._keeps_past or not forgets or bool(seat.watchers)

    def _tell(self, event: Told) -> None:
        message = msgspec.json.encode(event.message)
        for number in event.audience:
            seat = self.seats[number]
            seat.place = event.place
            if event.pin:
                seat.pins[event.pin] = Heard(message, event.place, seat.present_lens)
            elif self._remembers(seat):
                heard = Heard(message, event.place, seat.present_lens, "assistant" in event.message)
                seat.history.append(heard)
                seat.remember(heard)

    def _seat(self, event: Seated) -> None:
        seat = self.seats.setdefault(event.seat, SeatState(event, self._lens(event.seat)))
        if seat.seated.occupant != event.occupant:
            seat.missed, seat.away, seat.substitute, seat.time_factor = 0, False, None, 1.0
        if not self._keeps_past:
            seat.history.clear()
        seat.seated, seat.arrived, seat.shuffled = event, len(seat.history), False
        seat.summary, seat.memory = Summary(), [self.part] if self.part else []
        if before := self._earlier.get(event.player):
            seat.summary, seat.memory = before.summary, list(before.memory)
        seat.part, seat.watchers = self.part, []
        seat.pins.clear()
        self._has_people |= event.occupant.kind == "person"
        if len(event.serves) == 1:
            seat.principal = self.seats[event.serves[0]]
            seat.time_factor = seat.principal.time_factor
        if seat.principal and event.sees_history:
            seat.memory = list(filter(_is_for_watchers, seat.principal.memory)) or seat.memory
            seat.principal.watchers.append(seat)
        if event.role:
            self._guests[event.seat] = event.role, event.tag
        else:
            self._rename()

    def _rename(self) -> None:
        players = {n: seat for n, seat in self.seats.items() if not seat.seated.role}
        labels = {n: str(seat.seated.player) for n, seat in players.items()}
        tags = {n: TAGS[seat.answerer.kind] for n, seat in players.items() if seat.seated.tag}
        self._public = replace(self._public, labels=labels, tags=tags)
        for viewer, other in self.seats.items():
            if not other.shuffled:
                other.lens = self._lens(viewer)

    def _lens(self, viewer: int, letters: Mapping[int, str] | None = None) -> Lens:
        labels, tags = (letters, {}) if letters else (self._public.labels, self._public.tags)
        return Lens(viewer, labels, tags, self.texts, self.language, self._guests)


def _is_for_watchers(item: Began | Heard | Ask) -> bool:
    """Not a player's talk with another assistant, nor their quizzes and surveys."""
    if isinstance(item, Ask):
        return not item.event.aside
    return not (isinstance(item, Heard) and item.in_talk)
