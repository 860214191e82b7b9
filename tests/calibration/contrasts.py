"""Simulated studies, through the report's own steps."""

from functools import cache, partial
from statistics import fmean

import numpy as np

from torbel.analysis.reports.samples import against, among, samples, treatment_of
from torbel.engine import simulate
from torbel.engine.findings import Evidence, Observation
from torbel.stats import across
from torbel_experiments.public_goods import public_goods
from torbel_experiments.public_goods.findings import findings

STUDIES = 1000
SKEWED = "Strong skew against a hundredth of the spread, 6 and 6"
DECISIONS = 12
PLAYED = 200
LINEUPS = {
    False: ["random", "conditional", "conditional", "conditional"],
    True: ["random", "cooperator", "conditional", "conditional"],
}


def where(treatment, society):
    return {"session": "s", "treatment": treatment, "society": society}


def contrast(observations):
    [(_, _, estimate)] = among(samples(observations, treatment_of))
    return estimate


def two_arms(random, effect, sizes=(6, 6), correlation=0.0, spreads=(1, 1), skewed=False):
    """`correlation` is that between two decisions in one society."""
    seen, truth = [], float(effect)
    for arm, size in enumerate(sizes):
        for society in range(size):
            shared = random.exponential() - 1 if skewed else random.normal()
            own = random.normal(size=DECISIONS)
            noise = correlation**0.5 * shared + (1 - correlation) ** 0.5 * own
            row = where(f"arm {arm}", 100 * arm + society)
            seen += [Observation(row, value) for value in arm * truth + spreads[arm] * noise]
    return contrast(seen), truth


def main_effect(random, effect):
    """Two factors and three societies in a cell, of which one has thrice the others' spread."""
    cells = random.normal([[[effect], [0]]] * 2, [[[3], [1]], [[1], [1]]], size=(2, 2, 3))
    return across(cells.tolist()), float(effect)


def paired(random, effect):
    """Four people and eight models in each of eight societies, which differ far more than they."""
    seen, truth = [], float(effect)
    for society in range(8):
        row, level = where("mixed", society), 3 * random.normal()
        for kind, count in ((1, 4), (0, 8)):
            values = level + kind * truth + random.normal() + random.normal(size=count)
            seen += [Observation(row, value, kind) for value in values]
    groups = samples(seen, lambda one: one.player)
    [estimate] = against(groups[1], groups[0])
    return estimate, truth


@cache
def played(with_cooperator):
    """Conditional cooperators follow one random player, so a society's choices move together."""
    bots = LINEUPS[with_cooperator]
    games = (simulate(public_goods, bots, f"{bots}{n}", rounds=3) for n in range(PLAYED))
    societies = [game.rows("public_goods") for game in games]
    return societies, fmean(row["contribution"] for rows in societies for row in rows)


def real_play(random, effect):
    """Each study draws six societies an arm from those played, whose mean is then the truth."""
    (plain, before), (other, after) = played(False), played(effect)
    rows = [
        row | where(f"arm {arm}", 100 * arm + society)
        for arm, societies in enumerate((plain, other))
        for society, drawn in enumerate(random.integers(PLAYED, size=6))
        for row in societies[drawn]
    ]
    contribution = next(findings(Evidence({"public_goods": rows}, lambda row: {})))
    return contrast(contribution.observations), after - before


_CLUSTERED = partial(two_arms, correlation=0.8)
SCENARIOS = {
    "Independent decisions, 6 and 6 societies": two_arms,
    "Decisions in a society correlated at 0.8, as below, 6 and 6": _CLUSTERED,
    "The fewest societies, 4 and 4": partial(_CLUSTERED, sizes=(4, 4)),
    "More societies, 10 and 10": partial(_CLUSTERED, sizes=(10, 10)),
    "Twice the spread in the smaller treatment, 5 and 10": partial(
        _CLUSTERED, sizes=(5, 10), spreads=(2, 1)
    ),
    "Thrice the spread in one, 6 and 6": partial(_CLUSTERED, spreads=(3, 1)),
    "A hundred times the spread in one, 4 and 4": partial(
        _CLUSTERED, sizes=(4, 4), spreads=(1, 0.01)
    ),
    "A hundred times the spread in one, 10 and 10": partial(
        _CLUSTERED, sizes=(10, 10), spreads=(1, 0.01)
    ),
    "A main effect with thrice the spread in one cell, 3 in each": main_effect,
    "Four people against eight models, paired in 8 societies": paired,
    "Public goods played by bots, 6 and 6": real_play,
    "Strong skew with equal spreads, 6 and 6": partial(_CLUSTERED, skewed=True),
    SKEWED: partial(_CLUSTERED, spreads=(1, 0.01), skewed=True),
}


def rates(scenario, studies=STUDIES):
    """How often the interval covers a real effect, and how often the test rejects with none."""
    random, study = np.random.default_rng(2008), SCENARIOS[scenario]
    real = [study(random, True) for _ in range(studies)]
    covered = fmean(found.interval[0] <= truth <= found.interval[1] for found, truth in real)
    return covered, fmean(study(random, False)[0].p <= 0.05 for _ in range(studies))
