"""Observations that come in independent units, and intervals for any statistic of their means."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import block_diag, csr_array

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.contrasts import Estimate, Numbers, tested

# It takes each sample's means of some features. Any of them may have a row for each of many cases.
Statistic = Callable[..., Numbers]


@dataclass(frozen=True)
class Sample:
    """Each unit counts once, however many observations it has."""

    units: Sequence[Hashable]
    # How many alike units each stands for.
    counts: Numbers
    # A row for each unit, which sums to 1, and a column for each pair of a value and a step.
    shares: csr_array
    values: Numbers
    steps: Numbers

    @classmethod
    def of(cls, observations: Iterable[tuple[Hashable, float, float, float]]) -> "Sample":
        """From each one's unit, value, weight and step, such as its round."""
        names, values, weights, steps = zip(*observations, strict=True)
        units = {name: row for row, name in enumerate(dict.fromkeys(names))}
        rows = np.array([units[name] for name in names])
        pairs, columns = np.unique(np.array([values, steps], float), axis=1, return_inverse=True)
        own = np.array(weights, float)
        shares = csr_array((own / np.bincount(rows, own)[rows], (rows, columns)))
        return cls(list(units), np.ones(len(units)), shares, *pairs)

    @classmethod
    def counted(cls, counts: Mapping[float, int], units: int | None = None) -> "Sample":
        """From how often each value came up. If they come from fewer `units`, it is cautious, as
        though each of those always gave the same."""
        values, times = np.array([*counts.items()], float).T
        times *= min(1, units / times.sum()) if units else 1
        alone = csr_array(np.eye(len(values)))
        return cls([object() for _ in values], times, alone, values, np.zeros(len(values)))

    @cached_property
    def size(self) -> int:
        return round(float(self.counts.sum()))

    @cached_property
    def weights(self) -> Numbers:
        """The share of the whole sample that each column has."""
        return np.asarray(self.counts @ self.shares / self.counts.sum())

    @property
    def mean(self) -> float:
        return float(self.weights @ self.values)

    @property
    def spread(self) -> float:
        """The standard deviation of single observations."""
        variance = self.weights @ (self.values - self.mean) ** 2
        return float(np.sqrt(variance)) if np.ptp(self.values) else 0

    def with_one_more(self, value: float) -> "Sample":
        """With a unit that gives `value` at every step."""
        steps, places = np.unique(self.steps, return_inverse=True)
        return Sample(
            [*self.units, object()],
            np.append(self.counts, 1),
            csr_array(block_diag([self.shares, csr_array([np.bincount(places, self.weights)])])),
            np.append(self.values, np.full(len(steps), value)),
            np.append(self.steps, steps),
        )


class Jackknife:
    """Leaves out one unit at a time. A unit that is in several samples leaves them all."""

    def __init__(self, samples: Sequence[Sample], features: Callable[[Sample], Numbers]) -> None:
        """`features` gives a row for each column of a sample."""
        self.samples = samples
        self.by_unit = [np.asarray(sample.shares @ features(sample)) for sample in samples]
        pairs = zip(samples, self.by_unit, strict=True)
        self.means = [np.average(rows, 0, sample.counts) for sample, rows in pairs]

    def estimate(self, statistic: Statistic) -> Estimate:
        value, sizes = float(statistic(*self.means)), tuple(each.size for each in self.samples)
        if min(sizes) < FEWEST_SOCIETIES:
            return Estimate(value, sizes)
        errors = [(float(var), freedom) for var, freedom in self.errors(statistic)]
        if not np.isfinite(errors).all():
            return Estimate(value, sizes)
        if errors := [error for error in errors if error[0] > 1e-20]:
            return tested(value, sizes, errors)
        return Estimate(value, sizes, (value, value))

    @np.errstate(divide="ignore", invalid="ignore")  # Without one unit, there may be no spread.
    def errors(self, statistic: Statistic) -> list[tuple[Numbers, float]]:
        """The variance and degrees of freedom from each set of samples that share no unit."""
        whole, found = statistic(*self.means), []
        for joined in self._joined:
            units = dict.fromkeys(unit for i in joined for unit in self.samples[i].units)
            rows = {unit: row for row, unit in enumerate(units)}
            places = {i: [rows[unit] for unit in self.samples[i].units] for i in joined}
            counts, changes = np.zeros(len(rows)), np.zeros((len(rows), *np.shape(whole)))
            for i, own in places.items():
                size = self.samples[i].counts.sum()
                without = (size * self.means[i] - self.by_unit[i]) / (size - 1)
                changes[own] += statistic(*self.means[:i], without, *self.means[i + 1 :]) - whole
                counts[own] = self.samples[i].counts
            size, centred = counts.sum(), changes - np.average(changes, 0, counts)
            found.append((counts @ centred**2 * (size - 1) / size, size - 1))
        return found

    @cached_property
    def _joined(self) -> list[list[int]]:
        sets: list[tuple[list[int], set[Hashable]]] = []
        for index, sample in enumerate(self.samples):
            members, units = [index], set(sample.units)
            for other in [other for other in sets if not units.isdisjoint(other[1])]:
                sets.remove(other)
                members, units = members + other[0], units | other[1]
            sets.append((members, units))
        return [members for members, _ in sets]
