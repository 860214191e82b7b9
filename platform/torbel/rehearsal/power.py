"""How many societies a contrast needs. The society is the unit, as in the report."""

import math
from bisect import bisect_left
from dataclasses import dataclass

from scipy.stats import nct, t

from torbel.engine.findings import FEWEST_SOCIETIES

POWER, ALPHA = 0.8, 0.05
MOST = 100_000


@dataclass(frozen=True)
class Need:
    outcome: str
    contrast: str
    effect: float
    sd: float
    # For each treatment. None if no study could have enough.
    societies: int | None


def power(size: float, societies: int) -> float:
    """Of the report's test, whose critical value has one treatment's degrees of freedom. `size`
    is the effect over the sd."""
    freedom, shift = 2 * societies - 2, abs(size) * math.sqrt(societies / 2)
    return float(nct.sf(t.isf(ALPHA / 2, societies - 1), freedom, min(shift, 20)))


def needed(effect: float, sd: float) -> int | None:
    if not sd:
        return None
    counts = range(FEWEST_SOCIETIES, MOST + 1)
    index = bisect_left(counts, POWER, key=lambda count: power(effect / sd, count))
    return counts[index] if index < len(counts) else None


def assumed(effect: float, sd: float) -> Need:
    return Need("assumed", "", effect, sd, needed(effect, sd))
