"""Intervals and tests. Every number that comes in is one society's.

Two sides are compared by a t test whose critical value is halfway between Welch's and Banerjee's
(1961). With few normal values and unequal spreads, Welch's rejects up to 6.4% of true nulls, and
Banerjee's as few as 1.8%. Halfway, it is 2.7% to 5.4%.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import comb, exp, log, prod, sqrt
from typing import SupportsFloat

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import brentq
from scipy.special import stdtrit

from torbel.engine.findings import FEWEST_SOCIETIES

_LEAST_P = 1e-30

Numbers = NDArray[np.float64]
Values = Iterable[SupportsFloat]


@dataclass(frozen=True)
class Estimate:
    value: float
    # The societies behind it, on each side.
    societies: tuple[int, ...]
    # 95%. None with too few societies, or with no spread among them to judge by.
    interval: tuple[float, float] | None = None
    # Two-sided. None with too few societies.
    p: float | None = None

    @property
    def difference(self) -> float:
        return self.value

    @property
    def is_all_alike(self) -> bool:
        """Every society gave the same number, so no test could have found anything."""
        return self.p == 1 and self.interval is None


def compare(first: Values, second: Values) -> Estimate:
    """The mean of `first` minus that of `second`, which hold one number for each society."""
    return across([(first, second)])


def across(strata: Sequence[tuple[Values, Values]]) -> Estimate:
    """`compare`, averaged with equal weight over strata."""
    pairs = [(_numbers(first), _numbers(second)) for first, second in strata]
    sides = list(zip(*pairs, strict=True))
    value = float(np.mean([a.mean() - b.mean() for a, b in pairs]))
    sizes = tuple(sum(map(len, side)) for side in sides)
    if min(sizes) < FEWEST_SOCIETIES or any(len(cell) < 2 for pair in pairs for cell in pair):
        return Estimate(value, sizes)
    if errors := [_error(side) for side in sides if any(map(_varies, side))]:
        return tested(value, sizes, errors)
    # With no spread, p is the chance that dealing the societies at random parts them so cleanly.
    apart = [(a, b) for a, b in pairs if _varies(np.concatenate([a, b]))]
    if not apart:
        return Estimate(0, sizes, p=1)
    one_way = len({bool(a[0] > b[0]) for a, b in apart}) == 1
    deals = prod(comb(len(a) + len(b), len(a)) for a, b in apart)
    return Estimate(value, sizes, p=min(1, 2 / deals) if one_way else 1)


def mean(values: Values) -> Estimate:
    """Tested against 0, as for one difference from each society."""
    x = _numbers(values)
    if len(x) < FEWEST_SOCIETIES:
        return Estimate(float(x.mean()), (len(x),))
    if _varies(x):
        return tested(float(x.mean()), (len(x),), [_error([x])])
    # With no spread, p is the chance that all would have the same sign.
    return Estimate(float(x.mean()), (len(x),), p=2.0 ** (1 - len(x)) if x[0] else 1)


def holm(ps: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(ps) - rank) * ps[index]))
    return adjusted


def _numbers(values: Values) -> Numbers:
    x = np.array(list(values), dtype=float)
    if not (len(x) and np.isfinite(x).all()):
        raise ValueError("Give one finite number for each society, and at least one society.")
    return x


def _varies(x: Numbers) -> bool:
    return bool(np.ptp(x) > 1e-12 * np.abs(x).max())


def _error(cells: Sequence[Numbers]) -> tuple[float, float]:
    """The variance of the cells' average mean, and its degrees of freedom by Satterthwaite."""
    each = np.array([cell.var(ddof=1) / len(cell) for cell in cells]) / len(cells) ** 2
    shares = each / each.sum()
    return float(each.sum()), float(1 / (shares**2 / [len(cell) - 1 for cell in cells]).sum())


def tested(value: float, sizes: tuple[int, ...], errors: list[tuple[float, float]]) -> Estimate:
    """`errors` has the variance and degrees of freedom of each independent side. p is the level
    at which the interval just reaches 0, so the two never disagree."""
    total = sum(var for var, _ in errors)
    pooled = 1 / sum((var / total) ** 2 / freedom for var, freedom in errors)

    def half_width(level: float) -> float:
        banerjee = sqrt(sum(stdtrit(freedom, level / 2) ** 2 * var for var, freedom in errors))
        return float(banerjee - stdtrit(pooled, level / 2) * sqrt(total)) / 2

    p = _LEAST_P
    if half_width(1) >= abs(value):
        p = 1
    elif half_width(_LEAST_P) > abs(value):
        p = exp(brentq(lambda level: half_width(exp(level)) - abs(value), log(_LEAST_P), 0))
    half = half_width(0.05)
    return Estimate(value, sizes, (value - half, value + half), p)
