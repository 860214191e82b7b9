"""Reaching the database from the event loop, and reporting when it fails."""

import asyncio
import logging
import math
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, ParamSpec, TypeVar

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection

from torbel.infra.diagnostics import outage
from torbel.infra.locks import Busy

_BEGIN = {
    "sqlite": "BEGIN",
    "postgresql": "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "
    "SET LOCAL idle_in_transaction_session_timeout = 0",
}

P = ParamSpec("P")
T = TypeVar("T")

# The database's errors after which the same work may succeed: an outage, a lock, a deadlock.
PASSING = (OperationalError, InterfaceError)
_QUIET_SECONDS = 2
_last_reported = -math.inf
_turn = threading.Lock()
_threads = ThreadPoolExecutor(4, thread_name_prefix="database")


class Failures:
    """This process's latest unbroken run of errors from the database, as when the disk is full."""

    def __init__(self) -> None:
        self._first = self._last = -math.inf
        self._error = ""

    def add(self, error: Exception) -> None:
        now = time.monotonic()
        self._first = self._first if now - self._last < _QUIET_SECONDS else now
        self._last, self._error = now, str(error).partition("\n")[0]

    def lasting(self, seconds: float = 1) -> str:
        """The error, if it has kept coming for that long and still does."""
        going_on = time.monotonic() - self._last < _QUIET_SECONDS
        return self._error if going_on and self._last - self._first >= seconds else ""


failures = Failures()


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
    """For work that is tried again. What will pass gets a line now and then, a fault its trace."""
    global _last_reported
    if isinstance(error, PASSING):
        failures.add(error)
    if not isinstance(error, (*PASSING, Busy)):
        logger.error("%s. Trying again.", what, exc_info=error)
    elif time.monotonic() - _last_reported > _QUIET_SECONDS:
        _last_reported = time.monotonic()
        logger.error("%s (%s).%s Trying again.", what, error, f" {outage(error)}".rstrip())


def in_turn() -> AbstractContextManager[object]:
    """For the busiest writers: SQLite makes a waiting one poll, where a lock wakes it."""
    return _turn if connection.vendor == "sqlite" else nullcontext()


def query(sql: str, *values: Any) -> list[Any]:
    """For the hot path, where building a query in the ORM costs more than running it."""
    with connection.cursor() as cursor:
        cursor.execute(sql, values)
        return list(cursor.fetchall()) if cursor.description else []


@contextmanager
def snapshot() -> Iterator[None]:
    """One moment of the database. `atomic()` would take SQLite's write lock, and hold up play."""
    with connection.cursor() as cursor:
        cursor.execute(_BEGIN[connection.vendor])
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")
