"""Prediction-powered inference: few people and many model runs, valid however wrong the model is.

The estimator is that of Angelopoulos, Duchi and Zrnic (2023, PPI++). Broska, Howes and van Loon
brought it to experiments, as the mixed subjects design.
"""

from dataclasses import dataclass

import numpy as np

from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.contrasts import Estimate, Numbers, Values, tested

# So rare by chance that a refusal means that the cases do differ.
_OTHER_POPULATION = 1e-6

# A variance with its degrees of freedom.
_Error = tuple[float, float]


@dataclass(frozen=True)
class Mixed:
    estimate: float
    # 95%.
    interval: tuple[float, float]
    p: float | None
    # The same from the people alone.
    people_only: Estimate
    # How many more people would have narrowed the interval as much as the model did.
    worth: float
    # For each sample: its people, its model-only runs, the weight that the model got, and the
    # correlation of its answers with people's.
    people: tuple[int, ...]
    runs: tuple[int, ...]
    weight: tuple[float, ...]
    correlation: tuple[float, ...]


@dataclass(frozen=True)
class Plan:
    """Each person also has a twin, which the cost includes."""

    people: int
    runs: int
    cost: float
    # How many people alone would be as precise, and how many the budget would buy.
    as_precise_as: float
    people_only: int


def mixed_subjects(people: Values, predicted: Values, predicted_only: Values) -> Mixed:
    """People's mean. `predicted` is the model's answer for each of them, and `predicted_only` its
    answers for others of the same population. Each case must be independent of the rest."""
    return _combined([_Cases(people, predicted, predicted_only)])


def mixed_effect(
    treated: tuple[Values, Values, Values], control: tuple[Values, Values, Values]
) -> Mixed:
    """The first mean minus the second. Each has the three arguments of `mixed_subjects`."""
    return _combined([_Cases(*treated), _Cases(*control)])


def plan_mixed(budget: float, person_cost: float, run_cost: float, correlation: float) -> Plan:
    """The numbers of people and model-only runs that give the narrowest interval."""
    if not (0 < run_cost < np.inf and 0 < person_cost < np.inf and -1 <= correlation <= 1):
        raise ValueError("Both costs must be above 0, and the correlation from -1 to 1.")
    if not FEWEST_SOCIETIES * person_cost <= budget < np.inf:
        raise ValueError(f"The budget must pay for at least {FEWEST_SOCIETIES} people.")
    alone = int(budget / person_cost + 1e-9)
    plans = [Plan(alone, 0, alone * person_cost, alone, alone)]
    for people in np.unique(np.geomspace(FEWEST_SOCIETIES, alone, 5000).astype(int)).tolist():
        runs = int((budget - people * (person_cost + run_cost)) / run_cost + 1e-9)
        if runs >= FEWEST_SOCIETIES:
            left = 1 - max(correlation, 0) ** 2 * runs / (runs + people)
            cost = people * person_cost + (people + runs) * run_cost
            plans.append(Plan(people, runs, cost, people / left, alone))
    return max(plans, key=lambda plan: plan.as_precise_as)


class _Cases:
    def __init__(self, people: Values, predicted: Values, predicted_only: Values) -> None:
        y, twin, only = (np.array(list(x), float) for x in (people, predicted, predicted_only))
        _check(y, twin, only)
        n, many = len(y), len(only)
        covariance = float(np.cov(y, twin, ddof=0)[0, 1]) if np.ptp(twin) else 0
        self.correlation = covariance and covariance / float(y.std() * twin.std())
        # PPI++ stops at a weight of 1, which wastes a model that varies less than people do.
        variance = np.var([*twin, *only], ddof=1) * (1 + n / many)
        self.weight = weight = float(covariance / variance) if covariance > 0 else 0
        self.y, self.runs = y, many
        self.value = float(y.mean() + weight * (only.mean() - twin.mean()))
        # The weight was fitted to these people, which costs a degree of freedom.
        fitted = weight > 0
        squares = n * np.var(y - weight * twin)
        # A twin that is mostly exactly right has rare misses, which a sample may not show.
        # Half a miss is added for those.
        squares += (weight * np.ptp(y)) ** 2 / 2 if np.mean(y == twin) > 0.5 else 0
        residual = squares / (n - 1 - fitted) / n
        self.errors: list[_Error] = [
            (float(residual), n - 1 - fitted),
            (float(np.var(weight * only, ddof=1) / many), many - 1),
        ]


def _check(y: Numbers, twin: Numbers, only: Numbers) -> None:
    from scipy.stats import ks_2samp  # It takes half a second to import.

    if not all(x.ndim == 1 and np.isfinite(x).all() for x in (y, twin, only)):
        raise ValueError("Give one finite number for each case. Leave failed answers out.")
    if len(y) != len(twin):
        raise ValueError(f"There are {len(y)} people but {len(twin)} predictions for them.")
    if min(len(y), len(only)) < FEWEST_SOCIETIES:
        raise ValueError(f"It needs at least {FEWEST_SOCIETIES} people, and as many model runs.")
    if not np.ptp(y):
        raise ValueError("All the people gave the same answer, so there is no spread to judge by.")
    if ks_2samp(twin, only, method="asymp").pvalue < _OTHER_POPULATION:
        raise ValueError(
            "The model answers the model-only cases unlike the paired ones (their means are "
            f"{only.mean():.3g} and {twin.mean():.3g}), so they are not of the same population."
        )


def _combined(samples: list[_Cases]) -> Mixed:
    first, *others = samples
    people = tuple(len(each.y) for each in samples)
    errors = [error for each in samples for error in each.errors if error[0]]
    found = tested(first.value - sum(each.value for each in others), people, errors)
    assert found.interval
    alone = [(float(each.y.var(ddof=1)) / len(each.y), len(each.y) - 1.0) for each in samples]
    ratio = sum(var for var, _ in alone) / sum(var for var, _ in errors)
    return Mixed(
        found.value,
        found.interval,
        found.p,
        tested(float(first.y.mean() - sum(each.y.mean() for each in others)), people, alone),
        max(0, sum(people) * (ratio - 1)),
        people,
        tuple(each.runs for each in samples),
        tuple(each.weight for each in samples),
        tuple(each.correlation for each in samples),
    )
