"""Stored logs, as events and as states."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Self

from torbel.engine.state import State
from torbel.history.slim_events import slimmed
from torbel.sessions.lifecycle import design_of
from torbel.storage import logs
from torbel.storage.logs import Page, Stored, entries, texts
from torbel.storage.models import Log, Society

__all__ = ["Follower", "Page", "Stored", "entries", "slim_events", "state_of", "texts", "whole"]

# Is shown each page of entries as it is read, with its events.
Copier = Callable[[Page, Sequence[object]], None]


def slim_events(
    log: int, copy: Copier = lambda *_: None, length: int | None = None
) -> Iterator[object]:
    """With `length`, the log as it was when it had that many entries."""
    left = sys.maxsize if length is None else length
    for page in logs.pages(log):
        del page[left:]
        copy(page, events := slimmed(page))
        yield from events
        if not (left := left - len(page)):
            return
    if length:
        raise Log.DoesNotExist(f"Log {log} was deleted while it was being read.")


def whole(log: int, copy: Copier) -> Iterator[Stored]:
    for page in logs.pages(log):
        loaded = list(logs.loaded(page))
        copy(page, [entry.event for entry in loaded])
        yield from loaded


def state_of(log: int) -> State:
    state = State()
    state.texts.update(texts(log))
    for stored in entries(log):
        state.apply(stored.event, stored.clock)
    return state


class Follower:
    """A society's state, for a page that looks again and again. Each entry is read once."""

    def __init__(self, log: int) -> None:
        society = Society.objects.get(log=log)
        design = design_of(society.session_id, society.version)
        self.log = log
        self.state = State(design.language_of(society.treatment))
        self.length = 0
        self._lock = threading.Lock()

    @contextmanager
    def caught_up(self) -> Iterator[Self]:
        """It is shared, and so only for use inside the block."""
        with self._lock:
            self._catch_up()
            # Texts are read afresh and never kept, so that an erasure holds here too.
            self.state.texts.update(texts(self.log))
            try:
                yield self
            finally:
                self.state.texts.clear()

    def _catch_up(self) -> None:
        for stored in entries(self.log, self.length):
            self._follow(stored)
            self.length = stored.sequence

    def _follow(self, stored: Stored) -> None:
        self.state.apply(stored.event, stored.clock)
