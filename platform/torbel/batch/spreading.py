"""Plays a run of bots on every core of this computer, once it proves long enough to repay that."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial

from torbel.infra import helpers
from torbel.play.hub import Hub
from torbel.play.sweeper import MOST_AT_ONCE, SWEEP_SECONDS, Sweeper
from torbel.storage.database import PASSING, in_database
from torbel.storage.models import Session

# A process begins with a few societies at once, so that some are left to share however long each
# is. It takes more as it finishes them, so that short ones share their commits.
_FIRST_AT_ONCE, _FINISHED_FOR_ANOTHER, _LAST_AT_ONCE = 4, 4, 64
_SECONDS_TO_JUDGE = 0.5
_LOOK_SECONDS = 0.01


@dataclass
class _Process:
    play: Callable[[int], Awaitable[None]]
    finished: int = 0


class Spreader(Sweeper):
    """Claims due logs as any sweeper does, and gives each to a process that has room."""

    def __init__(self, hub: Hub, batch: str, societies: int) -> None:
        """`societies` is how many are left to play."""
        super().__init__(hub, batch=batch)
        self._session, self._societies = batch, societies
        self._here = _Process(partial(_play, hub))
        self._helpers: list[helpers.Helper] = []
        # The helpers that have finished a society. While there is one, this process only deals.
        self._working: list[_Process] = []
        # A process is in here once for each society that it has room for.
        self._places: asyncio.Queue[_Process] = asyncio.Queue()
        self._claimed = self._playing = 0
        self._began = time.process_time()

    async def begin(self) -> None:
        await super().begin()
        self._enlist(helpers.worth_starting(0))  # Where the operator has set their number.
        if not self._helpers:
            self._offer(self._here, _FIRST_AT_ONCE)

    @property
    def busy(self) -> bool:
        return self._playing > 0

    def close(self) -> None:
        for helper in self._helpers:
            helper.close()

    def _room(self) -> int:
        return MOST_AT_ONCE * (1 + len(self._helpers)) - self._claimed

    async def _sweep(self) -> None:
        spent, finished = time.process_time() - self._began, self._here.finished
        if not self._helpers and spent > _SECONDS_TO_JUDGE:
            waiting = self._societies - finished - self._playing
            self._enlist(helpers.worth_starting(waiting * spent / (finished + _FIRST_AT_ONCE)))
        await super()._sweep()

    def _enlist(self, number: int) -> None:
        self._helpers = helpers.start(min(number, self._societies))
        for helper in self._helpers:
            self._offer(_Process(partial(_play_on, helper, self._session)), _FIRST_AT_ONCE)

    def _offer(self, process: _Process, places: int) -> None:
        for _ in range(places):
            self._places.put_nowait(process)

    async def _take_up(self, id: int, participant: int | None) -> None:
        self._claimed += 1
        try:
            while not await self._play_at(await self._places.get(), id):
                pass
        finally:
            self._claimed -= 1

    async def _play_at(self, process: _Process, log: int) -> bool:
        """False if the place is no longer to be had."""
        if process is self._here and self._working:
            return False
        places = 1
        self._playing += 1
        try:
            session = (await self._hub.lobby(self._session)).session
            if session.row.state != Session.State.PAUSED:
                await process.play(log)
                places += self._note_finished(process)
        except helpers.Lost:
            # Any of its logs goes on from what is stored.
            self._working = [each for each in self._working if each is not process]
            process = self._here
            return False
        finally:
            self._playing -= 1
            self._offer(process, places)
        return True

    def _note_finished(self, process: _Process) -> bool:
        """Whether it has earned another place."""
        process.finished += 1
        if process is not self._here and process.finished == 1:
            self._working.append(process)
        more, rest = divmod(process.finished, _FINISHED_FOR_ANOTHER)
        return not rest and _FIRST_AT_ONCE + more <= _LAST_AT_ONCE


async def _play(hub: Hub, id: int) -> None:
    """Until the society has ended or is stuck, or the session pauses."""
    log = await hub.society(id)
    log.nudge(claimed=True)
    while True:
        async with log.lock:  # It is held for as long as the log moves.
            pass
        if log.idle and (log.state.outcome or log.fault or not log.session.running):
            break
        await asyncio.sleep(_LOOK_SECONDS)
    if id in hub.logs:
        hub.forget_society(id)


async def _play_on(helper: helpers.Helper, session: str, log: int) -> None:
    await asyncio.wrap_future(helper.call(_play_as_helper, session, log))


async def _play_as_helper(session: str, log: int) -> None:
    hub, _ = _helpers_hub(session)
    await _play(hub, log)


@cache
def _helpers_hub(session: str) -> tuple[Hub, asyncio.Task[None]]:
    """With the task that tells it of a pause, an end and the clock."""
    hub = Hub()

    async def follow() -> None:
        while True:
            await asyncio.sleep(SWEEP_SECONDS)
            with suppress(*PASSING):
                hub.refresh(await in_database(Session.objects.defer("design").get, pk=session))
            hub.evict()

    return hub, asyncio.create_task(follow())
