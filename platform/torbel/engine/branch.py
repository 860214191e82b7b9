"""How a branch of play opens asks and waits for answers. A game's table is built on this."""

from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import Any, Self, TypeVar, cast

from torbel.engine import events
from torbel.engine.acquaintances import Acquaintances
from torbel.engine.driver import Aids, AllOf, Driver, NextAnswer
from torbel.engine.errors import GameError
from torbel.engine.events import Occupant, Place
from torbel.engine.fields import AnyField, Choice, Field
from torbel.engine.memory import Memories, Summaries
from torbel.engine.question import Asking, Question
from torbel.engine.values import Decision, Seat, decode, encode

T = TypeVar("T")


@dataclass
class Stage:
    """What all the branches of one log share."""

    driver: Driver
    seed: str
    agents: Mapping[str, Occupant] = field(default_factory=dict)
    tags: Mapping[str, str] = field(default_factory=dict)
    habits: Mapping[str, Summaries | None] = field(default_factory=dict)
    seated: dict[Seat, events.Seated] = field(default_factory=dict)
    points: dict[Seat, Decimal] = field(default_factory=lambda: defaultdict(Decimal))
    reputations: dict[Seat, Decimal] = field(default_factory=dict)
    decisions: dict[tuple[Seat, str], Decision] = field(default_factory=dict)
    players: int = 0
    # Whether agents must seem to take as long as people over what only people are asked.
    paced: bool = False
    # Kept only where people will guess who was a program.
    acquaintances: Acquaintances | None = None

    @cached_property
    def memories(self) -> Memories:
        return Memories(self.driver, self.habits)

    @property
    def has_people(self) -> bool:
        return any(seated.occupant.kind == "person" for seated in self.seated.values())


class Branch:
    """It has its own random stream and ask ids, which its path decides, so the order in which
    other branches' answers arrive cannot change them."""

    def __init__(
        self, stage: Stage, path: str, seats: Iterable[Seat], place: Place, seconds: float | None
    ) -> None:
        self.seats = list(seats)
        self.place = place
        self.seconds = _float(seconds)
        self.stage = stage
        self._path = path
        # The numbers of rounds and plays that `place` leaves out.
        self._unannounced: dict[str, int] = {}
        self._splits = 0
        self._races = 0
        # The last field whose default was found valid.
        self._sound: Field[Any] | None = None
        self._asked: Counter[int] = Counter()
        self._open: dict[str, events.Asked] = {}

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.stage.seed}/{self._path}")

    def open(self, seat: Seat, name: str, question: Asking[Any], race: str = "") -> str:
        if isinstance(question, Field):
            question = Question(question)
        if not isinstance(question, Question):
            raise GameError("Ask with a field, such as Integer(...), or a Question(...).")
        if question.field is not self._sound:
            question.field.fallback()
            self._sound = question.field
        ask = events.Asked(
            id=self._next_id(seat),
            seat=self._number(seat),
            name=name,
            field=cast(AnyField, question.field),
            place=self.place,
            show=[message.logged for message in question.show],
            facts=encode(question.facts or {}),
            seconds=_float(question.seconds or self.seconds),
            min_seconds=float(question.min_seconds),
            race=race,
            aside=question.aside,
            widget=question.widget,
        )
        self._open[ask.id] = ask
        if question.known is not None or question.hidden is not None:
            self.stage.driver.aids[ask.id] = Aids(question.known, question.hidden)
        self._emit(ask)
        if self.stage.habits and not ask.aside:
            seated = self.stage.seated[seat]
            self.stage.memories.open_beside(ask, seated, self.seconds, self.stage.has_people)
        return ask.id

    def new_race(self) -> str:
        self._races += 1
        return f"{self._path}/race.{self._races}"

    async def next_answer(self, asks: Sequence[str]) -> tuple[Seat, Any]:
        answer = await NextAnswer(asks)
        ask = self._open.pop(answer.ask)
        self.stage.driver.aids.pop(ask.id, None)
        if self.stage.habits:
            await self.stage.memories.wait_beside(ask.id)
        seat = Seat(ask.seat)
        kept = tuple(answer.chosen or ()) if answer.defaulted else ()
        labels = cast(Any, ask.field.options) if isinstance(ask.field, Choice) else None
        self.stage.decisions[seat, ask.name] = Decision(
            ask.id, answer.defaulted, answer.oracle, kept, labels
        )
        return seat, decode(answer.applied, self.stage.driver.texts)

    def withdraw(self, asks: Iterable[str]) -> None:
        for ask in asks:
            del self._open[ask]
            self.stage.driver.aids.pop(ask, None)
            self._emit(events.Withdrawn(ask))
            self.stage.driver.detach(self.stage.memories.wait_beside(ask))

    def _next_id(self, seat: Seat) -> str:
        # Which seat a guest got depends on the pace of other branches, so all count as seat 0.
        owner = 0 if self.stage.seated[Seat(self._number(seat))].role else seat
        self._asked[owner] += 1
        return f"{self._path}/{owner}.{self._asked[owner]}"

    async def _split(
        self, branches: Sequence[tuple[Sequence[Seat], Callable[[Self], Coroutine[Any, Any, T]]]]
    ) -> list[T]:
        self._splits += 1
        path = f"{self._path}.{self._splits}"
        running = []
        for number, (seats, play) in enumerate(branches, 1):
            branch = type(self)(self.stage, f"{path}.{number}", seats, self.place, self.seconds)
            branch._unannounced = self._unannounced
            running.append(play(branch))
        return await AllOf(running) if running else []

    def _number(self, seat: Seat) -> int:
        if seat not in self.stage.seated:
            raise GameError(f"{seat!r} is not a seat. Take seats from table.seats.")
        return int(seat)

    def _emit(self, event: events.Output) -> None:
        self.stage.driver.emit(event)
        if self.stage.acquaintances:
            self.stage.acquaintances.follow(event)


def _float(seconds: float | None) -> float | None:
    return None if seconds is None else float(seconds)
