"""A run's progress bar: in a notebook's cell, or else in the terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape
from typing import Any

from torbel.batch.progress import Pace, Show, in_terminal, progress_bar
from torbel.batch.runs import Standing


def showing(wanted: bool) -> AbstractContextManager[Show]:
    if not wanted:
        return nullcontext(lambda _: None)
    return _in_notebook() if _is_notebook() else in_terminal()


@contextmanager
def showing_share(wanted: bool) -> Iterator[Callable[[float], object]]:
    """For work that has no societies to count."""
    if wanted and _is_notebook():
        shown, last = _display(), _bar(0, "")

        def show(share: float) -> None:
            nonlocal last
            # Thousands of updates would flood the notebook.
            if (bar := _bar(round(share, 2), "")) != last:
                shown.update(last := bar, raw=True)

        yield show
    else:
        with progress_bar() as bars:
            task = bars.add_task("", total=1, visible=wanted)
            yield lambda share: bars.update(task, completed=share)


def _is_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


def _display() -> Any:
    return sys.modules["IPython.display"].display(_bar(0, ""), raw=True, display_id=True)


@contextmanager
def _in_notebook() -> Iterator[Show]:
    """Plain HTML, which needs no widgets."""
    pace, shown = Pace(), _display()

    def show(standing: Standing) -> None:
        shown.update(_bar(standing.progress, pace.describe(standing)), raw=True)

    yield show


def _bar(share: float, words: str) -> dict[str, str]:
    text = f"{share:.0%} {words}"
    bar = f'<progress value="{share:.3f}" aria-label="Played"></progress>'
    return {"text/plain": text, "text/html": f"{bar} {escape(text)}"}
