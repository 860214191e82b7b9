"""How far an agent's play is from people's, in people's standard deviations, and a verdict."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import exp
from typing import Literal

import numpy as np

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.contrasts import Estimate, Numbers
from torbel.stats.samples import Jackknife, Sample, Statistic

Verdict = Literal["like", "unlike", "undecided"]

MARGIN = 0.4
_MOST_CELLS = 200
_REDRAWS = 200
# A curve is judged like people's only where the agent met this share of their situations.
_LEAST_OVERLAP = 0.8


@dataclass(frozen=True)
class Judgement:
    # None if there is none to give.
    distance: float | None = None
    interval: tuple[float, float] | None = None
    # The mean distance between two samples of people, of the same sizes.
    floor: float | None = None
    verdict: Verdict = "undecided"
    # Why it is undecided.
    reason: str = ""


@dataclass(frozen=True)
class _Gap:
    """Two samples' features, and from their means the gaps whose sizes add up to the distance."""

    jackknife: Jackknife
    gaps: Statistic

    def estimate(self) -> Estimate:
        # With the signs held still, a gap near 0 shows all of its noise.
        signs = np.where(self.gaps(*self.jackknife.means) < 0, -1, 1)
        found = self.jackknife.estimate(lambda *means: self.gaps(*means) @ signs)
        return replace(
            found, interval=found.interval and (max(0, found.interval[0]), found.interval[1])
        )

    def among_people(self) -> Numbers:
        """The distances between pairs of samples, of these sizes, that are drawn from people."""
        random, (agent, people) = np.random.default_rng(0), self.jackknife.samples
        chances, rows = people.counts / people.counts.sum(), self.jackknife.by_unit[1]
        draws = (
            random.multinomial(s.size, chances, _REDRAWS) @ rows / s.size for s in (agent, people)
        )
        with np.errstate(divide="ignore", invalid="ignore"):
            distances = np.abs(self.gaps(*draws)).sum(-1)
        return np.asarray(distances[np.isfinite(distances)])


def distributions(agent: Sample, people: Sample, margin: float = MARGIN) -> Judgement:
    """By the earth mover's distance, which is the area between the two cumulative curves."""
    edges = np.unique([*agent.values, *people.values])
    if len(edges) > _MOST_CELLS:
        edges = np.quantile(edges, np.linspace(0, 1, _MOST_CELLS))

    def features(sample: Sample) -> Numbers:
        areas = np.clip(edges[1:] - sample.values[:, None], 0, np.diff(edges))
        return np.column_stack([_moments(sample, people), areas])

    def gaps(one: Numbers, other: Numbers) -> Numbers:
        return (one - other)[..., 2:] / _spread(other)[..., None]

    return _by_distance(agent, people, features, gaps, margin)


def curves(agent: Sample, people: Sample, margin: float = MARGIN) -> Judgement:
    """By the gap between their means at each step, weighted by how often people were there."""
    steps = np.intersect1d(_met_twice(agent), _met_twice(people))
    if len(steps) < 2:
        return Judgement(reason="The two sides share too few steps.")
    shares = people.weights @ (people.steps[:, None] == steps)

    def features(sample: Sample) -> Numbers:
        there = sample.steps[:, None] == steps
        return np.column_stack([_moments(sample, people), there, there * sample.values[:, None]])

    def curve(means: Numbers) -> Numbers:
        there, sums = np.split(means[..., 2:], 2, axis=-1)
        return sums / there

    def gaps(one: Numbers, other: Numbers) -> Numbers:
        return np.asarray(
            (curve(one) - curve(other)) * shares / shares.sum() / _spread(other)[..., None]
        )

    found = _by_distance(agent, people, features, gaps, margin)
    if found.verdict == "like" and shares.sum() < _LEAST_OVERLAP:
        return _undecided(found, f"The agent met only {shares.sum():.0%} of people’s situations.")
    return found


def effects(
    agent: tuple[Sample, Sample], people: tuple[Sample, Sample], margin: float = MARGIN
) -> Judgement:
    """By the agent's effect minus people's. Each pair is a treatment and its control."""
    if not (people[0].spread or people[1].spread):
        return Judgement(reason=_NO_SPREAD)

    def difference(a: Numbers, b: Numbers, c: Numbers, d: Numbers) -> Numbers:
        return np.asarray(
            (a - b - c + d)[..., 0] / np.sqrt((_spread(c) ** 2 + _spread(d) ** 2) / 2)
        )

    def estimate(samples: Sequence[Sample]) -> Estimate:
        return Jackknife(samples, lambda each: _moments(each, people[1])).estimate(difference)

    found = _judge([*agent, *people], estimate, margin)
    # An effect that is smaller than the margin would otherwise be "like" having none.
    theirs, own = (_sign(effect(*pair)) for pair in (people, agent))
    if found.verdict == "like" and theirs and own != theirs:
        return _undecided(found, "People’s effect is small but clear, and the agent lacks it.")
    return found


