# ruff: noqa: N802 (Twisted's names)

import asyncio


class Backlog:
    """A Twisted push producer: it is told when a connection's buffer fills, and when it empties."""

    def __init__(self) -> None:
        self.cleared = asyncio.Event()
        self.cleared.set()
        self._bytes = 0

    def add(self, count: int) -> int:
        """Returns how much has been written since the buffer filled."""
        self._bytes = 0 if self.cleared.is_set() else self._bytes + count
        return self._bytes

    def pauseProducing(self) -> None:
        self.cleared.clear()

    def resumeProducing(self) -> None:
        self._bytes = 0
        self.cleared.set()

    stopProducing = resumeProducing  # noqa: N815
