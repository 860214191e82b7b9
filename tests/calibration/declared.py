"""Simulated studies of a declared analysis."""

from statistics import fmean

import numpy as np

from torbel.analysis.reports.declared import model
from torbel.analysis.reports.declared.data import Case, Key

STUDIES = 4000
SCENARIOS = {
    "The fewest societies": {"sizes": (4, 4)},
    "More societies": {},
    "Thrice the spread in one treatment": {"sizes": (4, 4), "spreads": (3, 1)},
    "A hundred times the spread in one": {"sizes": (4, 4), "spreads": (100, 1)},
    "Twice the spread in the smaller treatment": {"sizes": (5, 10), "spreads": (2, 1)},
    "A covariate, missing for a fifth": {"covariate": True},
    "The same, with thrice the spread in one": {"covariate": True, "spreads": (3, 1)},
    "Three sessions, with thrice the spread in one treatment": {"sessions": 3, "spreads": (3, 1)},
    "An interaction, with thrice the spread in one cell": {
        "sizes": (4,) * 4,
        "spreads": (3, 1, 1, 1),
    },
    "Skewed society means, with equal spreads": {"skewed": True},
    "Skewed society means, against a hundredth of the spread": {
        "skewed": True,
        "spreads": (100, 1),
    },
}


def study(random, sizes=(6, 6), spreads=(1, 1), covariate=False, sessions=1, skewed=False):
    """The effect is 1. A society has two to six players, who are correlated at 0.8."""
    cases, factors = [], "ab"[: len(sizes) // 2]
    levels = {str(n): {"a": str(n % 2), "b": str(n // 2)} for n in range(len(sizes))}
    of_sessions = 3 * random.normal(size=sessions)
    for cell, (size, spread) in enumerate(zip(sizes, spreads, strict=True)):
        for society in range(size):
            shared = random.exponential() - 1 if skewed else random.normal()
            session = society % sessions
            mean = (cell == len(sizes) - 1) + of_sessions[session]
            for player, (own, x) in enumerate(random.normal(size=(random.integers(2, 7), 2))):
                y = mean + spread * (0.8**0.5 * shared + 0.2**0.5 * own) + covariate * x
                known = {"x": [float(x)] * (random.random() > 0.2)} if covariate else {}
                key = Key((str(cell), society), str(session), str(cell), (player,))
                cases.append(Case(key, y, 1, known))
    [test] = model.tests(cases, list(model.comparisons(levels, factors)), sessions > 1)
    return test.effect


def rows(studies=STUDIES, names=SCENARIOS):
    """For each: its name, its societies, how often the interval covers the effect, and how often
    a true null is rejected. The test is the interval's inverse, so those two add up to 1."""
    found = []
    for name in names:
        random, scenario = np.random.default_rng(2002), SCENARIOS[name]
        intervals = [study(random, **scenario).interval for _ in range(studies)]
        covered = fmean(low <= 1 <= high for low, high in intervals)
        first, second, *more = scenario.get("sizes", (6, 6))
        sizes = f"{first} in each cell" if more else f"{first} and {second}"
        found.append((name, sizes, covered, 1 - covered))
    return found
