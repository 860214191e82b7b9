"""Weighted least squares, with errors that are clustered and hold with few clusters.

The variance is Bell and McCaffrey's (2002) CR2. Their degrees of freedom assume that all clusters
have one spread, and are far too many when one treatment hardly varies. So they are worked out again
with a spread for each group of clusters, as in Welch's test, and the smaller number is used.
statsmodels has neither CR2 nor these degrees of freedom.
"""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

Numbers = NDArray[np.float64]
_TINY = 1e-9


@dataclass(frozen=True)
class Effect:
    value: float
    # The standard error. It is 0 with no spread, and None if one cluster alone decides a part of
    # the value, so that its spread cannot be known.
    error: float | None = None
    freedom: float | None = None
    # 95%, and two-sided.
    interval: tuple[float, float] | None = None
    p: float | None = None


class Regression:
    def __init__(
        self,
        y: ArrayLike,
        x: ArrayLike,
        weights: ArrayLike,
        clusters: Sequence[Hashable],
        groups: Sequence[Hashable],
    ) -> None:
        """Each has an entry for each row. `groups`, such as treatments, may differ in spread.
        Columns of `x` may repeat each other."""
        root = np.sqrt(np.asarray(weights, dtype=float))
        self._y, design = root * np.asarray(y, dtype=float), root[:, None] * np.asarray(x, float)
        if not (np.isfinite(self._y).all() and np.isfinite(design).all()):
            raise ValueError("Give only finite numbers.")
        lengths = np.linalg.norm(design, axis=0)
        self._scales = np.where(lengths > 0, lengths, 1)
        basis, sizes, axes = np.linalg.svd(design / self._scales, full_matrices=False)
        kept = sizes > _TINY * sizes[0]
        self._basis, self._sizes, self._axes = basis[:, kept], sizes[kept], axes[kept]
        self._residuals = self._y - self._basis @ (self._basis.T @ self._y)

        members: dict[Hashable, list[int]] = defaultdict(list)
        for row, cluster in enumerate(clusters):
            members[cluster].append(row)
        self._cluster, self._group = np.empty(len(root), int), np.empty(len(members), int)
        self._adjusted, self._unseen = np.empty_like(self._basis), np.empty_like(self._basis)
        kinds: dict[frozenset[Hashable], int] = {}
        for number, rows in enumerate(members.values()):
            self._cluster[rows] = number
            self._group[number] = kinds.setdefault(frozenset(groups[r] for r in rows), len(kinds))
            # CR2 undoes the shrinking of a cluster's residuals by its own pull on the fit.
            left, pull, right = np.linalg.svd(self._basis[rows], full_matrices=False)
            seen = 1 - pull**2 > _TINY
            self._adjusted[rows] = left * (seen * pull / np.sqrt(1 - seen * pull**2)) @ right
            self._unseen[rows] = left * ~seen @ right

    def effect(self, contrast: ArrayLike) -> Effect | None:
        """A weighted sum of the coefficients. None if the data cannot tell it from the others."""
        wanted = np.asarray(contrast, dtype=float) / self._scales
        within = self._axes @ wanted
        if np.linalg.norm(wanted - self._axes.T @ within) > 1e-6 * np.linalg.norm(wanted):
            return None
        loading = within / self._sizes
        value, length = float(self._basis @ loading @ self._y), np.linalg.norm(loading)
        if np.linalg.norm(self._unseen @ loading) > 1e-6 * length:
            return Effect(value)
        influence = self._adjusted @ loading
        parts = np.bincount(self._cluster, influence * self._residuals).astype(float) ** 2
        error = sqrt(parts.sum())
        if error <= 1e-12 * length * np.linalg.norm(self._y):
            return Effect(value, 0)
        freedom = self._freedom(influence, parts)
        half = float(stdtrit(freedom, 0.975)) * error
        p = 2 * float(stdtr(freedom, -abs(value) / error))
        return Effect(value, error, freedom, (value - half, value + half), p)

    def _freedom(self, influence: Numbers, parts: Numbers) -> float:
        own = np.bincount(self._cluster, influence**2)
        fitted = np.zeros((len(own), len(self._sizes)))
        np.add.at(fitted, self._cluster, influence[:, None] * self._basis)
        expected = np.bincount(self._group, own - (fitted**2).sum(axis=1))
        found = np.bincount(self._group, parts)
        spreads = found / np.maximum(expected, _TINY * expected.sum())

        def satterthwaite(spread: Numbers) -> float:
            """The parts' covariance is a diagonal plus `left @ right.T`. It is never formed, since
            there may be thousands of clusters."""
            scaled = spread[:, None] * fitted
            mixed = self._basis.T @ (spread[self._cluster, None] * self._basis)
            left, right = np.hstack([fitted @ mixed - scaled, -fitted]), np.hstack([fitted, scaled])
            diagonal, rest, small = spread * own, (left * right).sum(axis=1), right.T @ left
            squares = (diagonal**2 + 2 * diagonal * rest).sum() + (small * small.T).sum()
            return float((diagonal + rest).sum() ** 2 / squares)

        usual = min(satterthwaite(np.ones(len(own))), satterthwaite(spreads[self._group]))
        # Like Welch's, that test rejects up to 6% of true nulls with four clusters in a group.
        # Half a degree less mends it. No test needs fewer than its smallest group has alone.
        smallest = np.bincount(self._group)[expected > _TINY * expected.sum()].min()
        return min(usual, max(usual - 0.5, float(smallest - 1), 1))
