"""Intervals and permutation tests. Every number that comes in is one society's."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import comb, prod

import numpy as np
from numpy.typing import NDArray
from scipy.special import stdtr, stdtrit

# The fewest with which a two-sided permutation test can fall below 0.05: 2/70 and 2/64.
FEWEST_A_SIDE = 4
FEWEST_PAIRS = 6
EXACT_UP_TO = 20_000
DRAWS = 9_999
_SEED = 1
_CELLS_AT_ONCE = 1_000_000
_ROUNDING = 1e-9

Numbers = NDArray[np.float64]
Interval = tuple[float, float]


@dataclass(frozen=True)
class Estimate:
    value: float
    # The societies behind it, on each side.
    societies: tuple[int, ...]
    # 95%. None with too few societies, or with no spread among them to judge by.
    interval: Interval | None = None
    p: float | None = None
    exact: bool = False


def mean(values: Sequence[float]) -> Estimate:
    x = np.array(values, dtype=float)
    interval = None
    if len(x) >= FEWEST_A_SIDE and _varies(x):
        interval = _around(x.mean(), x.var(ddof=1) / len(x), len(x) - 1)
    return Estimate(float(x.mean()), (len(x),), interval)


def between(first: Sequence[float], second: Sequence[float]) -> Estimate:
    """First minus second, in different societies: Welch's interval, and his t permuted."""
    a, b = np.sort(np.array(first, dtype=float)), np.sort(np.array(second, dtype=float))
    value, sizes = float(a.mean() - b.mean()), (len(a), len(b))
    if min(sizes) < FEWEST_A_SIDE:
        return Estimate(value, sizes)
    pooled = np.concatenate([a, b])
    exact = comb(len(pooled), len(a)) <= EXACT_UP_TO
    if not _varies(pooled):
        return Estimate(0, sizes, p=1, exact=exact)
    interval, least_p = None, 0.0
    if _varies(a) or _varies(b):
        va, vb = a.var(ddof=1) / len(a), b.var(ddof=1) / len(b)
        freedom = (va + vb) ** 2 / (va**2 / (len(a) - 1) + vb**2 / (len(b) - 1))
        interval = _around(value, va + vb, freedom)
        # Permuting alone rejects too often where the smaller side is the more varied.
        if len(a) != len(b):
            least_p = float(2 * stdtr(freedom, -abs(value) / np.sqrt(va + vb)))
    difference, variance = _dealt((pooled - pooled.mean()) / pooled.std(), len(a), exact)
    t = difference / np.sqrt(np.maximum(variance, _ROUNDING))
    return Estimate(value, sizes, interval, max(_as_extreme(t), least_p), exact)


def across(strata: Sequence[tuple[Sequence[float], Sequence[float]]]) -> Estimate:
    """`between`, averaged over strata. Societies are permuted within their own stratum."""
    if len(strata) == 1:
        return between(*strata[0])
    pairs = [[np.sort(np.array(side, dtype=float)) for side in stratum] for stratum in strata]
    cells = [side for pair in pairs for side in pair]
    value = float(np.mean([a.mean() - b.mean() for a, b in pairs]))
    sizes = (sum(map(len, cells[::2])), sum(map(len, cells[1::2])))
    if min(map(len, cells)) < 2:
        return Estimate(value, sizes)
    exact = prod(comb(len(a) + len(b), len(a)) for a, b in pairs) <= EXACT_UP_TO
    pooled = [np.concatenate(pair) for pair in pairs]
    if not any(map(_varies, pooled)):
        return Estimate(0, sizes, p=1, exact=exact)
    interval, least_p = None, 0.0
    if any(map(_varies, cells)):
        each = np.array([cell.var(ddof=1) / len(cell) for cell in cells]) / len(pairs) ** 2
        freedom = each.sum() ** 2 / (each**2 / [len(cell) - 1 for cell in cells]).sum()
        interval = _around(value, each.sum(), freedom)
        if any(len(a) != len(b) for a, b in pairs):
            least_p = float(2 * stdtr(freedom, -abs(value) / np.sqrt(each.sum())))
    random, scale = np.random.default_rng(_SEED), max(x.std() for x in pooled)
    totals = np.zeros((2, 1))
    for (a, _), x in zip(pairs, pooled, strict=True):
        dealt = np.array(_dealt((x - x.mean()) / scale, len(a), exact))
        if exact:
            totals = (totals[:, :, None] + dealt[:, None, :]).reshape(2, -1)
        else:  # Strata of one size have the same draws, so each takes them in its own order.
            totals = totals + dealt[:, [0, *(1 + random.permutation(DRAWS))]]
    t = totals[0] / np.sqrt(np.maximum(totals[1], _ROUNDING))
    return Estimate(value, sizes, interval, max(_as_extreme(t), least_p), exact)


