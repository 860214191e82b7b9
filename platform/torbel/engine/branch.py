"""How a branch of play asks, waits, tells and records. A game's table is built on this."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Coroutine, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from random import Random
from typing import Any, Self, TypeVar, cast

import msgspec

from torbel.engine import events, memory, variables
from torbel.engine.acquaintances import Acquaintances
from torbel.engine.assistance import Assistance
from torbel.engine.driver import Aids, AllOf, Driver, NextAnswer
from torbel.engine.errors import GameError
from torbel.engine.events import TAGS, Occupant, Place
from torbel.engine.fields import AnyField, Choice, Field, Hold
from torbel.engine.matching import PerfectStrangers
from torbel.engine.memory import Memories, Summaries
from torbel.engine.messages import Message, Note, files_of
from torbel.engine.question import Asking, Question, as_question
from torbel.engine.values import Decision, Seat, decode, encode
from torbel.engine.variables import Variables

T = TypeVar("T")
Audience = Seat | Iterable[Seat]

_RESERVED_TABLES = (
    "decisions",
    "decision_items",
    "questionnaire",
    "scores",
    "participants",
    "payments",
    "payment_ledger",
    "payment_transfers",
    "interventions",
    "flags",
    memory.TABLE,
)
_TABLE_NAME = re.compile("[a-z][a-z0-9_]*")
_RESERVED_COLUMNS = ("session", "treatment", "society", "part", "generation", "play", "round")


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
    # By agent, the ids of the personas that its next players get.
    personas: Mapping[str, Iterator[str]] = field(default_factory=dict)
    # Whether agents must seem to take as long as people over what only people are asked.
    paced: bool = False
    # Kept only where people will guess who was a program.
    acquaintances: Acquaintances | None = None
    # Whether time passes only as the game counts it, since nobody is there to wait.
    simulated: bool = False
    # The seconds between actions in continuous play, for the agents that have their own.
    paces: Mapping[str, float] = field(default_factory=dict)
    assistance: Sequence[Assistance] = ()
    # The assistants that it has given, by player and by its place in that list.
    assistants: dict[tuple[int, int], Seat] = field(default_factory=dict)
    # The files and widgets that the present game may show. None if it is trusted to have them.
    showable: Container[str] | None = None
    # By name and by number in the study file, the place in play of each part that has begun.
    parts: dict[str | int, int] = field(default_factory=dict)
    strangers: PerfectStrangers = field(default_factory=PerfectStrangers)
    _variables: dict[object, Variables] = field(default_factory=lambda: defaultdict(Variables))

    @cached_property
    def memories(self) -> Memories:
        return Memories(self.driver, self.habits)

    @property
    def has_people(self) -> bool:
        return any(seated.occupant.kind == "person" for seated in self.seated.values())

    def variables(self, seat: Seat) -> Variables:
        return self._variables[variables.owner(self.seated[seat])]

    def is_live(self, seat: Seat) -> bool:
        """Whether a person is at that seat's page, with nobody playing for them."""
        person = self.seated[seat].occupant.kind == "person"
        return person and not (self.simulated or self.driver.away.get(seat))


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
        # Seconds into the round, as of the latest answer or wait.
        self.elapsed = 0.0
        self._path = path
        # The numbers of rounds and plays that `place` leaves out.
        self._unannounced: dict[str, int] = {}
        self._splits = 0
        self._races = 0
        # The last field whose default was found valid.
        self._sound: Field[Any] | None = None
        self._asked: Counter[object] = Counter()
        self._open: dict[str, events.Asked] = {}

    @cached_property
    def random(self) -> Random:
        return Random(f"{self.stage.seed}/{self._path}")

    def open(
        self, seat: Seat, name: str, asking: Asking[Any], race: str = "", continuous: bool = False
    ) -> str:
        question = as_question(asking)
        if race and (question.adviser != () or question.delegate is not None):
            raise GameError("Only ask and ask_all take a question with an adviser or a delegate.")
        if question.field is not self._sound and not continuous:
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
            elapsed=self.elapsed or 0,
            continuous=continuous,
        )
        self._open[ask.id] = ask
        if question.known is not None or question.hidden is not None or question.check:
            self.stage.driver.aids[ask.id] = Aids(question.known, question.hidden, question.check)
        self._emit(ask)
        if self.stage.habits and not ask.aside:
            seated = self.stage.seated[seat]
            self.stage.memories.open_beside(ask, seated, self.seconds, self.stage.has_people)
        return ask.id

    def new_race(self) -> str:
        self._races += 1
        return f"{self._path}/race.{self._races}"

    async def next_answer(self, asks: Sequence[str]) -> tuple[Seat, Any]:
        ask, value = await self.first_of(asks)
        return Seat(ask.seat), value

    async def first_of(self, asks: Sequence[str]) -> tuple[events.Asked, Any]:
        answer = await NextAnswer(asks)
        ask = self._open.pop(answer.ask)
        self.stage.driver.aids.pop(ask.id, None)
        if self.stage.habits:
            await self.stage.memories.wait_beside(ask.id)
        if answer.elapsed is not None:
            self.elapsed = max(self.elapsed, answer.elapsed, round(ask.elapsed + answer.hold, 3))
        kept = tuple(answer.chosen or ()) if answer.defaulted else ()
        labels = cast(Any, ask.field.options) if isinstance(ask.field, Choice) else None
        self.stage.decisions[Seat(ask.seat), ask.name] = Decision(
            ask.id, answer.defaulted, answer.oracle, kept, labels, answer.reaction, answer.elapsed
        )
        return ask, decode(answer.applied, self.stage.driver.texts)

    def withdraw(self, asks: Iterable[str]) -> None:
        for ask in asks:
            self._open.pop(ask, None)
            self.stage.driver.aids.pop(ask, None)
            self._emit(events.Withdrawn(ask))
            self.stage.driver.detach(self.stage.memories.wait_beside(ask))

    async def idle(self, seat: Seat, name: str, seconds: float | None) -> None:
        """With hidden seats, keep an agent as long as a person would be kept by that aside."""
        if self.stage.paced and self.occupant(seat).kind != "person":
            wait = Question(Hold(""), seconds=seconds, aside=True)
            await self.first_of([self.open(seat, name, wait)])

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

    def record(self, table: str, /, **row: object) -> None:
        """Add a row to an exported table. No player sees it."""
        if not _TABLE_NAME.fullmatch(table) or table in _RESERVED_TABLES:
            taken = ", ".join(_RESERVED_TABLES)
            raise GameError(f"Name a table with a-z, 0-9 and _, and not one of: {taken}.")
        if clash := row.keys() & _RESERVED_COLUMNS:
            raise GameError(f"Every row already has a column {min(clash)!r}. Leave it out.")
        self._emit(events.Recorded(table, encode(row), self.place, self._path))

    def decision(self, seat: Seat, name: str) -> Decision:
        """The seat's latest ask of that name."""
        return self.stage.decisions[seat, name]

    def player(self, seat: Seat) -> int:
        return self.stage.seated[seat].player

    def occupant(self, seat: Seat) -> Occupant:
        return self.stage.seated[seat].occupant

    def seat_guest(self, role: str, agent: str, **as_assistant: Any) -> Seat:
        try:
            occupant, seated = self.stage.agents[agent], self.stage.seated
        except KeyError:
            raise GameError(
                f"The study has no agent {agent!r} for this game. It needs [agents.{agent}], and "
                "that name written out in the game's code or settings."
            ) from None
        if agent in self.stage.personas:
            raise GameError(f"Only players get personas, so {agent!r} cannot be the {role}.")
        # The first has seat 0, and the others follow the players.
        seat = Seat(len(seated) if 0 in seated else 0)
        tag = TAGS[occupant.kind]
        seated[seat] = events.Seated(int(seat), 0, occupant, tag, role, **as_assistant)
        self._emit(seated[seat])
        return seat

    def _next_id(self, seat: Seat) -> str:
        # Which seat a guest got depends on the pace of other branches, so its ids do not say.
        seated = self.stage.seated[Seat(self._number(seat))]
        owner = f"{seated.serves[0]}a" if seated.serves else 0 if seated.role else seat
        self._asked[owner] += 1
        return f"{self._path}/{owner}.{self._asked[owner]}"

    async def _split(
        self, branches: Sequence[tuple[Sequence[Seat], Callable[[Self], Coroutine[Any, Any, T]]]]
    ) -> list[T]:
        self._splits += 1
        path = f"{self._path}.{self._splits}"
        running, tables = [], []
        for number, (seats, play) in enumerate(branches, 1):
            branch = type(self)(self.stage, f"{path}.{number}", seats, self.place, self.seconds)
            branch._unannounced, branch.elapsed = self._unannounced, self.elapsed
            running.append(play(branch))
            tables.append(branch)
        results = await AllOf(running) if running else []
        self.elapsed = max(each.elapsed for each in (self, *tables) if each.place == self.place)
        return results

    def _number(self, seat: Seat) -> int:
        if seat not in self.stage.seated:
            raise GameError(f"{seat!r} is not a seat. Take seats from table.seats.")
        return int(seat)

    def _emit(self, event: events.Output) -> None:
        self.stage.driver.emit(event)
        if self.stage.showable is not None and isinstance(event, events.Asked | events.Told):
            _check_showable(event, self.stage.showable)
        if self.stage.acquaintances:
            self.stage.acquaintances.follow(event)


def _check_showable(event: events.Asked | events.Told, showable: Container[str]) -> None:
    widget = [event.widget] if isinstance(event, events.Asked) and event.widget else []
    logged = events.dump(event)
    # Walking every message would take a fifth of a game's time, and few name a file.
    names_file = '"file":' in logged or '"markdown":' in logged
    for name in (*files_of(msgspec.json.decode(logged) if names_file else None), *widget):
        if name not in showable:
            raise GameError(
                f"There is no file or widget {name!r}. A file lies beside the game, and its name "
                "is written in the game's code or settings."
            )


def _float(seconds: float | None) -> float | None:
    return None if seconds is None else float(seconds)
