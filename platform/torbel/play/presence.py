"""Whether a person is there: a laptop that has gone to sleep may leave its socket open."""

import asyncio
import time
from collections.abc import Callable

REPLY_SECONDS = 3


class Presence:
    def __init__(self, changed: Callable[[], None]) -> None:
        # The latest browser's turn with their page, and another's request to take it over.
        self.turn = 0
        self.request: int | None = None
        self._changed = changed
        self._probes: set[Callable[[], None]] = set()
        self._heard = asyncio.Event()
        self._silent = False
        self._probed = 0.0
        self._answered = 0.0

    @property
    def here(self) -> bool:
        return bool(self._probes) and not self._silent

    def connect(self, probe: Callable[[], None]) -> None:
        self._probes.add(probe)
        self._silent = False
        self._changed()

    def disconnect(self, probe: Callable[[], None]) -> None:
        self._probes.discard(probe)
        self._changed()

    def heard(self) -> None:
        self._heard.set()
        self._answered = self._probed
        if self._silent:
            self._silent = False
            self._changed()

    def probe(self) -> None:
        """Ask their pages to answer."""
        self._probed = round(time.time(), 1)
        for probe in self._probes:
            probe()

    def answered(self) -> float:
        """The Unix time of the latest probe that we have heard from them since."""
        return self._answered

    async def confirm(self) -> bool:
        """Ask their pages to answer now. Someone who does not is absent until we hear from them."""
        self._heard.clear()
        self.probe()
        try:
            async with asyncio.timeout(REPLY_SECONDS):
                await self._heard.wait()
        except TimeoutError:
            self._silent = True
            self._changed()
        return self.here
