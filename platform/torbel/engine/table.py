"""The table is all that a game can do: ask, tell, pay, record, and split into branches."""

import re
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar, cast, get_args

from msgspec.structs import replace

from torbel.engine import events
from torbel.engine.branch import Branch
from torbel.engine.errors import GameError
from torbel.engine.events import TAGS, Occupant, PlayWord
from torbel.engine.fields import Hold
from torbel.engine.memory import SUMMARY_LENGTH, TABLE
from torbel.engine.messages import Message, Note
from torbel.engine.numbers import exact
from torbel.engine.question import Asking, Question
from torbel.engine.values import Decision, Phrase, Seat, encode

P = ParamSpec("P")
T = TypeVar("T")
Audience = Seat | Iterable[Seat]

_RESERVED_TABLES = (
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
_RESERVED_COLUMNS = ("session", "treatment", "society", "part", "generation", "play", "round")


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


class Table(Branch):
    def rounds(
        self,
        count: int | None = None,
        *,
        announce: bool = True,
        continue_with: Decimal | float | None = None,
    ) -> Iterator[int]:
        """That many, or after each round another with a chance, which is never announced."""
        if (count is None) == (continue_with is None):
            raise GameError("Give either a number of rounds or continue_with.")
        if count is None:
            if not (isinstance(continue_with, Decimal | float | int) and 0 <= continue_with < 1):
                raise GameError(f"continue_with is a chance below 1, not {continue_with!r}.")
            count, announce = 1, False
            while self.random.random() < continue_with:
                count += 1
        for number in range(1, count + 1):
            self.place = replace(self.place, round=number)
            self._set_total("rounds", count, announce)
            yield number

    def plays(self, count: int, word: PlayWord = "play", *, announce: bool = True) -> Iterator[int]:
        if word not in get_args(PlayWord):
            raise GameError(f'A play is called "play" or "trial", not {word!r}.')
        self.place = replace(self.place, play_word=word)
        for number in range(1, count + 1):
            self.place = replace(self.place, play=number, round=0)
            self._set_total("plays", count, announce)
            self._set_total("rounds", 0, announce=True)
            yield number

    def _set_total(self, name: str, total: int, announce: bool) -> None:
        self.place = replace(self.place, **{name: total if announce else 0})
        others = {key: each for key, each in self._unannounced.items() if key != name}
        self._unannounced = others if announce else others | {name: total}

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

    async def idle(self, seat: Seat, name: str, seconds: float | None) -> None:
        """With hidden seats, keep an agent as long as a person would be kept by that aside."""
        if self.stage.paced and self.occupant(seat).kind != "person":
            await self.ask(seat, name, Question(Hold(""), seconds=seconds, aside=True))

    @_must_await
    async def parallel(self, *branches: Callable[["Table"], Coroutine[Any, Any, T]]) -> list[T]:
        """Run functions side by side, each at a table of its own with the same seats."""
        return await self._split([(self.seats, branch) for branch in branches])

    @_must_await
    async def in_groups(
        self, groups: Iterable[Sequence[Seat]], play: Callable[["Table"], Coroutine[Any, Any, T]]
    ) -> list[T]:
        """Run `play` for each group at its own table. No group waits for another."""
        return await self._split([(group, play) for group in groups])

    @_must_await
    async def summarise(self, seats: Iterable[Seat], max_length: int = SUMMARY_LENGTH) -> None:
        """Each model among them rewrites its history as a summary, which its prompts then hold.

        With hidden seats, play goes on meanwhile, since a wait would give the agents away.
        """
        numbers = [Seat(self._number(seat)) for seat in dict.fromkeys(seats)]
        writers = {self._next_id(seat): self.stage.seated[seat] for seat in numbers}
        await self.stage.memories.summarise(
            writers, max_length, self.place, self.seconds, wait=not self.stage.paced
        )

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
        if not Decimal(points).is_finite():
            raise GameError(f"Nobody can be paid {points} points.")
        self.stage.points[seat] += points
        number, points = self._number(seat), Decimal(exact(points))
        self._emit(events.Paid(number, points, self.place, unannounced=self._unannounced))

    def absent(self, seat: Seat) -> bool:
        """Whether its person is away, with nobody playing for them."""
        return self.stage.driver.away.get(seat, seat) is None

    def excuse(self, seat: Seat, usual: Decimal | int = 0) -> None:
        """In place of `pay`, for a round that they could not play through no fault of theirs. A
        person's bonus then treats it like the rest of a game that ends early, and goes by the
        `usual` points of such a round if there is nothing else to go by."""
        number, none = self._number(seat), Decimal(0)
        self._emit(events.Paid(number, none, self.place, True, Decimal(usual), self._unannounced))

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
        if not _TABLE_NAME.fullmatch(table) or table in _RESERVED_TABLES:
            taken = ", ".join(_RESERVED_TABLES)
            raise GameError(f"Name a table with a-z, 0-9 and _, and not one of: {taken}.")
        if clash := row.keys() & _RESERVED_COLUMNS:
            raise GameError(f"Every row already has a column {min(clash)!r}. Leave it out.")
        self._emit(events.Recorded(table, encode(row), self.place, self._path))

    def decision(self, seat: Seat, name: str) -> Decision:
        """The seat's latest ask of that name."""
        return self.stage.decisions[seat, name]

    def choices(self, name: str, answers: Mapping[Seat, object]) -> dict[Seat, object]:
        """The answers to the latest ask of that name, for telling: a `Choice` goes by its label,
        and defaults are marked as such."""

        def told(decision: Decision, value: object) -> object:
            if decision.labels and isinstance(value, str):
                value = decision.labels.get(value, value)
            return Phrase("{value} (no choice made)", value=value) if decision.defaulted else value

        return {seat: told(self.decision(seat, name), value) for seat, value in answers.items()}

    def player(self, seat: Seat) -> int:
        return self.stage.seated[seat].player

    def occupant(self, seat: Seat) -> Occupant:
        return self.stage.seated[seat].occupant

    def replace(self, seat: Seat, occupant: Occupant | None = None) -> None:
        """Put a new player in the seat: someone else, or the same occupant under a new name."""
        occupant = occupant or self.occupant(seat)
        if seat in self.stage.seated and occupant != self.occupant(seat):
            self.stage.driver.away.pop(seat, None)
        self.stage.memories.forget(seat)
        self.stage.players += 1
        tag = self.stage.tags.get(occupant.kind, "")
        self.stage.seated[seat] = events.Seated(int(seat), self.stage.players, occupant, tag)
        self._emit(self.stage.seated[seat])

    def guest(self, role: str, agent: str) -> Seat:
        """A new seat for one of the study's agents, which is asked things but is no player.

        It knows only what it is told and asked in that seat.
        """
        if not role:
            raise GameError('Give the guest a role, such as "mediator".')
        occupant, seated = self.stage.agents[agent], self.stage.seated
        # The first has seat 0, and the others follow the players.
        seat = Seat(len(seated) if 0 in seated else 0)
        seated[seat] = events.Seated(int(seat), 0, occupant, TAGS[occupant.kind], role)
        self._emit(seated[seat])
        return seat

    def shuffle_labels(self) -> None:
        """Give each seat fresh letters for the others at this table, so nobody can be tracked."""
        labels = {}
        for viewer in self.seats:
            others = self.random.sample(self.others(viewer), len(self.seats) - 1)
            named = {int(seat): _letters(index) for index, seat in enumerate(others)}
            labels[int(viewer)] = {int(viewer): "you", **named}
        self._emit(events.Relabelled(labels))

    def restore_labels(self, letters: Mapping[int, str] | None = None) -> None:
        """Go back to the players' numbers, or to letters that were in use before."""
        self._emit(events.Relabelled({int(viewer): dict(letters or {}) for viewer in self.seats}))


def _letters(index: int) -> str:
    rest, letter = divmod(index, 26)
    return (_letters(rest - 1) if rest else "") + chr(ord("A") + letter)
