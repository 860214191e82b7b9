"""The limit on calls in flight to one endpoint."""

import asyncio


class Slots:
    """First come, first served. Agents that share an endpoint may each have their own limit."""

    def __init__(self) -> None:
        self._taken = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    async def take(self, limit: int) -> None:
        async with self._queue:
            while self._taken >= limit:
                self._freed.clear()
                await self._freed.wait()
            self._taken += 1

    def release(self) -> None:
        self._taken -= 1
        self._freed.set()
