"""A log as a stream of typed records. Only this decides who made a decision, whether it was a
choice, whether it took effect, and whose points a payout was."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from torbel.engine import events
from torbel.engine.events import Answered, Asked, Occupant, Paid, Place, Seated
from torbel.engine.language import Language
from torbel.engine.state import State
from torbel.history.slim_events import SlimAsked


@dataclass(slots=True)
class DecisionRecord:
    """An ask with its answer."""

    id: str
    name: str
    place: Place
    # It is no part of a game: instructions, a quiz or a survey.
    aside: bool
    in_chat: bool
    # How many asks the log had before this one.
    serial: int
    seated: Seated
    # Who answered: the seat's occupant, or their substitute.
    by: Occupant
    answer: Answered
    # For an answer that is held back, this turns true when the game learns of it.
    took_effect: bool
    # For an assistant's answer, the players that it serves.
    served: tuple[Seated, ...] = ()

    @property
    def credited(self) -> Seated:
        """The player that it counts for."""
        return self.served[0] if len(self.served) == 1 else self.seated

    @property
    def branch(self) -> str:
        return self.id.partition("/")[0]

    @property
    def is_silence(self) -> bool:
        return self.answer.is_silence(self.in_chat)

    @property
    def is_default(self) -> bool:
        return self.answer.defaulted and not self.aside and not self.is_silence


@dataclass(slots=True)
class PointsRecord:
    paid: Paid
    seated: Seated


@dataclass(slots=True)
class PresenceRecord:
    seated: Seated
    away: bool
    substitute: Occupant | None


class LogReader:
    """Follows one log, whole or slim. It keeps only who sits where, and the asks still open."""

    def __init__(self, language: Language | None = None) -> None:
        # Following asks and histories in it too would take most of an export's time.
        self.state = State(language)
        self.games: dict[int, str] = {}
        # By its number in play, that of a part in the study file, where the order is drawn.
        self._listed: dict[int, int] = {}
        self._asked = 0
        self._open: dict[str, tuple[int, str, Place, bool, bool, int]] = {}
        self._held: dict[str, DecisionRecord] = {}
        self._readers: dict[type, Callable[[Any], object]] = {
            Asked: self._ask,
            SlimAsked: self._ask,
            Answered: self._answer,
            events.Revealed: self._reveal,
            events.Withdrawn: self._withdraw,
            Paid: self._pay,
            events.Attendance: self._attend,
            events.Began: self._begin,
            **dict.fromkeys((Seated, events.Ended, events.Stopped), self.state.apply),
        }

    def stream(self, log: Iterable[object]) -> Iterator[object]:
        return map(self.read, log)

    def read(self, event: object) -> object:
        """The record of an answer, a payout or an absence. Any other event comes back as it is."""
        reader = self._readers.get(type(event))
        return (reader and reader(event)) or event

    def listed(self, place: Place) -> Place:
        """With the part numbered as in the study file, as it is in every record."""
        return (
            replace(place, part=self._listed[place.part]) if place.part in self._listed else place
        )

    def _ask(self, ask: Asked | SlimAsked) -> None:
        place = self.listed(ask.place)
        self._open[ask.id] = ask.seat, ask.name, place, ask.aside, bool(ask.race), self._asked
        self._asked += 1

    def _answer(self, answer: Answered) -> DecisionRecord:
        number, name, place, aside, in_chat, serial = self._open.pop(answer.ask)
        seat = self.state.seats[number]
        by = seat.seated.occupant if answer.source in ("human", "timeout") else seat.answerer
        decision = DecisionRecord(
            answer.ask,
            name,
            place,
            aside,
            in_chat,
            serial,
            seat.seated,
            by,
            answer,
            not answer.hold,
        )
        if serves := seat.seated.serves:
            decision.served = tuple(self.state.seats[each].seated for each in serves)
        if answer.hold:
            self._held[answer.ask] = decision
        return decision

    def _reveal(self, event: events.Revealed) -> None:
        if decision := self._held.pop(event.ask, None):
            decision.took_effect = True

    def _withdraw(self, event: events.Withdrawn) -> None:
        self._open.pop(event.ask, None)
        self._held.pop(event.ask, None)

    def _pay(self, paid: Paid) -> PointsRecord:
        if self._listed:
            paid = replace(paid, place=self.listed(paid.place))
        return PointsRecord(paid, self.state.seats[paid.seat].seated)

    def _attend(self, event: events.Attendance) -> PresenceRecord:
        self.state.apply(event)
        return PresenceRecord(self.state.seats[event.seat].seated, event.away, event.substitute)

    def _begin(self, event: events.Began) -> None:
        self.games[event.listed or event.part] = event.game
        self._listed |= {event.part: event.listed} if event.listed else {}
        self.state.apply(event)
