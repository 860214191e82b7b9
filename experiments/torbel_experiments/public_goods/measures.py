"""Measures over the rows of the game's tables, in memory or from CSV.

Only choices count: what a time-out, a model's failure or a fork put in is set aside. A measure with
nothing to count is None.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from decimal import Decimal
from math import sqrt, tanh
from statistics import NormalDist, correlation
from typing import Any

from torbel.engine.findings import UNCHOSEN, Row

_GROUP_ROUND = ("session", "treatment", "society", "part", "generation", "play", "round", "group")
_ONE_PERCENT = NormalDist().inv_cdf(0.995)

FREE_RIDER, CONDITIONAL_COOPERATOR, OTHER = "free rider", "conditional cooperator", "other"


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


def mean_schedule(lines: Iterable[Row]) -> dict[int, float | None]:
    """From rows of `contribution_tables`, the mean contribution for each mean of the others."""
    means: dict[int, list[Row]] = defaultdict(list)
    for line in lines:
        means[int(line["others_mean"])].append(line)
    return {mean: mean_contribution(means[mean]) for mean in sorted(means)}


def typed_tables(lines: Iterable[Row]) -> list[tuple[Row, str]]:
    """The first row and the type of each table that was chosen."""
    tables: dict[tuple[Any, ...], list[Row]] = defaultdict(list)
    for line in sorted(filter(_all_chosen, lines), key=lambda line: int(line["others_mean"])):
        tables[tuple(map(line.get, (*_GROUP_ROUND, "seat")))].append(line)
    return [(table[0], type_of(_contributions(table))) for table in tables.values()]


def type_shares(lines: Iterable[Row]) -> dict[str, float | None]:
    types = [kind for _, kind in typed_tables(lines)]
    kinds = (FREE_RIDER, CONDITIONAL_COOPERATOR, OTHER)
    return {kind: _ratio(types.count(kind), len(types)) for kind in kinds}


def type_of(schedule: Sequence[int]) -> str:
    """`schedule` has the contributions for the others' means of 0, 1, 2 and so on."""
    if len(set(schedule)) == 1:
        return OTHER if schedule[0] else FREE_RIDER
    rises = list(schedule) == sorted(schedule) or _rises_significantly(schedule)
    return CONDITIONAL_COOPERATOR if rises else OTHER


def _rises_significantly(schedule: Sequence[int]) -> bool:
    """Spearman's correlation, two-sided at 1%, by Fisher's z with its variance for ranks."""
    if (count := len(schedule)) <= 3:
        return False
    ordered = sorted(schedule)
    ranks = [ordered.index(tokens) + (ordered.count(tokens) - 1) / 2 for tokens in schedule]
    return correlation(range(count), ranks) > tanh(_ONE_PERCENT * sqrt(1.06 / (count - 3)))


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
