"""The table is all that a game can do: ask, tell, pay, record, and split into branches."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property, wraps
from random import Random
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, cast

from msgspec.structs import replace

from torbel.engine import events
from torbel.engine.driver import Aids, AllOf, Driver, NextAnswer
from torbel.engine.errors import GameError
from torbel.engine.events import GUEST, TAGS, Occupant, Place
from torbel.engine.fields import AnyField, Field, Hold
from torbel.engine.memory import SUMMARY_LENGTH, TABLE, Memories, Summaries, summary_id
from torbel.engine.messages import Message, Note
from torbel.engine.numbers import exact
from torbel.engine.values import Decision, Phrase, Seat, decode, encode

P = ParamSpec("P")
T = TypeVar("T")
Audience = Seat | Iterable[Seat]

RESERVED_TABLES = (
    "decisions",
    "scores",
    "participants",
    "payments",
    "payment_ledger",
    "payment_transfers",
    "interventions",
    "flags",
    TABLE,
)
_TABLE_NAME = re.compile("[a-z][a-z0-9_]*")
RESERVED_COLUMNS = ("session", "treatment", "society", "part", "generation", "play", "round")


@dataclass(frozen=True)
class Question(Generic[T]):
    """A field, with what is shown beside it.

    `facts` repeats for bots and outside programs what `show` says in words. The seat gets both.
    """

    field: Field[T]
    show: Sequence[Message] = ()
    facts: Mapping[str, object] | None = None
    seconds: float | None = None
    min_seconds: float = 0
    aside: bool = False
    # A browser that has a widget of this name draws it in place of the plain form.
    widget: str = ""
    # Objects for bots, which must not change them, and never logged or shown: what the seat
    # knows, if that is too much for `facts`, and, for `oracles` alone, what it does not know.
    known: object = None
    hidden: object = None


Asking = Field[T] | Question[T]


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

    @cached_property
    def memories(self) -> Memories:
        return Memories(self.driver, self.habits)

    @property
    def has_people(self) -> bool:
        return any(seated.occupant.kind == "person" for seated in self.seated.values())


def _must_await(
    method: Callable[Concatenate["Table", P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Table", P], Coroutine[Any, Any, T]]:
    """A forgotten `await` would otherwise skip the ask without a word."""

    @wraps(method)
    def call(table: "Table", /, *args: P.args, **kwargs: P.kwargs) -> Coroutine[Any, Any, T]:
        made = method(table, *args, **kwargs)
        table.stage.driver.expect_await(made)
        return made

    return call


class Table:
    """One branch of play. It has its own random stream and ask ids, which its path decides, so
    the order in which other branches' answers arrive cannot change them."""

    def __init__(
        self, stage: Stage, path: str, seats: Iterable[Seat], place: Place, seconds: float | None
    ) -> None:
        self.seats = list(seats)
        self.place = place
        self.seconds = seconds
        self.stage = stage
        self._path = path
        self._forks = 0
        self._races = 0
        # The last field whose default was found valid.
        self._sound: Field[Any] | None = None
        self._asked: Counter[Seat] = Counter()
        self._open: dict[str, events.Asked] = {}
        # By ask, the summary that is being written beside it.
        self._beside: dict[str, str] = {}

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.stage.seed}/{self._path}")

    def rounds(self, count: int) -> Iterator[int]:
        for number in range(1, count + 1):
            self.place = replace(self.place, round=number, rounds=count)
            yield number

    def plays(self, count: int) -> Iterator[int]:
        for number in range(1, count + 1):
            self.place = replace(self.place, play=number, plays=count, round=0, rounds=0)
            yield number

    @_must_await
    async def ask(self, seat: Seat, name: str, question: Asking[T]) -> T:
        _, value = await self.next_answer([self.open(seat, name, question)])
        return cast(T, value)

    @_must_await
    async def ask_all(
        self,
        name: str,
        question: Asking[T] | Callable[[Seat], Asking[T]] | Mapping[Seat, Asking[T]],
        seats: Iterable[Seat] | None = None,
    ) -> dict[Seat, T]:
        """Sealed answers from all at once. A function, or a dict by seat, asks each its own."""
        if isinstance(question, Mapping):
            seats = list(question) if seats is None else seats
            question = question.__getitem__
        asks = [
            self.open(seat, name, question(seat) if callable(question) else question)
            for seat in (self.seats if seats is None else seats)
        ]
        return dict([await self.next_answer([ask]) for ask in asks])

    @_must_await
    async def ask_first(
        self, name: str, question: Asking[T], seats: Iterable[Seat] | None = None
    ) -> tuple[Seat, T] | None:
        """The first seat to answer, and its answer. None if nobody does."""
        race = self.new_race()
        waiting = {
            seat: self.open(seat, name, question, race)
            for seat in (self.seats if seats is None else seats)
        }
        while waiting:
            seat, value = await self.next_answer(list(waiting.values()))
            del waiting[seat]
            if not self.decision(seat, name).defaulted:
                self.withdraw(waiting.values())
                return seat, value
        return None

    @_must_await
    async def parallel(self, *branches: Callable[["Table"], Coroutine[Any, Any, T]]) -> list[T]:
        """Run functions side by side, each at a table of its own with the same seats."""
        return await self._branch([(self.seats, branch) for branch in branches])

    @_must_await
    async def in_groups(
        self, groups: Iterable[Sequence[Seat]], play: Callable[["Table"], Coroutine[Any, Any, T]]
    ) -> list[T]:
        """Run `play` for each group at its own table. No group waits for another."""
        return await self._branch([(group, play) for group in groups])

    @_must_await
    async def summarise(self, seats: Iterable[Seat], max_length: int = SUMMARY_LENGTH) -> None:
        """Each model among them rewrites its history as a summary, which its prompts then hold.

        With hidden seats, play goes on meanwhile, since a wait would give the agents away.
        """
        stage = self.stage
        seated = [stage.seated[Seat(self._number(seat))] for seat in dict.fromkeys(seats)]
        asks = [summary_id(self._next_id(Seat(each.seat))) for each in seated]
        for ask, each in zip(asks, seated, strict=True):
            if stage.memories.kept_by(each):
                self._open_summary(ask, each, max_length, wait=not stage.paced)
        for ask, each in zip(asks, seated, strict=True):
            if stage.memories.kept_by(each) and not stage.paced:
                await stage.memories.written(ask)

    def groups(self, size: int, shuffle: bool = False) -> list[list[Seat]]:
        if len(self.seats) % size:
            raise GameError(f"{len(self.seats)} players do not split into groups of {size}.")
        seats = self.random.sample(self.seats, len(self.seats)) if shuffle else self.seats
        return [sorted(seats[start : start + size]) for start in range(0, len(seats), size)]

    def others(self, seat: Seat) -> list[Seat]:
        return [other for other in self.seats if other != seat]

    def tell(self, audience: Audience, message: Message | str, pin: str = "") -> None:
        """With `pin`, it stays in view, and in every prompt, until another takes that pin."""
        seats = [audience] if isinstance(audience, int) else audience
        if isinstance(message, str):
            message = Note("{text}", text=message)
        if not isinstance(message, Message):
            raise GameError("Tell a message, such as Note(...) or Rows(...), or plain text.")
        numbers = sorted(map(self._number, seats))
        if self.stage.habits and not pin:
            self.stage.memories.piled_up.update(numbers)
        self._emit(events.Told(numbers, message.logged, self.place, pin))

    def pay(self, seat: Seat, points: Decimal | int) -> None:
        if not isinstance(points, Decimal | int):
            raise GameError(f"Points are whole numbers or Decimal, not {type(points).__name__}.")
        self.stage.points[seat] += points
        self._emit(events.Paid(self._number(seat), Decimal(exact(points)), self.place))

    def points(self, seat: Seat) -> Decimal:
        """What the seat has been paid in this generation."""
        return self.stage.points[seat]

    def rate(self, seat: Seat, reputation: Decimal) -> None:
        """The seat's standing in this generation, for selection by reputation. The last counts."""
        if not isinstance(reputation, Decimal | int):
            raise GameError(
                f"Rate with a whole number or Decimal, not {type(reputation).__name__}."
            )
        self.stage.reputations[Seat(self._number(seat))] = Decimal(reputation)

    def record(self, table: str, /, **row: object) -> None:
        """Add a row to an exported table. No player sees it."""
        if not _TABLE_NAME.fullmatch(table) or table in RESERVED_TABLES:
            taken = ", ".join(RESERVED_TABLES)
            raise GameError(f"Name a table with a-z, 0-9 and _, and not one of: {taken}.")
        if clash := row.keys() & RESERVED_COLUMNS:
            raise GameError(f"Every row already has a column {min(clash)!r}. Leave it out.")
        self._emit(events.Recorded(table, encode(row), self.place, self._path))

    def decision(self, seat: Seat, name: str) -> Decision:
        """The seat's latest ask of that name."""
        return self.stage.decisions[seat, name]

    def choices(self, name: str, answers: Mapping[Seat, object]) -> dict[Seat, object]:
        """The answers to the latest ask of that name, for telling: defaults are marked as such."""
        return {
            seat: Phrase("{value} (no choice made)", value=value)
            if self.decision(seat, name).defaulted
            else value
            for seat, value in answers.items()
        }

    def player(self, seat: Seat) -> int:
        return self.stage.seated[seat].player

    def occupant(self, seat: Seat) -> Occupant:
        return self.stage.seated[seat].occupant

    def replace(self, seat: Seat, occupant: Occupant | None = None) -> None:
        """Put a new player in the seat: someone else, or the same occupant under a new name."""
        occupant = occupant or self.occupant(seat)
        self.stage.memories.forget(seat)
        self.stage.players += 1
        tag = self.stage.tags.get(occupant.kind, "")
        self.stage.seated[seat] = events.Seated(int(seat), self.stage.players, occupant, tag)
        self._emit(self.stage.seated[seat])

    def guest(self, role: str, agent: str) -> Seat:
        """A seat for one of the study's agents that is asked things but is no player.

        It knows only what each ask shows it. There is one such seat, shared by all tables.
        """
        occupant = self.stage.agents[agent]
        seated = events.Seated(GUEST, 0, occupant, TAGS[occupant.kind], role)
        if self.stage.seated.get(Seat(GUEST)) != seated:
            self.stage.seated[Seat(GUEST)] = seated
            self._emit(seated)
        return Seat(GUEST)

    def shuffle_labels(self) -> None:
        """Give each seat fresh letters for the others at this table, so nobody can be tracked."""
        labels = {}
        for viewer in self.seats:
            others = self.random.sample(self.others(viewer), len(self.seats) - 1)
            named = {int(seat): _letters(index) for index, seat in enumerate(others)}
            labels[int(viewer)] = {int(viewer): "you", **named}
        self._emit(events.Relabelled(labels))

    def restore_labels(self) -> None:
        self._emit(events.Relabelled({int(viewer): {} for viewer in self.seats}))

    # The pieces that the ways of asking are made from.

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
            self._summarise_beside(ask)
        return ask.id

    async def idle(self, seat: Seat, name: str, seconds: float | None) -> None:
        """With hidden seats, keep an agent as long as a person would be kept by that aside."""
        if self.stage.paced and self.occupant(seat).kind != "person":
            await self.ask(seat, name, Question(Hold(""), seconds=seconds, aside=True))

    def new_race(self) -> str:
        self._races += 1
        return f"{self._path}/race.{self._races}"

    async def next_answer(self, asks: Sequence[str]) -> tuple[Seat, Any]:
        answer = await NextAnswer(asks)
        ask = self._open.pop(answer.ask)
        self.stage.driver.aids.pop(ask.id, None)
        if ask.id in self._beside:
            await self.stage.memories.written(self._beside.pop(ask.id))
        seat = Seat(ask.seat)
        self.stage.decisions[seat, ask.name] = Decision(ask.id, answer.defaulted, answer.oracle)
        return seat, decode(answer.applied, self.stage.driver.texts)

    def withdraw(self, asks: Iterable[str]) -> None:
        for ask in asks:
            del self._open[ask]
            self.stage.driver.aids.pop(ask, None)
            self._emit(events.Withdrawn(ask))
            if ask in self._beside:
                self.stage.driver.detach(self.stage.memories.written(self._beside.pop(ask)))

    def _summarise_beside(self, ask: events.Asked) -> None:
        """Among agents, play waits for a summary, so that later prompts do not depend on timing.
        People and races never wait."""
        seated = self.stage.seated[Seat(ask.seat)]
        if habit := self.stage.memories.due(seated):
            id, wait = summary_id(ask.id), not (ask.race or self.stage.has_people)
            self._open_summary(id, seated, habit.max_length, wait)
            if wait:
                self._beside[ask.id] = id

    def _open_summary(self, id: str, seated: events.Seated, max_length: int, wait: bool) -> None:
        memories = self.stage.memories
        memories.open(id, seated, max_length, self.place, _float(self.seconds) if wait else None)
        if not wait:
            self.stage.driver.detach(memories.written(id))

    def _next_id(self, seat: Seat) -> str:
        self._asked[seat] += 1
        return f"{self._path}/{seat}.{self._asked[seat]}"

    async def _branch(
        self, branches: Sequence[tuple[Sequence[Seat], Callable[["Table"], Coroutine[Any, Any, T]]]]
    ) -> list[T]:
        self._forks += 1
        running = [
            play(
                Table(
                    self.stage, f"{self._path}.{self._forks}.{n}", seats, self.place, self.seconds
                )
            )
            for n, (seats, play) in enumerate(branches, 1)
        ]
        return await AllOf(running) if running else []

    def _number(self, seat: Seat) -> int:
        if seat not in self.stage.seated:
            raise GameError(f"{seat!r} is not a seat. Take seats from table.seats.")
        return int(seat)

    def _emit(self, event: events.Output) -> None:
        self.stage.driver.emit(event)


def _float(seconds: float | None) -> float | None:
    return None if seconds is None else float(seconds)


def _letters(index: int) -> str:
    rest, letter = divmod(index, 26)
    return (_letters(rest - 1) if rest else "") + chr(ord("A") + letter)
