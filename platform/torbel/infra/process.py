"""What every command sets up in its process, and how it speaks of its progress."""

import gc
import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any, TextIO

from torbel.engine import time_limit

INTERRUPTED = 130


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlast_readers() -> None:
    """A command finishes its work though its reader has gone, as `head` does after ten lines."""
    sys.stdout, sys.stderr = _lasting(sys.stdout), _lasting(sys.stderr)


def _lasting(stream: TextIO | Any) -> TextIO | Any:
    # A stream may be missing, or be no file at all.
    with suppress(AttributeError, OSError):
        if stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
    return stream


def tune_process() -> None:
    outlast_readers()
    time_limit.use_signals()
    # Play makes many small objects and few cycles, so the collector need not run so often.
    gc.set_threshold(50_000, 20, 20)
    # The thread that commits needs the interpreter for moments only, but must not queue for it.
    sys.setswitchinterval(0.001)


def child_environment(**more: str) -> dict[str, str]:
    """For a Python process that must find our packages: manage.py does so by a path of its own."""
    return os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), **more}


def say(words: str) -> None:
    """Progress and warnings, which are no part of the result."""
    print(words, file=sys.stderr, flush=True)
