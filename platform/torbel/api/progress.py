"""A run's progress bar: in a notebook's cell, or else in the terminal."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from html import escape

from torbel.batch.progress import Pace, Show, in_terminal
from torbel.batch.runs import Standing


def showing(wanted: bool) -> AbstractContextManager[Show]:
    if not wanted:
        return nullcontext(lambda _: None)
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return _in_notebook() if hasattr(shell, "kernel") else in_terminal()


@contextmanager
def _in_notebook() -> Iterator[Show]:
    """Plain HTML, which needs no widgets."""
    pace = Pace()
    shown = sys.modules["IPython.display"].display(_bar(0, ""), raw=True, display_id=True)

    def show(standing: Standing) -> None:
        shown.update(_bar(standing.progress, pace.describe(standing)), raw=True)

    yield show


def _bar(share: float, words: str) -> dict[str, str]:
    text = f"{share:.0%} {words}"
    bar = f'<progress value="{share:.3f}" aria-label="Played"></progress>'
    return {"text/plain": text, "text/html": f"{bar} {escape(text)}"}
