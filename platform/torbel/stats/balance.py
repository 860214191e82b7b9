"""Whether two samples can be of one population. A test can show that they are not, and no more."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal

import numpy as np

# For all the tests of one comparison together.
LEVEL = 0.001
_COMMONEST = 10

Cases = Sequence[Mapping[str, object]]


def imbalance(first: Cases, second: Cases) -> str:
    """How the samples differ most clearly, in words. Empty if chance could explain it."""
    from scipy.stats import ks_2samp  # It takes half a second to import.

    found = [(1.0, "")]
    for name in first[0]:
        sides = [[case[name] for case in cases] for cases in (first, second)]
        a, b = ([float(x) for x in side if isinstance(x, int | float | Decimal)] for side in sides)
        if a and b:
            means = f"{sum(a) / len(a):.3g} and {sum(b) / len(b):.3g}"
            found.append((ks_2samp(a, b).pvalue, f"{name} is spread otherwise, with means {means}"))
        one, other = (Counter(map(_kind, side)) for side in sides)
        for kind, _ in (one + other).most_common(_COMMONEST):
            p = rates_p(one[kind], len(first), other[kind], len(second))
            shares = f"{one[kind] / len(first):.0%} and {other[kind] / len(second):.0%}"
            found.append((p, f"{name} is {kind} for {shares}"))
        p = rates_p(one["empty"], len(first), other["empty"], len(second))
        found += [] if p == 1 else [(p, f"{name} is empty more often on one side")]
    p, words = min(found, key=lambda each: each[0])
    return words if p < LEVEL / len(found) else ""


def rates_p(some: int, of: int, others: int, of_others: int) -> float:
    from scipy.stats import fisher_exact

    return float(fisher_exact(np.array([[some, of - some], [others, of_others - others]])).pvalue)


def _kind(value: object) -> str:
    if value is None:
        return "empty"
    return repr(value)[:60] if isinstance(value, str | bool | list | dict) else "a number"