def _dealt(x: Numbers, first: int, exact: bool) -> tuple[Numbers, Numbers]:
    """For each way to deal centred values to two sides: their difference, and its variance."""
    second = len(x) - first
    splits = _splits(first, second, exact)
    sums, squares = _totals(splits, x), _totals(splits, x**2)
    mean_a, mean_b = sums / first, -sums / second
    variance = (squares / first - mean_a**2) / (first - 1)
    variance += (((x**2).sum() - squares) / second - mean_b**2) / (second - 1)
    return mean_a - mean_b, variance


def within(differences: Sequence[float]) -> Estimate:
    """One difference from each society: a t interval, and a test that flips their signs."""
    x = np.sort(np.array(differences, dtype=float))
    if len(x) < FEWEST_PAIRS:
        return Estimate(float(x.mean()), (len(x),))
    exact = 2 ** len(x) <= EXACT_UP_TO
    sums = 2 * _totals(_flips(len(x), exact), x) - x.sum()
    p = _as_extreme(sums / (np.abs(x).sum() or 1))
    return Estimate(float(x.mean()), (len(x),), mean(differences).interval, p, exact)


def holm(ps: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(ps), 0.0
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        adjusted[index] = highest = max(highest, min(1.0, (len(ps) - rank) * ps[index]))
    return adjusted


def _varies(x: Numbers) -> bool:
    return bool(np.ptp(x) > 1e-12 * np.abs(x).max())


def _around(value: float, variance: float, freedom: float) -> Interval:
    half = stdtrit(freedom, 0.975) * np.sqrt(variance)
    return float(value - half), float(value + half)


def _as_extreme(statistics: Numbers) -> float:
    """The first is the observed one. It counts too, so a drawn p is never 0."""
    size = np.abs(statistics)
    return float(np.mean(size >= size[0] * (1 - _ROUNDING) - _ROUNDING))


def _totals(masks: NDArray[np.bool_], x: Numbers) -> Numbers:
    pieces = np.array_split(masks, masks.size // _CELLS_AT_ONCE + 1)
    return np.concatenate([(piece * x).sum(axis=1) for piece in pieces])


@lru_cache(maxsize=4)
def _splits(first: int, second: int, exact: bool) -> NDArray[np.bool_]:
    """Ways to deal the societies to two sides, beginning with the real one."""
    real = np.arange(first + second) < first
    if exact:
        chosen = np.array(list(combinations(range(len(real)), first)))
        masks = np.zeros((len(chosen), len(real)), dtype=bool)
        np.put_along_axis(masks, chosen, True, axis=1)
        return masks
    drawn = np.random.default_rng(_SEED).permuted(np.tile(real, (DRAWS, 1)), axis=1)
    return np.vstack([real, drawn])


@lru_cache(maxsize=4)
def _flips(count: int, exact: bool) -> NDArray[np.bool_]:
    """Which differences keep their sign, beginning with all."""
    if exact:
        return np.array(list(product((True, False), repeat=count)))
    drawn = np.random.default_rng(_SEED).integers(2, size=(DRAWS, count), dtype=bool)
    return np.vstack([np.ones(count, dtype=bool), drawn])
