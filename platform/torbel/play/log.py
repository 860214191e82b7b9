"""A log in play: a cache of what is stored, and the only way to add to it.

Each turn commits either the game's consequences or new inputs, never both. So an input is always
checked against committed state, and the game only ever steps on committed answers.
"""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from torbel.engine import Rejected
from torbel.engine.answers import Submission
from torbel.engine.driver import Aids, Driver
from torbel.engine.events import Answered, Ended, Event, Stopped
from torbel.engine.language import Language
from torbel.engine.state import Ask, State
from torbel.play.live_session import LiveSession
from torbel.storage import database
from torbel.storage.database import in_database
from torbel.storage.logs import Append, Conflict, tail
from torbel.storage.models import Log
from torbel.studies.design import Design

logger = logging.getLogger(__name__)

# If this process dies after an append, another finds the log due this much later.
LEASE_SECONDS = 10
_RETRY_SECONDS = 0.5
_OVERDUE_SECONDS = 0.1

# Called with the log caught up. Returns an input, or None if there is nothing to add.
Proposal = Callable[[], Submission | None]


def outcome_in(coming: Sequence[Event]) -> str:
    return next((event.outcome for event in coming if isinstance(event, Ended | Stopped)), "")


@dataclass
class _Waiting:
    propose: Proposal
    done: "asyncio.Future[None]"

    def finish(self, error: Exception | None = None) -> None:
        if self.done.done():
            return
        if error:
            self.done.set_exception(error)
        else:
            self.done.set_result(None)


