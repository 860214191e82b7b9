"""Sessions' agents against people, as rows and as a page of its own."""

import base64
from collections.abc import Iterator, Sequence

from torbel.analysis.exports.rows import session_rows
from torbel.analysis.reports import latex
from torbel.analysis.reports.blocks import Section
from torbel.analysis.reports.cautions import of_sessions
from torbel.analysis.reports.dataset import PEOPLE, Dataset
from torbel.analysis.reports.likeness import sections
from torbel.analysis.reports.likeness.comparisons import comparisons
from torbel.analysis.reports.likeness.sides import Sides
from torbel.analysis.reports.rendering import rendered
from torbel.analysis.standalone import one_file
from torbel.sessions.interventions import Refused
from torbel.sessions.lifecycle import design_of
from torbel.stats.likeness import MARGIN
from torbel.storage.database import snapshot
from torbel.storage.models import Session

_WIDEST = 2


class Likeness:
    def __init__(self, sessions: Sequence[Session], margin: float | None = None) -> None:
        self._sessions, self._margin = sessions, check_margin(margin)
        dataset = Dataset()
        with snapshot():
            for each in sessions:
                dataset.add(each.pk, design_of(each.pk), session_rows(each, frames=False), ())
        sides = Sides(dataset)
        self.found, mismatches = comparisons(sides, self._margin), [*sides.mismatches()]
        if not self.found:
            raise Refused("\n".join([_why_none(dataset), *mismatches]))
        self.cautions = [*of_sessions(sessions, dataset), *mismatches, *_failures(dataset)]

    def page(self) -> tuple[str, str]:
        """As HTML, and its tables as LaTeX."""
        card = Section("Scorecard", [sections.scorecard(self.found, self._margin)])
        shown = [rendered(section) for section in (card, *sections.games(self.found))]
        tex = latex.document(shown, self.cautions, "")
        context = {
            "kind": "likeness",
            "cautions": self.cautions,
            "sections": shown,
            "margin": f"{self._margin:g}",
            "latex": base64.b64encode(tex.encode()).decode(),
        }
        return one_file("report/likeness.html", self._sessions, context), tex


def check_margin(margin: float | None) -> float:
    if margin is not None and not 0 < margin <= _WIDEST:
        raise Refused(f"The margin must be above 0 and at most {_WIDEST} standard deviations.")
    return margin or MARGIN


def _failures(dataset: Dataset) -> Iterator[str]:
    if failed := sum(each.total() for each in dataset.failures.values()):
        yield (
            f"Asks that a model failed to answer: {failed:,}. They are left out, and the "
            "verdicts are about the rest."
        )


def _why_none(dataset: Dataset) -> str:
    if not any(actor != PEOPLE for name in dataset.treatments for actor in dataset.lineup(name)):
        return "No agent played in these sessions. Name a session of agents beside them."
    return (
        "There are no people to compare with, or no choices yet. Add a session in which people "
        "played the same game with the same settings and wording, or play a game that has a "
        "published baseline, such as dictator."
    )
