"""The table is all that a game can do. It tells and records as any branch does."""

from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from functools import wraps
from typing import Any, Concatenate, Literal, ParamSpec, TypeVar, cast, get_args

from msgspec.structs import replace

from torbel.engine import assistants, events, real_time
from torbel.engine.branch import Audience, Branch
from torbel.engine.driver import AllOf
from torbel.engine.errors import GameError
from torbel.engine.events import Occupant, PlayWord
from torbel.engine.memory import SUMMARY_LENGTH
from torbel.engine.numbers import exact
from torbel.engine.question import Asking, Question, as_question
from torbel.engine.real_time import QUICKEST_PACE, ContinuousAsk
from torbel.engine.values import Decision, Phrase, Seat

P = ParamSpec("P")
T = TypeVar("T")
Matching = Literal["strangers", "perfect_strangers"]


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
            self.place, self.elapsed = replace(self.place, round=number), 0.0
            self._set_total("rounds", count, announce)
            yield number

    def plays(self, count: int, word: PlayWord = "play", *, announce: bool = True) -> Iterator[int]:
        if word not in get_args(PlayWord):
            raise GameError(f'A play is called "play" or "trial", not {word!r}.')
        self.place = replace(self.place, play_word=word)
        for number in range(1, count + 1):
            self.place, self.elapsed = replace(self.place, play=number, round=0), 0.0
            self._set_total("plays", count, announce)
            self._set_total("rounds", 0, announce=True)
            yield number

    def _set_total(self, name: str, total: int, announce: bool) -> None:
        self.place = replace(self.place, **{name: total if announce else 0})
        others = {key: each for key, each in self._unannounced.items() if key != name}
        self._unannounced = others if announce else others | {name: total}

    @_must_await
    async def ask(self, seat: Seat, name: str, question: Asking[T]) -> T:
        return cast(T, (await self._ask_each(name, [(seat, question)]))[0])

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
        seats = [Seat(self._number(seat)) for seat in (self.seats if seats is None else seats)]
        asks = ((seat, question(seat) if callable(question) else question) for seat in seats)
        return dict(zip(seats, await self._ask_each(name, asks), strict=True))

    async def _ask_each(self, name: str, asks: Iterable[tuple[Seat, Asking[T]]]) -> list[Any]:
        # An ask's id, or else the play of a decision with assistants.
        answering: list[Any] = []
        for seat, asking in asks:
            question = as_question(asking)
            if self.stage.assistance:
                question = assistants.with_treatments_assistants(self, seat, name, question)
            alone = question.adviser == () and question.delegate is None
            answering.append((self.open if alone else self._assisted)(seat, name, question))
        if all(isinstance(each, str) for each in answering):
            return [(await self.first_of([ask]))[1] for ask in answering]
        return await AllOf([self._value(e) if isinstance(e, str) else e for e in answering])

    async def _assisted(self, seat: Seat, name: str, question: Question[Any]) -> Any:
        return await assistants.decide(self, seat, name, question)

    async def _value(self, ask: str) -> Any:
        return (await self.first_of([ask]))[1]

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

    def keep_asking(
        self,
        name: str,
        question: Asking[T] | Callable[[Seat], Asking[T]],
        seconds: float,
        *,
        pace: float = 5,
        seats: Iterable[Seat] | None = None,
        active: Callable[[Seat], object] = lambda seat: True,
    ) -> ContinuousAsk[T]:
        """For `async for`: each seat and answer as it comes, until the time is up or no seat is
        `active`. Agents act about every `pace` seconds."""
        if not (0 < seconds < float("inf") and pace >= QUICKEST_PACE):
            raise GameError(f"Give seconds above 0, and a pace of at least {QUICKEST_PACE}.")
        of_seat = question if callable(question) else lambda seat: question
        seats = self.seats if seats is None else seats
        return ContinuousAsk(self, name, of_seat, seats, seconds, pace, active)

    @_must_await
    async def wait(self, seconds: float) -> None:
        await real_time.wait(self, seconds)

    def assistant(
        self,
        seats: Audience,
        agent: str,
        *,
        purpose: str = "",
        name: str = "assistant",
        sees_history: bool = False,
    ) -> Seat:
        """A new seat for an agent that serves one player, or several who share it. It knows what
        it is told and asked, and with `sees_history` also all that its one player is."""
        serves = list(map(self._number, [seats] if isinstance(seats, int) else seats))
        if not (serves and name) or (sees_history and len(serves) > 1):
            raise GameError("An assistant needs a name and a seat, and only one with sees_history.")
        told = {"purpose": purpose, "sees_history": sees_history}
        return self.seat_guest(name, agent, serves=serves, **told)

    @_must_await
    async def consult(
        self, seat: Seat, assistant: Seat, turns: int = 3, seconds: float | None = None
    ) -> list[tuple[Seat, str]]:
        """They talk, within one ask's time, and the player starts. Returns what was said."""
        return await assistants.consult(self, seat, assistant, turns, seconds)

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

    def groups(
        self, size: int, shuffle: bool = False, *, matching: Matching | None = None
    ) -> list[list[Seat]]:
        """Consecutive seats. Strangers are drawn anew, and perfect strangers never meet twice."""
        if len(self.seats) % size:
            raise GameError(f"{len(self.seats)} players do not split into groups of {size}.")
        if matching not in (None, *get_args(Matching)):
            raise GameError(f'matching is "strangers" or "perfect_strangers", not {matching!r}.')
        if matching == "perfect_strangers":
            seat_of = {self.player(seat): seat for seat in self.seats}
            drawn = self.stage.strangers.draw(list(seat_of), size, self.random)
            return [sorted(seat_of[player] for player in group) for group in drawn]
        seats = self.seats
        if shuffle or matching:
            seats = self.random.sample(seats, len(seats))
        return [sorted(seats[start : start + size]) for start in range(0, len(seats), size)]

    def others(self, seat: Seat) -> list[Seat]:
        return [other for other in self.seats if other != seat]

    def vars(self, seat: Seat) -> dict[str, Any]:
        """That player's own, through all parts."""
        return self.stage.variables(Seat(self._number(seat))).values

    def pay(self, seat: Seat, points: Decimal | int) -> None:
        if not isinstance(points, Decimal | int):
            raise GameError(f"Points are whole numbers or Decimal, not {type(points).__name__}.")
        if not Decimal(points).is_finite():
            raise GameError(f"Nobody can be paid {points} points.")
        number = self._number(seat)
        self.stage.points[seat] += points
        points = Decimal(exact(points))
        self.stage.variables(seat).points[self.place.part] += points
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

    def points(self, seat: Seat, part: str | int | None = None) -> Decimal:
        """What the seat has been paid in this generation, or its player in a part so far."""
        if part is None:
            return self.stage.points[seat]
        if part not in self.stage.parts:
            begun = ", ".join(map(repr, self.stage.parts))
            raise GameError(f"No part {part!r} has begun. Name one of: {begun}.")
        return self.stage.variables(seat).points[self.stage.parts[part]]

    def rate(self, seat: Seat, reputation: Decimal) -> None:
        """The seat's standing in this generation, for selection by reputation. The last counts."""
        if not isinstance(reputation, Decimal | int):
            raise GameError(
                f"Rate with a whole number or Decimal, not {type(reputation).__name__}."
            )
        self.stage.reputations[Seat(self._number(seat))] = Decimal(reputation)

    def choices(self, name: str, answers: Mapping[Seat, object]) -> dict[Seat, object]:
        """The answers to the latest ask of that name, for telling: a `Choice` goes by its label,
        and defaults are marked as such."""

        def told(decision: Decision, value: object) -> object:
            if decision.labels and isinstance(value, str):
                value = decision.labels.get(value, value)
            return Phrase("{value} (no choice made)", value=value) if decision.defaulted else value

        return {seat: told(self.decision(seat, name), value) for seat, value in answers.items()}

    def replace(self, seat: Seat, occupant: Occupant | None = None) -> None:
        """Put a new player in the seat: someone else, or the same occupant under a new name."""
        occupant = occupant or self.occupant(seat)
        if seat in self.stage.seated and occupant != self.occupant(seat):
            self.stage.driver.away.pop(seat, None)
        self.stage.memories.forget(seat)
        self.stage.players += 1
        tag = self.stage.tags.get(occupant.kind, "")
        persona = next(self.stage.personas.get(occupant.agent, iter(())), "")
        self.stage.seated[seat] = events.Seated(
            int(seat), self.stage.players, occupant, tag, persona=persona
        )
        self._emit(self.stage.seated[seat])

    def guest(self, role: str, agent: str) -> Seat:
        """A new seat for one of the study's agents, which is asked things but is no player.

        It knows only what it is told and asked in that seat.
        """
        if not role:
            raise GameError('Give the guest a role, such as "mediator".')
        return self.seat_guest(role, agent)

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
