"""Reads and appends logs. One thread commits the appends of all logs together."""

import asyncio
import json
import logging
import math
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseError
from django.db import IntegrityError, InterfaceError, OperationalError, connection, transaction

from torbel.engine import events
from torbel.engine.events import Event
from torbel.live.models import Entry, Log, Text
from torbel.site.locks import Busy

P = ParamSpec("P")
T = TypeVar("T")

_QUIET_SECONDS = 2
_last_reported = -math.inf
_threads = ThreadPoolExecutor(4, thread_name_prefix="database")

# The hot path is plain SQL, since the ORM would build a model and a query for every row.
_MOVE_HEAD = (
    f"UPDATE {Log._meta.db_table} SET length = %s, due = %s, outcome = %s, summary = %s "
    "WHERE id = %s AND length = %s"
)
_ADD_ENTRY = (
    f"INSERT INTO {Entry._meta.db_table} (log_id, sequence, at, clock, event) "
    "VALUES (%s, %s, %s, %s, %s)"
)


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


@dataclass
class Stored:
    sequence: int
    at: float
    clock: float
    event: Event


async def in_database(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run ORM code off the event loop, on a connection that stays open."""

    def run() -> T:
        try:
            return work(*args, **kwargs)
        except DatabaseError:
            connection.close()
            raise

    return await asyncio.get_running_loop().run_in_executor(_threads, run)


def report(logger: logging.Logger, what: str, error: Exception) -> None:
    """For work that is tried again. An outage gets a line now and then, and a fault its trace."""
    global _last_reported
    if not isinstance(error, OperationalError | InterfaceError | Busy):
        logger.error("%s. Trying again.", what, exc_info=error)
    elif time.monotonic() - _last_reported > _QUIET_SECONDS:
        _last_reported = time.monotonic()
        logger.error("%s: the database is out of reach (%s). Trying again.", what, error)


def entries(log: int, after: int = 0) -> Iterator[Stored]:
    rows = Entry.objects.filter(log_id=log, sequence__gt=after).order_by("sequence")
    for sequence, at, clock, event in rows.values_list(
        "sequence", "at", "clock", "event"
    ).iterator():
        yield Stored(sequence, at, clock, events.load(event))


def texts(log: int, after: int = 0) -> dict[str, str]:
    return dict(Text.objects.filter(log_id=log, sequence__gt=after).values_list("key", "body"))


@dataclass
class _Request:
    appends: Sequence[Append]
    done: "asyncio.Future[None]"
    error: Exception | None = None


class Writer:
    def __init__(self) -> None:
        self._requests: queue.SimpleQueue[_Request] = queue.SimpleQueue()
        threading.Thread(target=self._run, name="writer", daemon=True).start()

    async def write(self, *appends: Append) -> None:
        """All or none. Returns once they are on disk."""
        request = _Request(appends, asyncio.get_running_loop().create_future())
        self._requests.put(request)
        await request.done

    def _run(self) -> None:
        while True:
            batch = [self._requests.get()]
            while not self._requests.empty():
                batch.append(self._requests.get())
            try:
                _commit(batch)
            except Exception as error:
                connection.close()
                for request in batch:
                    request.error = error
            loop = batch[0].done.get_loop()
            if not loop.is_closed():
                loop.call_soon_threadsafe(_acknowledge, batch)


def _commit(batch: list[_Request]) -> None:
    with transaction.atomic():
        # Conflicts are rare, so try everything at once before finding out whose it was.
        if _attempt([append for request in batch for append in request.appends]):
            for request in batch:
                request.error = _attempt(request.appends)


def _attempt(appends: Sequence[Append]) -> Exception | None:
    try:
        with transaction.atomic():
            _insert(appends)
    except IntegrityError as error:
        return Conflict(error)
    except Exception as error:
        return error
    return None


def _insert(appends: Sequence[Append]) -> None:
    now = time.time()
    heads = [
        (a.after + len(a.events), a.due, a.outcome, json.dumps(a.summary), a.log, a.after)
        for a in appends
    ]
    rows = [
        (append.log, sequence, now, append.clock, events.dump(event))
        for append in appends
        for sequence, event in enumerate(append.events, append.after + 1)
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_MOVE_HEAD, heads)
        if cursor.rowcount != len(heads):
            raise Conflict
        cursor.executemany(_ADD_ENTRY, rows)
    Text.objects.bulk_create(
        Text(log_id=append.log, key=key, sequence=append.after + 1, body=body)
        for append in appends
        for key, body in append.texts.items()
    )
    for append in appends:
        for effect in append.effects:
            effect()


def _acknowledge(batch: list[_Request]) -> None:
    for request in batch:
        if request.done.cancelled():
            continue
        if request.error:
            request.done.set_exception(request.error)
        else:
            request.done.set_result(None)
