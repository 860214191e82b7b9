"""Locks between processes. One that dies lets go of its locks."""

import hashlib
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from django.db import connection, transaction
from filelock import FileLock, Timeout

from torbel.infra import home

_LOOK_SECONDS = 0.05


class Busy(Exception):
    """Someone else has the lock."""


def exclusive(name: str, wait_seconds: float) -> AbstractContextManager[None]:
    lock = _in_file if connection.vendor == "sqlite" else _in_postgresql
    return lock(name, wait_seconds)


@contextmanager
def exclusive_transaction(name: str) -> Iterator[None]:
    """For what others cannot do without. PostgreSQL ends the transaction of a process that has
    frozen, where `exclusive` would be held until it thaws. SQLite's run one at a time anyway."""
    with transaction.atomic():
        if connection.vendor == "postgresql":
            with connection.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_key(name)])
        yield


def _key(name: str) -> int:
    return int.from_bytes(hashlib.sha256(name.encode()).digest()[:8], signed=True)


@contextmanager
def _in_file(name: str, wait_seconds: float) -> Iterator[None]:
    folder = home.folder() / "locks"
    folder.mkdir(exist_ok=True)
    try:
        held = FileLock(folder / name).acquire(wait_seconds)
    except Timeout:
        raise Busy(name) from None
    with held:
        yield


@contextmanager
def _in_postgresql(name: str, wait_seconds: float) -> Iterator[None]:
    """On the connection that does the work, so that whoever loses the lock can store no more."""
    key, give_up = _key(name), time.monotonic() + wait_seconds
    with connection.cursor() as cursor:
        while not cursor.execute("SELECT pg_try_advisory_lock(%s)", [key]).fetchone()[0]:
            if time.monotonic() >= give_up:
                raise Busy(name)
            time.sleep(_LOOK_SECONDS)
    holder = connection.connection
    try:
        yield
    finally:
        if not holder.closed:
            holder.execute("SELECT pg_advisory_unlock(%s)", [key])
