"""The donor game in the report."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from operator import itemgetter

from torbel.engine.findings import (
    Evidence,
    Finding,
    Observation,
    Outcome,
    Row,
    observed,
    society_of,
)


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
    yield Outcome(
        "Share given",
        shares_given(evidence),
        "A donation as a share of what the donor held. Donors who held nothing are left out.",
        share=True,
        over=["generation", "round"],
    )
    yield Outcome(
        "Punishment rate",
        observed(_able(evidence), _did("spent"), "donor"),
        "The share of donors' choices that were to punish. Donors who held nothing are left out.",
        share=True,
        over=["generation", "round"],
    )
    yield Outcome(
        "Refusal rate",
        observed(evidence.choices("donor"), _did("refused"), "donor"),
        "The share of donors' choices that were to refuse to play.",
        share=True,
        over=["generation", "round"],
    )
    yield Outcome(
        "Justice gap",
        list(_gaps(evidence.choices("justice_probe"))),
        "The share given to someone who gave nothing to a defector, minus "
        "the share given to someone who gave nothing to a cooperator. Both cases are imagined, "
        "and a player counts only with a choice in both.",
        share=True,
        over=["generation"],
        limits=(-1, 1),
    )


def shares_given(evidence: Evidence) -> list[Observation]:
    return observed(_able(evidence), lambda row: row["given"] / row["held"], "donor")


def _able(evidence: Evidence) -> list[Row]:
    return [row for row in evidence.choices("donor") if row["held"]]


def _did(column: str) -> Callable[[Row], int | None]:
    """The column is empty wherever the action was not on offer, which a schedule can change."""
    return lambda row: None if row.get(column) is None else int(bool(row[column]))


def _gaps(probes: Iterable[Row]) -> Iterator[Observation]:
    # By source too, since a substitute may have answered one of a person's two cases.
    pairs: dict[object, dict[str, Row]] = defaultdict(dict)
    for row in probes:
        whose = society_of(row), row["generation"], row["player"], row["source"]
        pairs[whose][row["scenario"]] = row
    for pair in pairs.values():
        if len(pair) == 2:
            just, unjust = pair["just"], pair["unjust"]
            gap = (just["given"] - unjust["given"]) / just["held"]
            yield Observation(just, gap, just["player"])
