"""A command finishes its work though its reader has gone, as `head` does after ten lines."""

import io
import os
import stat
import sys
from contextlib import suppress
from typing import Any, TextIO


class _Pipe(io.FileIO):
    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def outlast_readers() -> None:
    sys.stdout, sys.stderr = _lasting(sys.stdout), _lasting(sys.stderr)


def _lasting(stream: TextIO | Any) -> TextIO | Any:
    # A stream may be missing, or be no file at all.
    with suppress(AttributeError, OSError):
        if stat.S_ISFIFO(os.fstat(stream.fileno()).st_mode):
            pipe = io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            return io.TextIOWrapper(pipe, stream.encoding, stream.errors, line_buffering=True)
    return stream
