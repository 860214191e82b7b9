"""From observations to one number for each society, and contrasts between those."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from math import isclose
from typing import NamedTuple, TypeVar

from torbel import stats
from torbel.analysis.reports.dataset import counts, unit_of
from torbel.engine.findings import Observation, compared_pairs
from torbel.stats import Estimate

Group = TypeVar("Group", bound=Hashable)
Sample = dict[tuple[str, int], float]


class Contrast(NamedTuple):
    """With no `second`, the first is tested against 0."""

    first: str
    second: str
    estimate: Estimate


def samples(
    observations: Iterable[Observation], group: Callable[[Observation], Group | None]
) -> dict[Group, Sample]:
    """Each society's mean, by group. What has no group is left out, and so is any default."""
    sums: dict[tuple[Group, tuple[str, int]], list[float]] = defaultdict(lambda: [0.0, 0.0])
    for seen in observations:
        if counts(seen) and (name := group(seen)) is not None:
            total = sums[name, unit_of(seen)]
            total[0] += float(seen.value) * seen.weight
            total[1] += seen.weight
    found: dict[Group, Sample] = defaultdict(dict)
    for (name, society), (value, weight) in sums.items():
        found[name][society] = value / weight
    return dict(found)


def treatment_of(seen: Observation) -> str:
    return str(seen.row["treatment"])


def in_order(groups: Mapping[str, Sample], names: Iterable[str]) -> dict[str, Sample]:
    return {name: groups[name] for name in names if name in groups}


def among(groups: Mapping[str, Sample]) -> Iterator[Contrast]:
    """In pairs, where the groups continue the same societies."""
    for earlier, later in compared_pairs(list(groups)):
        estimate = next(against(groups[later], groups[earlier]))
        yield Contrast(later, earlier, estimate)


def against(first: Sample, second: Sample, shared: bool = False) -> Iterator[Estimate]:
    """Paired in the societies that have both, and unpaired between those that have only one.

    A `shared` outcome is the same for both where they only ever played each other.
    """
    both = [(first[society], second[society]) for society in first if society in second]
    gaps = [0 if isclose(one, other) else one - other for one, other in both]
    if any(gaps) if shared else gaps:
        yield stats.mean(gaps)
    only_first = [value for society, value in first.items() if society not in second]
    only_second = [value for society, value in second.items() if society not in first]
    if only_first and only_second:
        yield stats.compare(only_first, only_second)
