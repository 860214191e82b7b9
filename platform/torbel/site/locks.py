"""Locks between processes. One that dies lets go of its locks."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from torbel.site import home


class Busy(Exception):
    """Someone else has the lock."""


@contextmanager
def exclusive(name: str, wait_seconds: float) -> Iterator[None]:
    folder = home.folder() / "locks"
    folder.mkdir(exist_ok=True)
    try:
        held = FileLock(folder / name).acquire(wait_seconds)
    except Timeout:
        raise Busy(name) from None
    with held:
        yield