def effect(treated: Sample, control: Sample) -> Estimate:
    """In the measure's own units."""
    means = Jackknife([treated, control], lambda each: each.values[:, None])
    return means.estimate(lambda one, other: (one - other)[..., 0])


def spread_ratio(agent: Sample, people: Sample) -> Estimate | None:
    """The agent's standard deviation over people's."""
    if not people.spread:
        return None
    if not agent.spread:
        return Estimate(0, (agent.size, people.size))
    moments = Jackknife([agent, people], lambda each: _moments(each, each))
    log = moments.estimate(lambda one, other: np.log(_spread(one) / _spread(other)))
    interval = log.interval and (exp(log.interval[0]), exp(log.interval[1]))
    return replace(log, value=exp(log.value), interval=interval)


_NO_SPREAD = "All people did the same, so there is no spread to measure by."


def _by_distance(
    agent: Sample,
    people: Sample,
    features: Callable[[Sample], Numbers],
    gaps: Statistic,
    margin: float,
) -> Judgement:
    if not people.spread:
        return Judgement(reason=_NO_SPREAD)

    def gap(samples: Sequence[Sample]) -> _Gap:
        return _Gap(Jackknife(samples, features), gaps)

    found = _judge([agent, people], lambda samples: gap(samples).estimate(), margin)
    if found.interval is None or not len(noise := gap([agent, people]).among_people()):
        return found
    # Noise alone makes a distance, so one that people's own samples often reach may be 0.
    if found.verdict != "unlike" and np.mean(noise >= (found.distance or 0)) >= 0.05:
        found = replace(found, interval=(0, found.interval[1]))
    return replace(found, floor=float(noise.mean()))


def _judge(
    samples: Sequence[Sample], estimate: Callable[[Sequence[Sample]], Estimate], margin: float
) -> Judgement:
    found = estimate(samples)
    judged = Judgement(found.value, found.interval, verdict=_verdict(found, margin))
    if min(found.societies) < FEWEST_SOCIETIES:
        return _undecided(judged, f"A verdict needs {FEWEST_SOCIETIES} societies on each side.")
    if found.interval is None:
        return _undecided(judged, "People’s spread rests on one society.")
    if judged.verdict == "undecided":
        return _undecided(judged, "The interval spans the margin.")
    # A small sample can miss a rare answer, and its interval then knows nothing of it.
    values = np.concatenate([sample.values for sample in samples])
    for index, sample in enumerate(samples):
        for extreme in (values.min(), values.max()):
            more = [*samples[:index], sample.with_one_more(extreme), *samples[index + 1 :]]
            if _verdict(estimate(more), margin) != judged.verdict:
                return _undecided(judged, "One more society could change the verdict.")
    return judged


def _verdict(found: Estimate, margin: float) -> Verdict:
    if found.interval is None:
        return "undecided"
    low, high = found.interval
    if -margin < low and high < margin:
        return "like"
    return "unlike" if low > margin or high < -margin else "undecided"


def _undecided(found: Judgement, reason: str) -> Judgement:
    return replace(found, verdict="undecided", reason=reason)


def _sign(found: Estimate) -> int:
    """0 unless it is clear."""
    return (found.interval[0] > 0) - (found.interval[1] < 0) if found.interval else 0


def _moments(sample: Sample, around: Sample) -> Numbers:
    centred = sample.values - around.mean
    return np.column_stack([centred, centred**2])


def _spread(means: Numbers) -> Numbers:
    """Rounding must not leave a spread where there is none."""
    variance = means[..., 1] - means[..., 0] ** 2
    return np.sqrt(np.where(variance > 1e-9 * means[..., 1], variance, 0))


def _met_twice(sample: Sample) -> Numbers:
    """The steps that two units or more came to, so that either can be left out."""
    steps = np.unique(sample.steps)
    met = np.asarray(sample.shares @ (sample.steps[:, None] == steps).astype(float)) > 0
    return np.asarray(steps[sample.counts @ met >= 2])
