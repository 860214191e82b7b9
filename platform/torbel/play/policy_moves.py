"""Works out a society's learned moves on other threads, so that no other society waits.

Nothing is stored until the answer is. After a restart, a move is worked out again from its seed.
"""

import asyncio
import logging
from collections.abc import Callable, Container
from concurrent.futures import ThreadPoolExecutor

from torbel.engine import GameError, answers
from torbel.engine.answers import Submission
from torbel.engine.state import Ask
from torbel.studies.design import Design
from torbel.studies.learned_play import Move, PolicyFailed, Work, load_all
from torbel_agents.calls import Failure

logger = logging.getLogger(__name__)

# The longest that people wait for one move, with its time in the queue and the policy's loading.
PATIENCE_SECONDS = 30
# By whether people wait, whose moves must never queue behind a batch of agents.
_THREADS = {True: ThreadPoolExecutor(16, "policy"), False: ThreadPoolExecutor(2, "batch policy")}


def preload(design: Design) -> None:
    """Importing the learning library takes seconds, which must not come out of a first move."""

    def load() -> None:
        try:
            load_all(design)
        except GameError as error:
            logger.error("%s", error)

    if design.policies:
        _THREADS[True].submit(load)


class PolicyMoves:
    def __init__(self, people_wait: bool, ready: Callable[[], None]) -> None:
        self.people_wait, self._ready = people_wait, ready
        # By ask.
        self._tasks: dict[str, asyncio.Task[Submission | GameError]] = {}

    def __contains__(self, ask: str) -> bool:
        return ask in self._tasks

    def __len__(self) -> int:
        return len(self._tasks)

    @property
    def busy(self) -> bool:
        return not all(task.done() for task in self._tasks.values())

    def start(self, ask: Ask, move: Move) -> None:
        task = self._tasks[ask.event.id] = asyncio.create_task(self._make(ask, move))
        task.add_done_callback(lambda task: task.cancelled() or self._ready())

    def answer(self, ask: str) -> Submission | None:
        """None until it is there. Raises `GameError`."""
        if not (task := self._tasks[ask]).done():
            return None
        if isinstance(result := task.result(), GameError):
            raise result
        return result

    def keep_only(self, asks: Container[str]) -> None:
        for ask in [ask for ask in self._tasks if ask not in asks]:
            self._tasks.pop(ask).cancel()

    async def run(self, work: Work) -> object:
        async with asyncio.timeout(PATIENCE_SECONDS if self.people_wait else None):
            return await asyncio.wrap_future(_THREADS[self.people_wait].submit(work))

    def failure(self, error: Exception) -> Failure | None:
        """People play on past a move that failed. None where it is a fault of the society."""
        if not (self.people_wait and isinstance(error, PolicyFailed | TimeoutError)):
            return None
        logger.error("A default was applied. %s", str(error) or "A policy took too long.")
        return "deadline" if isinstance(error, TimeoutError) else "policy"

    async def _make(self, ask: Ask, move: Move) -> Submission | GameError:
        try:
            while not (given := move.answer(await self.run(move.work()))):
                pass
        except Exception as error:
            if failure := self.failure(error):
                return answers.defaulted(ask, "model_failure", ask.opened, failure)
            return GameError.caused_by(error)
        return given
