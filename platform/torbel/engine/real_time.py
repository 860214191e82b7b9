"""Waits, and asks that stay open. With nobody present, their time is counted and not waited out."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from math import ceil
from random import Random
from typing import Generic, TypeVar

from torbel.engine.branch import Branch
from torbel.engine.errors import GameError
from torbel.engine.fields import Hold
from torbel.engine.messages import Note
from torbel.engine.question import Asking, Question, as_question
from torbel.engine.values import Seat

T = TypeVar("T")

# Any less, and agents would fill the log.
QUICKEST_PACE = 0.1
_A_MOMENT = 0.001


async def wait(table: Branch, seconds: float) -> None:
    if not seconds >= 0:
        raise GameError(f"Nobody can wait for {seconds} seconds.")
    if table.stage.simulated:
        table.elapsed = round(table.elapsed + float(seconds), 3)
    elif seconds:
        await table.first_of([_timer(table, "wait", seconds)])


def _timer(
    table: Branch, name: str, seconds: float, race: str = "", paces: Seat | None = None
) -> str:
    """It is an ask that nobody sees."""
    hold = Hold("", "pace" if paces else "own" if len(table.seats) == 1 else "shared")
    timer = Question(hold, seconds=seconds, aside=True)
    return table.open(paces or table.seats[0], name, timer, race, continuous=paces is not None)


class ContinuousAsk(Generic[T]):
    """A person is asked again at once. An agent is asked when its next action is due, so that it
    sees things as they then stand."""

    def __init__(
        self,
        table: Branch,
        name: str,
        question: Callable[[Seat], Asking[T]],
        seats: Iterable[Seat],
        seconds: float,
        pace: float,
        active: Callable[[Seat], object],
    ) -> None:
        self._table, self._name, self._question, self._active = table, name, question, active
        self._seats, self._seconds, self._pace = list(seats), float(seconds), float(pace)
        self._race = table.new_race()
        self._closes = round(table.elapsed + self._seconds, 3)
        self._random = {s: Random(f"{table.stage.seed}/{self._race}/{s}") for s in self._seats}
        # When each agent acts next, or last did, in seconds into the round.
        self._due = dict.fromkeys(self._seats, table.elapsed)
        # Each seat's ask, or the timer before an agent's. With a simulated clock, that has no id.
        self._open: dict[Seat, str] = {}
        self._closing = "" if table.stage.simulated else _timer(table, "close", seconds, self._race)

    def __aiter__(self) -> "_Loop[T]":
        return _Loop(self)

    async def next(self) -> tuple[Seat, T]:
        table = self._table
        while self._invite() and (not table.stage.simulated or self._skip_ahead()):
            ask, value = await table.first_of(self._waiting())
            if ask.id == self._closing:
                self._closing = ""
                break
            del self._open[seat := Seat(ask.seat)]
            if ask.timer:
                # It brings the time left, which a researcher may have changed.
                self._closes = self._closes if value is None else table.elapsed + float(value)
                self._ask(seat)
            elif value is not None:
                return seat, value
        self.close()
        raise StopAsyncIteration

    def close(self) -> None:
        self._table.withdraw(self._waiting())
        self._open, self._seats, self._closing = {}, [], ""

    def _waiting(self) -> list[str]:
        return [ask for ask in (*self._open.values(), self._closing) if ask]

    def _invite(self) -> bool:
        """Returns whether anyone is still in."""
        for seat in self._seats:
            if not self._active(seat):
                self._table.withdraw(filter(None, [self._open.pop(seat, "")]))
            elif seat not in self._open:
                (self._ask if self._table.stage.is_live(seat) else self._schedule)(seat)
        return bool(self._open)

    def _schedule(self, seat: Seat) -> None:
        """From its last action, so that a model's time to reply does not slow its pace."""
        table, now = self._table, self._table.elapsed
        agent = table.stage.driver.away.get(seat) or table.occupant(seat)
        gap = table.stage.paces.get(agent.agent, self._pace) * self._random[seat].uniform(0.5, 1.5)
        self._due[seat] = round(max(min(self._due[seat], now) + gap, now + _A_MOMENT), 3)
        left = round(self._due[seat] - now, 3)
        self._open[seat] = self._closing and _timer(table, "pace", left, self._race, seat)

    def _skip_ahead(self) -> bool:
        """To the next action. Returns whether it comes before the close."""
        table, seat = self._table, min(self._open, key=self._due.__getitem__)
        table.elapsed = max(table.elapsed, min(self._due[seat], self._closes))
        if in_time := table.elapsed < self._closes:
            self._ask(seat)
        return in_time

    def _ask(self, seat: Seat) -> None:
        table, question = self._table, as_question(self._question(seat))
        if not table.stage.is_live(seat):  # A page has a clock.
            left = max(0, ceil(self._closes - table.elapsed))
            question = replace(
                question,
                show=[*question.show, Note("Seconds left: {left}.", left=left)],
                facts={**(question.facts or {}), "seconds_left": left},
            )
        timed = replace(question, seconds=self._seconds) if self._closing else question
        self._open[seat] = table.open(seat, self._name, timed, self._race, continuous=True)


@dataclass
class _Loop(Generic[T]):
    """Only its `async for` refers to it, so it is deleted at once by a `break`. Python tells an
    iterator of that in no other way, and answers must not go on being taken."""

    ask: ContinuousAsk[T]

    def __anext__(self) -> Awaitable[tuple[Seat, T]]:
        return self.ask.next()

    def __del__(self) -> None:
        self.ask.close()
