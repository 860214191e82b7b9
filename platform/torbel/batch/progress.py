"""Shows how far a run has come."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

from torbel.batch.runs import Standing
from torbel.infra.process import say

Show = Callable[[Standing], None]

# Where there is no bar to redraw, as in a log file.
_SECONDS_A_LINE = 30
_SECONDS_TO_JUDGE_PACE = 2


def describe(standing: Standing) -> str:
    words = f"{standing.finished} of {standing.societies} societies, "
    decisions = standing.sources.total()
    words += f"{decisions:,} decision{'s' * (decisions != 1)}"
    if failures := standing.sources["model_failure"]:
        words += f", {failures:,} MODEL FAILURES"
    return f"{words}, ${standing.spent:,.2f}" if standing.spent else words


@contextmanager
def progress_bar() -> Iterator[Progress]:
    columns = BarColumn(20), TaskProgressColumn(), TextColumn("{task.description}")
    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(*columns, console=console, redirect_stdout=False, disable=hidden) as progress:
        yield progress


@contextmanager
def in_terminal() -> Iterator[Show]:
    pace = Pace()
    with progress_bar() as progress:
        bar = progress.add_task("", total=1)

        def show(standing: Standing) -> None:
            words = pace.describe(standing)
            progress.update(bar, completed=standing.progress, description=words)
            if progress.disable and pace.line_is_due():
                say(f"{standing.progress:.0%}: {words}")

        yield show


class Pace:
    def __init__(self) -> None:
        self._began = self._last_line = time.monotonic()
        self._start: float | None = None

    def describe(self, standing: Standing) -> str:
        """With the time left, at the rate since this began. A resumed run began part of the way."""
        self._start = standing.progress if self._start is None else self._start
        seconds, gained = time.monotonic() - self._began, standing.progress - self._start
        if not standing.moving or gained <= 0 or seconds < _SECONDS_TO_JUDGE_PACE:
            return describe(standing)
        left = round(seconds * (1 - standing.progress) / gained)
        return f"{describe(standing)}, {left // 3600}:{left // 60 % 60:02}:{left % 60:02} left"

    def line_is_due(self) -> bool:
        if due := time.monotonic() - self._last_line >= _SECONDS_A_LINE:
            self._last_line = time.monotonic()
        return due