class LiveLog:
    def __init__(self, session: LiveSession, design: Design, row: Log, language: Language) -> None:
        self.session = session
        self.design = design
        self.id = row.pk
        self.state = State(language)
        self.driver: Driver | None = None
        self.length = 0
        # Each with the participant whose page it updates.
        self.watchers: dict[Callable[[], None], int] = {}
        self.lock = asyncio.Lock()
        self.last_used = time.monotonic()
        self._inbox: deque[_Waiting] = deque()
        self._stale = row.length > 0
        self._stored = 0
        self._unseen: list[Event] = []
        self._announced = True
        self._claimed = False
        self._due = row.due
        self._pump: asyncio.Task[None] | None = None
        self._again = False
        self._timer: asyncio.TimerHandle | None = None

    # What kinds of log differ in.

    def automatic(self, clock: float) -> Iterator[Submission]:
        """The inputs that nobody sends: time-outs, for one."""
        raise NotImplementedError

    def summary(self, coming: Sequence[Event]) -> dict[str, Any]:
        raise NotImplementedError

    def effects(self, coming: Sequence[Event]) -> list[Callable[[], object]]:
        """What must be stored together with these events."""
        return []

    def concerned(self, events: Sequence[Event]) -> Container[int | None] | None:
        """The participants whose view these may have changed. None for all."""
        return None

    async def at_rest(self) -> None:
        """Called when there is nothing to append. Must be safe to repeat."""

    def keeps_deadline(self, ask: Ask) -> bool:
        return True

    def next_due(self) -> float | None:
        timed = (ask for ask in self.state.open.values() if ask.due is not None)
        dues = [ask.due or 0 for ask in timed if self.keeps_deadline(ask)]
        dues += [ask.opened + ask.answer.hold for ask in self.state.held.values() if ask.answer]
        return min(dues, default=None)

    # What others call.

    async def submit(self, propose: Proposal) -> None:
        """Returns once the input is stored, or raises the proposal's `Rejected`."""
        waiting = _Waiting(propose, asyncio.get_running_loop().create_future())
        self._inbox.append(waiting)
        self.nudge()
        await waiting.done

    def nudge(self, *, stale: bool = False, claimed: bool = False) -> None:
        """Have it do whatever is due. `stale` if another process may have appended."""
        self._stale |= stale
        self._claimed |= claimed
        self._again = True
        if self._pump is None:
            self._pump = asyncio.create_task(self._run())

    def grew(self, length: int) -> None:
        """The database has this many entries, of which some may be another process's."""
        self._stored = max(self._stored, length)
        if self._stored > self.length:
            self.nudge()

    def aids_of(self, ask: Ask) -> Aids | None:
        return self.driver.aids.get(ask.event.id) if self.driver else None

    async def settled(self) -> None:
        """Returns once what was due is stored, such as turning a latecomer away."""
        await self.submit(lambda: None)

    @property
    def idle(self) -> bool:
        return self._pump is None and not self.watchers and not self.lock.locked()

    def prepare(self, coming: Sequence[Event], texts: dict[str, str] | None = None) -> Append:
        clock = self.session.clock()
        return Append(
            self.id,
            self.length,
            clock,
            due=clock + LEASE_SECONDS,
            outcome=outcome_in(coming) or self.state.outcome or "",
            summary=self.summary(coming),
            events=coming,
            texts=texts or {},
            effects=self.effects(coming),
        )

    async def write(self, append: Append) -> None:
        await self.session.host.writer.write(append)
        self.absorb(append)

    def absorb(self, committed: Append) -> None:
        self._due = committed.due
        self.state.texts.update(committed.texts)
        for event in committed.events:
            self._follow(event, committed.clock)
        if committed.events:
            self._announced = False
            self._unseen += committed.events
            # An input and its consequences go out as one frame.
            if not (self.driver and self.driver.owes_events):
                unseen, self._unseen = self._unseen, []
                self.notify(self.concerned(unseen))

    def notify(self, people: Container[int | None] | None = None) -> None:
        for watcher, participant in self.watchers.items():
            if people is None or participant in people:
                watcher()

    def close(self) -> None:
        if self._timer:
            self._timer.cancel()

    # The pump.

    async def _run(self) -> None:
        try:
            while self._again and not self.session.deleted:
                self._again = False
                try:
                    async with self.lock:
                        while await self._turn():
                            pass
                        await self._rest()
                except Conflict:
                    self.nudge(stale=True)
                except Exception as error:
                    database.report(logger, f"Could not move log {self.id} on", error)
                    await asyncio.sleep(_RETRY_SECONDS)
                    self.nudge(stale=True)
        finally:
            self._pump = None
            while self.session.deleted and self._inbox:
                self._inbox.pop().finish()

    async def _turn(self) -> bool:
        if self._stale or self._stored > self.length:
            await self._catch_up()
        await self.session.clock_is_set()
        if self.driver and (consequences := self.driver.unlogged):
            await self.write(self.prepare(consequences))
            return True
        batch = Batch(self.state)
        taken = self._take_inbox(batch)
        if self.state.outcome is None and not self._inbox:
            for submission in self.automatic(self.session.clock()):
                batch.add(submission)
        try:
            if batch.events:
                await self.write(self.prepare(batch.events, batch.texts))
        except BaseException:
            self._inbox.extendleft(reversed(taken))
            raise
        for waiting in taken:
            waiting.finish()
        return bool(batch.events)

    def _take_inbox(self, batch: "Batch") -> list[_Waiting]:
        taken = []
        while self._inbox:
            waiting = self._inbox[0]
            try:
                submission = waiting.propose()
            except Exception as error:
                if not isinstance(error, Rejected):
                    logger.exception("An input to log %s could not be read.", self.id)
                self._inbox.popleft().finish(error)
                continue
            if submission is None or batch.add(submission):
                taken.append(self._inbox.popleft())
            else:
                break
        return taken

    async def _catch_up(self) -> None:
        self._stale, self._stored = False, 0
        entries, texts = await in_database(tail, self.id, self.length)
        self.state.texts.update(texts)
        for count, stored in enumerate(entries, 1):
            self._follow(stored.event, stored.clock)
            if count % 500 == 0:
                await asyncio.sleep(0)  # A long replay must not hold up other societies.
        self.notify()

    def _follow(self, event: Event, clock: float) -> None:
        self.length += 1
        self.last_used = time.monotonic()
        self.state.apply(event, clock)
        if self.driver:
            self.driver.follow(event)

    async def _rest(self) -> None:
        # Only now, or other processes would race this one to append the consequences.
        if not self._announced and not self.session.host.alone:
            self.session.host.hints.grown(self.id, self.length)
        self._announced = True
        await self.at_rest()
        due = self.next_due()
        if self._claimed or (self.state.outcome is not None and self._due is not None):
            self._claimed = False
            append = self.prepare([])
            append.due = due
            await self.write(append)
        # The row is the record. The timer only makes this process punctual.
        self.close()
        if due is not None and self.session.running:
            left = due - self.session.clock()
            # One that has passed is waiting for word that every server was up.
            delay = max(left, 0.005) if left > 0 else _OVERDUE_SECONDS
            self._timer = asyncio.get_running_loop().call_later(delay, self.nudge)


class Batch:
    """Inputs that cannot affect one another, and so may be committed together."""

    def __init__(self, state: State) -> None:
        self.events: list[Event] = []
        self.texts: dict[str, str] = {}
        self._state = state
        self._keys: set[str] = set()
        self._closed = False

    def add(self, submission: Submission) -> bool:
        event = submission.event
        if isinstance(event, Answered):
            key = self._state.open[event.ask].event.race or event.ask
            if self._closed or key in self._keys:
                return False
            self._keys.add(key)
        elif self.events:
            return False
        else:
            self._closed = True
        self.events.append(event)
        self.texts |= submission.texts
        return True
