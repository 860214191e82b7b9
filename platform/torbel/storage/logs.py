"""Reads a log's stored entries, and says what an append is."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from torbel.engine import events
from torbel.engine.events import Event
from torbel.storage.database import query

# Entries, with their events still as JSON.
Page = list[tuple[int, float, float, str]]
_PAGE = 2000
_ENTRIES = (
    "SELECT sequence, at, clock, event FROM live_entry WHERE log_id = %s AND sequence > %s "
    f"ORDER BY sequence LIMIT {_PAGE}"
)
_TEXTS = 'SELECT "key", body FROM live_text WHERE log_id = %s AND sequence > %s'


class Conflict(Exception):
    """Someone else appended to the log first. Nothing was written."""


@dataclass
class Append:
    """Events for a log that has `after` entries. With none, it only moves `due` and has effects."""

    log: int
    after: int
    clock: float
    due: float | None
    outcome: str
    summary: dict[str, Any]
    events: Sequence[Event] = ()
    texts: dict[str, str] = field(default_factory=dict)
    # Run in the same transaction. They may be rolled back and run again.
    effects: list[Callable[[], object]] = field(default_factory=list)


@dataclass(slots=True)
class Stored:
    sequence: int
    at: float
    clock: float
    event: Event


def entries(log: int, after: int = 0) -> Iterator[Stored]:
    for page in pages(log, after):
        yield from loaded(page)


def loaded(page: Page) -> Iterator[Stored]:
    return (Stored(sequence, at, clock, events.load(event)) for sequence, at, clock, event in page)


def pages(log: int, after: int = 0) -> Iterator[Page]:
    while rows := query(_ENTRIES, log, after):
        yield rows
        after = rows[-1][0]
        if len(rows) < _PAGE:
            return


def texts(log: int, after: int = 0) -> dict[str, str]:
    return dict(query(_TEXTS, log, after))


def tail(log: int, after: int) -> tuple[list[Stored], dict[str, str]]:
    """Texts are read second, so that none is missing for an entry that was read."""
    stored = list(entries(log, after))
    return stored, texts(log, after) if stored else {}
