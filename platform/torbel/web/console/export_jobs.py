"""Makes an export or a report by running its command, so that the server's interpreter stays free.

The result is whole before any of it is sent. It is a nameless file, which goes once closed.
"""

import json
import logging
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO

from torbel.infra import home
from torbel.infra.process import child_environment

logger = logging.getLogger(__name__)

AT_ONCE = 2
SECONDS = 600

_turns = threading.BoundedSemaphore(AT_ONCE)


class NotMade(Exception):
    def __init__(self, reason: str, status: int) -> None:
        super().__init__(reason)
        self.status = status


def export(sessions: Sequence[str], format: str, identified: bool) -> IO[bytes]:
    """A zip of the export's folder."""

    def write(folder: Path, result: IO[bytes]) -> None:
        out, flags = folder / "export", ["--identified"] if identified else []
        _run(folder, "export", *sessions, "--out", str(out), "--format", format, *flags)
        # zlib lets go of the interpreter while it works.
        with zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for file in sorted(out.rglob("*")):
                archive.write(file, file.relative_to(out))

    return _made(write)


def report(sessions: Sequence[str], baselines: Mapping[str, bytes]) -> IO[bytes]:
    def write(folder: Path, result: IO[bytes]) -> None:
        out, flags = folder / "report.html", []
        for name, content in baselines.items():
            (folder / name).write_bytes(content)
            flags += ["--baseline", f"{name}={folder / name}"]
        _run(folder, "report", *sessions, "--out", str(out), *flags)
        with out.open("rb") as written:
            shutil.copyfileobj(written, result)

    return _made(write)


def _made(write: Callable[[Path, IO[bytes]], None]) -> IO[bytes]:
    try:
        with _turn(), _scratch() as folder, ExitStack() as unless_whole:
            result = unless_whole.enter_context(tempfile.TemporaryFile(dir=folder.parent))
            write(folder, result)
            result.seek(0)
            unless_whole.pop_all()
            return result
    except OSError as error:
        logger.error("An export or a report could not be written: %s", error)
        raise NotMade(f"The server could not write the file: {error.strerror}.", 500) from None


@contextmanager
def _turn() -> Iterator[None]:
    if not _turns.acquire(blocking=False):
        busy = f"The server is already making {AT_ONCE} exports or reports. Try again shortly."
        raise NotMade(busy, 429)
    try:
        yield
    finally:
        _turns.release()


@contextmanager
def _scratch() -> Iterator[Path]:
    parent = home.folder() / "scratch"
    parent.mkdir(mode=0o700, exist_ok=True)
    for left in parent.iterdir():  # By a server that was killed.
        with suppress(FileNotFoundError):
            if left.stat().st_mtime < time.time() - 2 * SECONDS:
                shutil.rmtree(left, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        yield Path(folder)


def _run(folder: Path, command: str, *arguments: str) -> None:
    try:
        done = subprocess.run(
            [sys.executable, "-m", "torbel", command, *arguments, "--json"],
            # The other cores are for those who are playing.
            env=child_environment(TMPDIR=str(folder), TORBEL_PROCESSES="1"),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        late = f"The {command} was stopped after {SECONDS:g} seconds. Run torbel {command} instead."
        raise NotMade(late, 504) from None
    if not done.returncode:
        return
    with suppress(ValueError, KeyError, TypeError):
        raise NotMade(json.loads(done.stdout)["error"].replace(f"{folder}{os.sep}", ""), 422)
    said = done.stderr.decode(errors="replace")
    logger.error("torbel %s ended with status %s. %s", command, done.returncode, said)
    raise NotMade(f"The {command} failed. The server's log says why.", 500)
