"""What `run` and `fork` share: playing a batch session in a terminal, and saying how it went."""

import asyncio
import hashlib
import os
import shlex
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db import OperationalError
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from torbel.batch import runs
from torbel.batch.runs import Standing
from torbel.infra.locks import Busy, exclusive
from torbel.infra.process import INTERRUPTED, say
from torbel.play import model_jobs
from torbel.sessions.model_alarms import failing_agents, other_models
from torbel.storage.models import Session
from torbel.studies.design import Design

# Where there is no bar to redraw, as in a log file.
_SECONDS_A_LINE = 30
_SECONDS_TO_JUDGE_PACE = 2
_AGAIN = "To play it a second time, add --fresh."


def to_resume(session: Session, out: Path, workers: bool = False) -> str:
    words = ["torbel", "run", "--resume", session.pk, "--out", str(out)]
    return shlex.join([*words, "--workers"] if workers else words)


def alone_with(session: Session) -> AbstractContextManager[None]:
    return _alone(session.pk, f"Another process is playing session {session.pk}. {_AGAIN}")


def alone_with_study(design: Design) -> AbstractContextManager[None]:
    """From before there is a session, so that two runs that start together do not both play."""
    key = _hashed(f"{design.folder}/{design.fingerprint}")
    return _alone(key, f"Another process is playing this study. {_AGAIN}")


def alone_with_folder(out: Path) -> AbstractContextManager[None]:
    refusal = f"Another run is going to write to {out}. Name another folder."
    return _alone(_hashed(str(out.resolve())), refusal)


@contextmanager
def _alone(name: str, refusal: str) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(exclusive(f"run-{name}", 0.2))
        except Busy:
            raise CommandError(refusal) from None
        yield


def _hashed(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:32]


@contextmanager
def progress_bar() -> Iterator[Progress]:
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(*columns, console=console, redirect_stdout=False, disable=hidden) as progress:
        yield progress


def play(session: Session, again: str, workers: bool = False) -> Standing:
    """`again` is the command that resumes it."""
    pace = _Pace()
    with _interruptible(again) as stopping, progress_bar() as progress:
        bar = progress.add_task("", total=1)

        def show(standing: Standing) -> None:
            words = describe(standing) + pace.time_left(standing)
            progress.update(bar, completed=standing.progress, description=words)
            if progress.disable and pace.line_is_due():
                say(f"{standing.progress:.0%}: {words}")

        try:
            standing = asyncio.run(runs.play(session.pk, show, stopping, workers))
        except OperationalError as error:
            raise CommandError(
                f"The database stores nothing: {error}. Is the disk full, or the database down? "
                f"Once that is put right: {again}"
            ) from None
    if stopping.is_set() and standing.troubles:
        raise CommandError(f"Stopped at {describe(standing)}. To go on: {again}")
    return standing


@contextmanager
def _interruptible(again: str) -> Iterator[threading.Event]:
    stopping = threading.Event()

    def stop(*_: object) -> None:
        if stopping.is_set():
            _say_at_once(f"Left at once. To go on: {again}")
            os._exit(INTERRUPTED)
        stopping.set()
        _say_at_once("Stopping once the calls in flight are in. Ctrl-C again leaves at once.")

    before = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stopping
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _say_at_once(words: str) -> None:
    """Past Python's buffers, whose locks the interrupted code may hold."""
    with suppress(BrokenPipeError):  # The same Ctrl-C has ended a `tee`.
        os.write(2, f"\n{words}\n".encode())


class _Pace:
    def __init__(self) -> None:
        self._began = self._last_line = time.monotonic()
        self._start: float | None = None

    def time_left(self, standing: Standing) -> str:
        """At the rate since this process began, which for a resumed run is not from nothing."""
        self._start = standing.progress if self._start is None else self._start
        seconds, gained = time.monotonic() - self._began, standing.progress - self._start
        if not standing.moving or gained <= 0 or seconds < _SECONDS_TO_JUDGE_PACE:
            return ""
        left = round(seconds * (1 - standing.progress) / gained)
        return f", {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"

    def line_is_due(self) -> bool:
        if due := time.monotonic() - self._last_line >= _SECONDS_A_LINE:
            self._last_line = time.monotonic()
        return due


def describe(standing: Standing) -> str:
    words = f"{standing.finished} of {standing.societies} societies, "
    words += f"{standing.sources.total():,} decisions"
    if failures := standing.sources["model_failure"]:
        words += f", {failures:,} MODEL FAILURES"
    return f"{words}, ${standing.spent:,.2f}" if standing.spent else words


def result(session: Session, standing: Standing, out: Path) -> dict[str, Any]:
    return {
        "session": session.pk,
        "parent": session.lineage,
        "societies": standing.finished,
        "decisions": standing.sources.total(),
        "model_failures": standing.sources["model_failure"],
        "shortened_asks": model_jobs.shortened_asks(session.pk),
        "alarms": list(map(str, other_models(session))),
        "cost": standing.spent,
        "reused_calls": session.calls.filter(reused=True).count(),
        "workers": runs.shares(session),
        "out": str(out),
    }


def sound_alarms(session: Session) -> None:
    for other in other_models(session):
        say(f"ALARM: {other}")


def judge(session: Session, standing: Standing, again: str) -> None:
    """A run that is unfinished, or in which a model mostly failed, must not look healthy."""
    sound_alarms(session)
    if standing.troubles:
        trouble = "\n".join(standing.troubles)
        session.refresh_from_db(fields=["alarm"])
        more = " --max-cost NEW_TOTAL" if session.is_capped else ""
        raise CommandError(
            f"The run is unfinished.\n{trouble}\nOnce that is put right: {again}{more}"
        )
    # A fork that changed nothing is as short as its parent.
    cut = 0 if session.parent_id else session.logs.filter(outcome="ended").count()
    if cut:
        raise CommandError(f"The run was ended early, which cut short {cut:,} of its societies.")
    if failing := failing_agents(session):
        raise CommandError(
            f"Most asks to {', '.join(failing)} failed, and got the game's default. "
            "model_calls.jsonl says why."
        )
    if not all(other.own_server for other in other_models(session)):
        raise CommandError("Another model replied. decisions.csv says where, under served_by.")
