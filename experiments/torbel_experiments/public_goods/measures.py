"""Measures over the rows of the `public_goods` and `punishments` tables, in memory or from CSV.

Only choices count: what a time-out, a model's failure or a fork put in is set aside. A measure with
nothing to count is None.
"""

from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

from torbel.engine.findings import UNCHOSEN, Row

_GROUP_ROUND = ("session", "treatment", "society", "part", "generation", "play", "round", "group")


def mean_contribution(rows: Iterable[Row]) -> float | None:
    tokens = _contributions(rows)
    return _ratio(sum(tokens), len(tokens))


def mean_contribution_by_round(rows: Iterable[Row]) -> dict[int, float | None]:
    rounds: dict[int, list[Row]] = defaultdict(list)
    for row in rows:
        rounds[int(row["round"])].append(row)
    return {round: mean_contribution(rounds[round]) for round in sorted(rounds)}


def free_rider_share(rows: Iterable[Row]) -> float | None:
    """The share of contributions that are zero."""
    tokens = _contributions(rows)
    return _ratio(tokens.count(0), len(tokens))


def efficiency(rows: Iterable[Row]) -> float | None:
    """Earnings as a share of the most that the groups could have earned."""
    whole = _whole_rounds(rows)
    return _ratio(_total(whole, "earned"), _total(whole, "optimum"))


def surplus_share(rows: Iterable[Row]) -> float | None:
    """What was earned beyond the endowments, as a share of the most that could have been. Unlike
    `efficiency`, the same contributions give the same share at any return."""
    whole = _whole_rounds(rows)
    kept = _total(whole, "endowment")
    return _ratio(_total(whole, "earned") - kept, _total(whole, "optimum") - kept)


def antisocial_share(punishments: Iterable[Row]) -> float | None:
    """The share of points aimed at someone who contributed at least as much as the giver."""
    rows = list(filter(_all_chosen, punishments))
    antisocial = [r for r in rows if int(r["target_contribution"]) >= int(r["giver_contribution"])]
    return _ratio(_total(antisocial, "points"), _total(rows, "points"))


def _whole_rounds(rows: Iterable[Row]) -> list[Row]:
    """One member's failure changes what all earn, so that group's round is left out whole."""
    groups: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for row in rows:
        groups[tuple(map(row.get, _GROUP_ROUND))].append(row)
    return [row for group in groups.values() if all(map(_all_chosen, group)) for row in group]


def _contributions(rows: Iterable[Row]) -> list[int]:
    return [int(row["contribution"]) for row in rows if row.get("source") not in UNCHOSEN]


def _all_chosen(row: Row) -> bool:
    return not any(column.endswith("source") and row[column] in UNCHOSEN for column in row)


def _total(rows: Iterable[Row], column: str) -> Decimal:
    return sum((Decimal(str(row[column])) for row in rows), Decimal(0))


def _ratio(part: Decimal | int, whole: Decimal | int) -> float | None:
    return float(Decimal(part) / whole) if whole else None
