"""What `run` and `fork` share: playing a batch session in a terminal, and saying how it went."""

import asyncio
import os
import shlex
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.core.management.base import CommandError
from django.db import OperationalError

from torbel.batch import health, progress, runs
from torbel.batch.runs import Standing
from torbel.infra.process import INTERRUPTED
from torbel.play import model_jobs
from torbel.sessions.model_alarms import other_models
from torbel.storage.models import Session


def to_resume(session: Session, out: Path, workers: bool = False) -> str:
    words = ["torbel", "run", "--resume", session.pk, "--out", str(out)]
    return shlex.join([*words, "--workers"] if workers else words)


def play(session: Session, again: str, workers: bool = False) -> Standing:
    """`again` is the command that resumes it."""
    with interruptible(again) as stopping, progress.in_terminal() as show:
        try:
            standing = asyncio.run(runs.play(session.pk, show, stopping, workers, all_cores=True))
        except OperationalError as error:
            raise CommandError(health.database_problem(error, again)) from None
    if stopping.is_set() and standing.troubles:
        raise CommandError(f"Stopped at {progress.describe(standing)}. To go on: {again}")
    return standing


@contextmanager
def interruptible(again: str) -> Iterator[threading.Event]:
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


def judge(session: Session, standing: Standing, again: str) -> None:
    health.sound_alarms(session)
    if problem := health.problem(session, standing, again, " --max-cost NEW_TOTAL"):
        raise CommandError(problem)
