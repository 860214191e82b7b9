"""The donor game in the report."""

from collections.abc import Iterator
from operator import itemgetter

from torbel.engine.findings import Evidence, Finding, Outcome, observed


def findings(evidence: Evidence) -> Iterator[Finding]:
    scores = evidence.scores()
    yield Outcome(
        "Resources",
        observed(scores, itemgetter("points")),
        "What a player held at the end of a play, in finished generations.",
        over=["generation"],
    )
    last = [row for row in scores if 1 < row["generation"] == evidence.settings(row)["generations"]]
    yield Outcome(
        "Resources in the last generation",
        observed(last, itemgetter("points")),
        "Only societies that finished their last generation.",
    )
    able = [row for row in evidence.choices("donor") if row["held"]]
    yield Outcome(
        "Share given",
        observed(able, lambda row: row["given"] / row["held"], "donor"),
        "A donation as a share of what the donor held. Donors who held nothing are left out.",
        share=True,
        over=["generation", "round"],
    )
