"""A stored session, as data frames and a report."""

import os
import warnings
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from torbel.api import host
from torbel.api.errors import TorbelError
from torbel.api.page import Page
from torbel.studies.problems import suggestion

if TYPE_CHECKING:
    import pandas as pd

    from torbel.analysis.exports.writer import Format
    from torbel.storage.models import Session

_SHOWN = ["treatment", "society", "round", "seat", "agent", "persona", "name", "source", "chosen"]


@dataclass(frozen=True, repr=False)
class Results:
    """A session. Its tables are read when one is first wanted, all at the same moment."""

    session: str
    name: str
    summary: str
    # The dollars that its model calls cost.
    cost: Decimal
    # Why its data is not that of a whole, sound run. Empty if it is.
    problem: str

    @classmethod
    def of(cls, session: "Session") -> "Results":
        """Inside `host.call`."""
        from torbel.batch import health, progress, runs

        standing = runs.standing(session.pk)
        if not session.batch:
            problem = health.model_problem(session)
        else:
            problem = health.problem(session, standing, AGAIN, ", with a higher max_cost")
        if not (problem or session.ended) and standing.finished < standing.societies:
            problem = "The session is unfinished."
        return cls(session.pk, session.name, progress.describe(standing), standing.spent, problem)

    @property
    def decisions(self) -> "pd.DataFrame":
        return self.table("decisions")

    @property
    def scores(self) -> "pd.DataFrame":
        return self.table("scores")

    @property
    def calls(self) -> "pd.DataFrame":
        """Each request to a model, with its reply or its failure."""

        def work() -> "pd.DataFrame":
            from torbel.analysis.exports.frames import calls_frame

            return calls_frame(stored(self))

        return host.call(work)

    @property
    def tables(self) -> list[str]:
        return sorted(self._frames)

    def table(self, name: str) -> "pd.DataFrame":
        """Any table of the export. Changing the frame does not change these results."""
        if name not in self._frames:
            raise TorbelError(f"There is no table {name!r}." + suggestion(name, self._frames))
        return self._frames[name].copy()

    def report(self) -> Page:
        def work() -> Page:
            from torbel.analysis.reports.page import report_with_latex

            html, tex, cautions = report_with_latex([stored(self)], {})
            return Page(html, f"The report of {self.name}", cautions, latex=tex)

        return host.call(work)

    def export(self, folder: str | os.PathLike[str], format: "Format" = "csv") -> Path:
        """Writes what `torbel export` does."""
        out = Path(folder).expanduser()

        def work() -> None:
            from typing import get_args

            from torbel.analysis.exports.writer import Format, export

            if format not in (formats := get_args(Format)):
                raise TorbelError(f"There is no format {format!r}." + suggestion(format, formats))
            export([stored(self)], out, format=format)

        host.call(work)
        return out

    @cached_property
    def _frames(self) -> "dict[str, pd.DataFrame]":
        def work() -> "dict[str, pd.DataFrame]":
            from torbel.analysis.exports.frames import frames

            return frames([stored(self)])

        return host.call(work)

    def __repr__(self) -> str:
        return f"Session {self.session} of {self.name}: {self.summary}.\n{self.problem}".strip()

    def _repr_html_(self) -> str:
        head = f"<b>{escape(self.name)}</b>, session {self.session}: {escape(self.summary)}."
        style = "white-space:pre-wrap;border-left:4px solid #c22;padding-left:.6em"
        problem = f'<p style="{style}"><b>{escape(self.problem)}</b></p>' if self.problem else ""
        decisions = self._frames["decisions"]
        first = decisions.head().filter(_SHOWN).dropna(axis="columns", how="all")
        table = first.to_html(index=False, na_rep="") if len(first) else ""
        filled = (f"{name} ({len(rows):,})" for name, rows in self._frames.items() if len(rows))
        # Without these classes, a notebook would typeset what a player wrote between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore" style="overflow-x:auto">'
            f"<p>{head}</p>{problem}{table}"
            f"<p>Tables, with their rows: {escape(', '.join(filled) or 'none')}.</p></div>"
        )


AGAIN = "run the same call again"


def load(session: str) -> Results:
    """Any stored session, by its id. It warns of one that is unfinished, or whose models failed."""
    results = host.call(lambda: Results.of(stored(session)))
    if results.problem:
        warnings.warn(f"Session {results.session}: {results.problem}", stacklevel=2)
    return results


def stored(session: "str | Results") -> "Session":
    """Its row. Inside `host.call`."""
    from torbel.sessions.lookup import find_session

    return find_session(session.session if isinstance(session, Results) else session)
