"""The limit on calls in flight to one endpoint."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Slots:
    """First come, first served. Agents that share an endpoint may each have their own limit."""

    def __init__(self) -> None:
        self._taken = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()
        self._stalling = 0
        self._clock, self._read_at = 0.0, time.monotonic()

    async def take(self, limit: int, seconds: float | None) -> float | None:
        """Returns what is left of `seconds`, or raises `TimeoutError`."""
        deadline = None if seconds is None else self._now() + seconds
        taking = asyncio.create_task(self._take(limit))
        try:
            while True:
                left = None if deadline is None else deadline - self._now()
                if taking.done():
                    return left
                if left is not None and left <= 0:
                    raise TimeoutError
                await asyncio.wait([taking], timeout=left)
        except BaseException:
            if not taking.cancel():
                self.release()
            raise

    def release(self) -> None:
        self._taken -= 1
        self._freed.set()

    @contextmanager
    def stalled(self) -> Iterator[None]:
        """While a slot's holder waits for us and not for the provider, the queue loses no time."""
        self._now()
        self._stalling += 1
        try:
            yield
        finally:
            self._now()
            self._stalling -= 1

    def _now(self) -> float:
        before, self._read_at = self._read_at, time.monotonic()
        self._clock += 0 if self._stalling else self._read_at - before
        return self._clock

    async def _take(self, limit: int) -> None:
        async with self._queue:
            while self._taken >= limit:
                self._freed.clear()
                await self._freed.wait()
            self._taken += 1
