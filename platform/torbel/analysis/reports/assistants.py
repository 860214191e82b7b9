"""How often players followed their advisers, and let their delegates decide."""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic, rate
from torbel.analysis.reports.dataset import Dataset, Part
from torbel.analysis.reports.samples import samples
from torbel.engine.assistance import DECISIONS
from torbel.engine.findings import Listing, Outcome, Row, observed

_MEASURES = {
    "followed": (
        "Advice followed",
        "adviser",
        "The answer was exactly the last advice given.",
    ),
    "delegated": ("Left to the delegate", "delegate", "The assistant made the decision."),
}
_DELEGATED = "Above, a player's results include what a delegate decided for them."


def topic(dataset: Dataset, part: Part) -> Topic:
    # Nobody chose to follow what a substitute or a delegate followed.
    rows = [row for row in dataset.parts[part].get(DECISIONS, ()) if row["source"] != "substitute"]
    found = Topic("Assistants", [_DELEGATED] if any(row["delegated"] for row in rows) else [])
    for column, (name, role, note) in _MEASURES.items():
        helped = [row for row in rows if row["role"] == role]
        if counted := [row for row in helped if row[column] is not None]:
            outcome = Outcome(name, observed(counted, itemgetter(column), player=None), note, True)
            groups = samples(outcome.observations, lambda seen: _group(dataset, seen.row))
            found.charts.append(charts.means(name, outcome, groups))
        found.listings += [_counts(dataset, name, column, helped)] if helped else []
    return found


def _group(dataset: Dataset, row: Row) -> str:
    return f"{row['treatment']}: {dataset.actor_named(row)}"


def _counts(dataset: Dataset, title: str, column: str, helped: list[Row]) -> Listing:
    groups: dict[tuple[str, ...], list[bool | None]] = defaultdict(list)
    for row in helped:
        who = str(dataset.actor_named(row))
        groups[row["treatment"], who, row["name"], row["assistant_agent"]].append(row[column])
    rows: list[Any] = [
        (*key, len(each), each.count(None), rate(each.count(True), len(each) - each.count(None)))
        for key, each in sorted(groups.items())
    ]
    columns = ("Treatment", "Group", "Decision", "Assistant", "Decisions", "Not counted", "Share")
    note = "A default is not counted, nor is a decision that was made before any advice had come."
    return Listing(title, columns, rows, note)
