"""Simulated studies for likeness and mixed subjects. Each gives an interval and the truth."""

from functools import partial
from statistics import fmean

import numpy as np
from scipy.stats import expon, norm

from torbel.stats import likeness, mixed_effect, mixed_subjects
from torbel.stats.likeness import MARGIN
from torbel.stats.samples import Sample

QUANTILES = (np.arange(20_000) + 0.5) / 20_000


def sample(random, size, mean=0, spread=1, decisions=1, skewed=False, slope=0):
    """Where a society makes several decisions, they are correlated at 0.5."""
    values = random.exponential(size=(size, 1)) - 1 if skewed else random.normal(size=(size, 1))
    if decisions > 1:
        values = (values + random.normal(size=(size, decisions))) / 2**0.5
    values = mean + spread * values + slope * np.linspace(-1, 1, decisions)
    name = object()
    return Sample.of(
        ((name, unit), value, 1, step) for (unit, step), value in np.ndenumerate(values)
    )


def distributions(random, sizes, mean=MARGIN, spread=1, decisions=1, skewed=False):
    agent = sample(random, sizes[0], mean, spread, decisions, skewed)
    people = sample(random, sizes[1], decisions=decisions, skewed=skewed)
    quantiles = expon.ppf(QUANTILES) - 1 if skewed else norm.ppf(QUANTILES)
    truth = np.abs(mean + (spread - 1) * quantiles).mean()
    return likeness.distributions(agent, people), truth


def rare(random):
    """Yes or no. People say no once in fifty, and the agent just too often to be like them."""
    shares = (0.02 + MARGIN * (0.02 * 0.98) ** 0.5, 0.02)
    agent = Sample.of((n, said, 1, 0) for n, said in enumerate(random.random(30) < shares[0]))
    return likeness.distributions(agent, Sample.counted({0: 9800, 1: 200})), MARGIN


def curves(random, size, gap=MARGIN):
    """The agent's path crosses people's flat one."""
    slope = gap / np.abs(np.linspace(-1, 1, 6)).mean()
    agent, people = (
        sample(random, size, decisions=6, slope=slope),
        sample(random, size, decisions=6),
    )
    return likeness.curves(agent, people), gap


def effects(random, size, spread=1, bias=0, gap=MARGIN):
    agent = [sample(random, size, bias + mean, spread, 8) for mean in (1 + gap, 0)]
    return likeness.effects(agent, [sample(random, size, mean, 1, 8) for mean in (1, 0)]), gap


LIKENESS = {
    "Distributions, 200 and 200 single decisions": partial(distributions, sizes=(200, 200)),
    "The same, with no difference": partial(distributions, sizes=(200, 200), mean=0),
    "Clustered, 40 and 40 societies": partial(distributions, sizes=(40, 40), decisions=8),
    "Clustered, 6 and 6": partial(distributions, sizes=(6, 6), decisions=8),
    "Half people’s spread, 100 and 40": partial(
        distributions, sizes=(100, 40), mean=0, spread=0.4987, decisions=8
    ),
    "Badly biased and nearly constant, 10 and 10": partial(
        distributions, sizes=(10, 10), mean=2, spread=0.05, decisions=8
    ),
    "Strong skew, 30 and 30": partial(distributions, sizes=(30, 30), skewed=True),
    "A rare answer, 30 against a baseline": rare,
    "Paths over six rounds, 40 and 40": partial(curves, size=40),
    "Paths, 8 and 8": partial(curves, size=8),
    "Effects, 40 in each cell": partial(effects, size=40),
    "Effects of a biased and narrow model, 6 in each cell": partial(
        effects, size=6, spread=0.1, bias=3
    ),
}


def likeness_rates(scenario, studies):
    """How often the interval covers the true distance, and how often the verdict is false. At
    the margin itself, which is the hardest case, both `like` and `unlike` count as false."""
    random = np.random.default_rng(20)
    found = [LIKENESS[scenario](random) for _ in range(studies)]
    given = [(each.interval, truth) for each, truth in found if each.interval]
    return (
        fmean(low <= truth <= high for (low, high), truth in given),
        fmean(each.verdict == "like" and truth > MARGIN - 1e-3 for each, truth in found),
        fmean(each.verdict == "unlike" and truth < MARGIN + 1e-3 for each, truth in found),
    )


def cases(random, people, runs, correlation=0.8, bias=0, spread=1, skewed=False):
    """People's true mean is 0."""
    size = people + runs
    y = random.exponential(size=size) - 1 if skewed else random.normal(size=size)
    noise = (1 - correlation**2) ** 0.5 * random.normal(size=size)
    model = bias + spread * (correlation * y + noise)
    return y[:people], model[:people], model[people:]


def mean(random, *sizes, **how):
    return mixed_subjects(*cases(random, *sizes, **how))


def effect(random):
    return mixed_effect(cases(random, 30, 1000, bias=2), cases(random, 30, 1000, spread=0.3))


def yes_or_no(random):
    y = random.random(2030) < 0.5
    twin = y ^ (random.random(2030) < 0.05)
    return mixed_subjects(y[:30] - 0.5, twin[:30] - 0.5, twin[30:] - 0.5)


MIXED = {
    "100 people, 5,000 runs, correlated at 0.8": lambda r: mean(r, 100, 5000),
    "The same, badly biased and with a fifth of the spread": lambda r: mean(
        r, 100, 5000, bias=5, spread=0.2
    ),
    "The same, uncorrelated": lambda r: mean(r, 100, 5000, correlation=0),
    "10 people, 500 runs, correlated at 0.8": lambda r: mean(r, 10, 500),
    "The same ten, uncorrelated": lambda r: mean(r, 10, 500, correlation=0),
    "An effect that the model invents, 30 people in each treatment": effect,
    "Yes or no, 30 people, with a twin that is right for 95%": yes_or_no,
    "Strong skew, 30 people": lambda r: mean(r, 30, 1000, skewed=True),
}


def mixed_rates(scenario, studies):
    """How often the interval covers the truth, and its width over that from people alone."""
    random = np.random.default_rng(2023)
    found = [MIXED[scenario](random) for _ in range(studies)]
    widths = [
        fmean(np.ptp(e.interval) for e in each) for each in (found, [f.people_only for f in found])
    ]
    return fmean(each.interval[0] <= 0 <= each.interval[1] for each in found), widths[0] / widths[1]
