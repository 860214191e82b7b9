"""Whether a person is there: a laptop that has gone to sleep may leave its socket open."""

import asyncio
from collections.abc import Callable

_REPLY_SECONDS = 3


class Presence:
    def __init__(self, changed: Callable[[], None]) -> None:
        self._changed = changed
        self._probes: set[Callable[[], None]] = set()
        self._heard = asyncio.Event()
        self._silent = False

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
        if self._silent:
            self._silent = False
            self._changed()

    async def confirm(self) -> bool:
        """Ask their pages to answer now. Someone who does not is absent until we hear from them."""
        self._heard.clear()
        for probe in self._probes:
            probe()
        try:
            await asyncio.wait_for(self._heard.wait(), _REPLY_SECONDS)
        except TimeoutError:
            self._silent = True
            self._changed()
        return self.here
