"""Steps a game's coroutine with `send()`. There is no event loop, so play is repeatable."""

import inspect
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from types import FrameType
from typing import Any, NamedTuple

import msgspec

from torbel.engine import events
from torbel.engine.errors import (
    FOREIGN_AWAIT,
    MISTAKES,
    GameError,
    Line,
    authors_line,
    calling_line,
)
from torbel.engine.events import Answered, Ended, Event, Input, Output, Stopped
from torbel.engine.time_limit import limited
from torbel.engine.values import Texts

Running = Coroutine[Any, Any, Any]

# A game that tells or pays in an endless loop would fill the memory before its time is up.
_MOST_AT_ONCE = 100_000


class Aids(NamedTuple):
    """The game's own objects that go with an ask: two for its bots, and its check of an answer."""

    known: object = None
    hidden: object = None
    check: Callable[[Any], object] | None = None


@dataclass
class NextAnswer:
    """Awaited, gives the first answer to any of these asks."""

    asks: Sequence[str]

    def __await__(self) -> Generator["NextAnswer", Answered, Answered]:
        return (yield self)


@dataclass
class AllOf:
    """Awaited, runs the branches side by side and gives their results in order."""

    branches: Sequence[Running]

    def __await__(self) -> Generator["AllOf", list[Any], list[Any]]:
        return (yield self)


@dataclass
class _Task:
    branch: Running
    finish: Callable[[Any], None]
    awaits: Sequence[str] = field(default_factory=list)
    detached: bool = False


class Driver:
    """A running game, kept in step with its log.

    Each input that it follows makes the game emit outputs. They wait in `unlogged` until the log
    shows the same ones, which is how both live play and replay are checked.
    """

    def __init__(self, script: Callable[["Driver"], Running], texts: Texts) -> None:
        self.texts = texts
        self.error: GameError | None = None
        # The seats whose person is away, each with the agent that plays for them, if one does.
        self.away: dict[int, events.Occupant | None] = {}
        # By open ask. They are in no log: a replay makes them again.
        self.aids: dict[str, Aids] = {}
        self._unlogged: deque[tuple[Output, Line | None]] = deque()
        self._waiting: dict[str, _Task] = {}
        self._early: dict[str, Answered] = {}
        self._held: dict[str, Answered] = {}
        self._stopped = False
        self._made: list[tuple[Running, Line | None]] = []
        root = _Task(script(self), lambda outcome: self.emit(Ended(outcome or "completed")))
        self._guarded(root, None)

    @property
    def unlogged(self) -> list[Output]:
        return [event for event, _ in self._unlogged] if self.owes_events else []

    @property
    def owes_events(self) -> bool:
        return bool(self._unlogged) and not (self.error or self._stopped)

    def emit(self, event: Output) -> None:
        if len(self._unlogged) > _MOST_AT_ONCE:
            raise GameError(f"The game made {_MOST_AT_ONCE:,} events without asking anyone.")
        try:
            events.check(event)
        except (msgspec.ValidationError, TypeError) as error:
            # Stored, it would leave the whole log unreadable.
            raise GameError(f"An argument here has the wrong type. {error}") from None
        self._unlogged.append((event, calling_line()))

    def expect_await(self, call: Running) -> None:
        self._made.append((call, calling_line()))

    def detach(self, branch: Running) -> None:
        """Run a branch that the game does not wait for."""
        self._step(_Task(branch, lambda _: None, detached=True), None)

    def cancel(self, ask: str) -> bool:
        """End the detached branch that waits for this ask, if there is one."""
        task = self._waiting.get(ask)
        if task is None or not task.detached:
            return False
        self._waiting.pop(ask).branch.close()
        return True

    def follow(self, event: Event) -> None:
        """Take the log's next event. A fault is kept in `error`, and halts the game."""
        if isinstance(event, Stopped):
            self._stopped = True
        if self.error or self._stopped:
            return
        if self._unlogged and self._unlogged[0][0] is event:
            self._unlogged.popleft()
        elif not isinstance(event, Input):
            self._compare(event)
        elif isinstance(event, Answered) and event.hold:
            self._held[event.ask] = event
        elif isinstance(event, Answered):
            self._deliver(event)
        elif isinstance(event, events.Revealed):
            self._deliver(self._held.pop(event.ask))
        elif isinstance(event, events.Attendance) and event.away:
            self.away[event.seat] = event.substitute
        elif isinstance(event, events.Attendance):
            self.away.pop(event.seat, None)

    def _compare(self, logged: Output) -> None:
        emitted, line = self._unlogged.popleft() if self._unlogged else (None, None)
        now = events.dump(emitted) if emitted else "nothing"
        if now != (then := events.dump(logged)):
            self.error = GameError(
                "The game does not replay, so this log cannot be resumed or reproduced. Either the "
                "game has changed since, by an edit or an upgrade of Torbel, or it uses a clock, "
                "the order of a set, or randomness other than table.random."
                f"\n  logged: {then}\n  now:    {now}",
                line,
            )

    def _deliver(self, answer: Answered) -> None:
        task = self._waiting.get(answer.ask)
        if task is None:
            self._early[answer.ask] = answer
            return
        for ask in task.awaits:
            del self._waiting[ask]
        self._guarded(task, answer)

    def _guarded(self, task: _Task, value: Any) -> None:
        try:
            limited(self._step, task, value)
        except MISTAKES as error:
            self.error = GameError.caused_by(error)
        # Usually the true cause, where a game went on to use the coroutine as if it were an answer.
        for call, line in self._made:
            if inspect.getcoroutinestate(call) == inspect.CORO_CREATED:
                self.error = GameError("This call needs `await` before it.", line)
                call.close()
        self._made.clear()

    def _step(self, task: _Task, value: Any) -> None:
        while True:
            try:
                wanted = task.branch.send(value)
            except StopIteration as done:
                result = done.value
                break
            if isinstance(wanted, AllOf):
                return self._fork(task, wanted.branches)
            if not isinstance(wanted, NextAnswer):
                raise GameError(
                    FOREIGN_AWAIT,
                    authors_line(reversed(list(_frames(task.branch)))),
                )
            answered = next((ask for ask in wanted.asks if ask in self._early), None)
            if answered is None:
                task.awaits = wanted.asks
                self._waiting.update(dict.fromkeys(wanted.asks, task))
                return None
            value = self._early.pop(answered)
        return task.finish(result)

    def _fork(self, parent: _Task, branches: Sequence[Running]) -> None:
        results: dict[int, Any] = {}

        def finisher(index: int) -> Callable[[Any], None]:
            def finish(result: Any) -> None:
                results[index] = result
                if len(results) == len(branches):
                    self._step(parent, [results[i] for i in range(len(branches))])

            return finish

        for index, branch in enumerate(branches):
            self._step(_Task(branch, finisher(index)), None)


def _frames(awaitable: Any) -> Iterator[tuple[FrameType, int]]:
    while frame := getattr(awaitable, "cr_frame", None):
        yield frame, frame.f_lineno
        awaitable = awaitable.cr_await
