"""One outcome's regression: a mean for each treatment, beside covariates and sessions.

Main effects and interactions are differences among those means, so no coding of factors matters.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from statistics import fmean

import numpy as np

from torbel.analysis.reports.declared.data import Case
from torbel.engine.findings import FEWEST_SOCIETIES
from torbel.stats.regression import Effect, Regression

_MOST_CATEGORIES = 12
# By treatment, its level of each factor.
Levels = Mapping[str, Mapping[str, str]]


class CannotRun(Exception):
    """The message tells the reader why."""


@dataclass(frozen=True)
class Comparison:
    name: str
    # By treatment.
    weights: Mapping[str, float]
    # As a paper would name it.
    words: str


@dataclass(frozen=True)
class Test:
    name: str
    effect: Effect | None = None
    unadjusted: float | None = None
    societies: int = 0
    # Why it has no p-value.
    problem: str = ""


def comparisons(levels: Levels, term: Sequence[str]) -> Iterator[Comparison]:
    """Each level against the first, or for several factors the difference of such differences.
    It is averaged over the combinations of the other factors that have all its treatments."""
    found = [list(dict.fromkeys(cell[factor] for cell in levels.values())) for factor in term]
    if any(len(each) < 2 for each in found):
        yield Comparison(" × ".join(term), {}, _in_words(term))
    for chosen in product(*(each[1:] for each in found)):
        signs = {f: {at: 1, each[0]: -1} for f, at, each in zip(term, chosen, found, strict=True)}
        strata: dict[tuple[str, ...], dict[str, int]] = defaultdict(dict)
        for treatment, cell in levels.items():
            if sign := prod(signs[factor].get(cell[factor], 0) for factor in term):
                strata[tuple(at for f, at in cell.items() if f not in term)][treatment] = sign
        whole = [stratum for stratum in strata.values() if len(stratum) == 2 ** len(term)]
        names = [f"{factor}: {' − '.join(pair)}" for factor, pair in signs.items()]
        yield Comparison(
            f"({') × ('.join(names)})" if len(names) > 1 else names[0],
            {name: sign / len(whole) for stratum in whole for name, sign in stratum.items()},
            _in_words([f"{factor} ({' versus '.join(pair)})" for factor, pair in signs.items()]),
        )


def _in_words(factors: Sequence[str]) -> str:
    return f"the {'interaction' if len(factors) > 1 else 'effect'} of {' with '.join(factors)}"


def tests(cases: Sequence[Case], wanted: Sequence[Comparison], sessions: bool) -> list[Test]:
    """Every society has the same weight, however many players and decisions it had."""
    keys = [case.key for case in cases]
    totals: dict[object, float] = defaultdict(float)
    units: dict[str, set[object]] = defaultdict(set)
    for case in cases:
        totals[case.key.unit, case.key.treatment] += case.weight
        units[case.key.treatment].add(case.key.unit)
    weights = np.array([c.weight / totals[c.key.unit, c.key.treatment] for c in cases])
    y, treated = np.array([c.total / c.weight for c in cases]), [key.treatment for key in keys]
    cells = np.array(treated)[:, None] == np.array(list(units))
    others = [column for name in cases[0].covariates for column in _columns(cases, name)]
    if sessions:
        others += [[key.session == s for key in keys] for s in sorted({k.session for k in keys})]
    x = np.column_stack([cells, *others])
    fit = Regression(y, x, weights, [key.unit for key in keys], treated)
    means = (weights * y) @ cells / (weights @ cells)

    def test(comparison: Comparison) -> Test:
        name, signs = comparison.name, comparison.weights
        if not signs:
            return Test(name, problem="These players are not seated at enough of its levels.")
        if empty := [treatment for treatment in signs if treatment not in units]:
            return Test(name, problem=f"There are no data from: {'; '.join(empty)}.")
        contrast = np.array([signs.get(treatment, 0) for treatment in units])
        sides = [{u for t in signs if signs[t] * s > 0 for u in units[t]} for s in (1, -1)]
        effect, problem = fit.effect([*contrast, *[0] * len(others)]), ""
        if effect is None:
            problem = "The data cannot tell this effect from those of the covariates or sessions."
        elif min(map(len, sides)) < FEWEST_SOCIETIES or any(len(units[t]) < 2 for t in signs):
            effect = Effect(effect.value)
            problem = f"A test needs {FEWEST_SOCIETIES} societies a side, and 2 in each treatment."
        elif effect.error is None:
            problem = "There are too few societies for these covariates and sessions."
        elif not effect.error:
            problem = "There is no spread among societies to judge it by."
        return Test(name, effect, float(contrast @ means), len(sides[0] | sides[1]), problem)

    return list(map(test, wanted))


def _columns(cases: Sequence[Case], name: str) -> Iterator[list[float]]:
    """One for a number, and one for each category. What is missing gets the others' mean, since
    leaving a case out, or marking it, would adjust for who dropped out."""
    values = [case.covariates[name] for case in cases]
    found = Counter(value for own in values for value in own)
    if not found:
        raise CannotRun(f"Nobody has a value of the covariate {name} that can be used.")
    if all(isinstance(value, float) for value in found):
        columns = [[list(map(float, own)) for own in values]]
    elif len(found) > _MOST_CATEGORIES:
        raise CannotRun(f"The covariate {name} has more than {_MOST_CATEGORIES} categories.")
    else:
        columns = [[[float(v == category) for v in own] for own in values] for category in found]
    for column in columns:
        mean = fmean(fmean(own) for own in column if own)
        yield [fmean(own) if own else mean for own in column]
