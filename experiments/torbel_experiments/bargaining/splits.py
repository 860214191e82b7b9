"""Dividing a pool, and what a division is worth."""

from collections.abc import Mapping
from functools import cache
from itertools import product
from operator import mul, sub
from typing import Any

KINDS = ("book", "hat", "ball")
PLURALS = ("books", "hats", "balls")

# One number for each kind, in the order of KINDS.
Counts = tuple[int, ...]
Values = tuple[int, ...]


def worth(take: Counts, values: Values) -> int:
    return sum(map(mul, take, values))


def claims_worthless(take: Counts, values: Values) -> bool:
    return any(count and not value for count, value in zip(take, values, strict=True))


def rest(pool: Counts, take: Counts) -> Counts:
    return tuple(map(sub, pool, take))


@cache
def takes(pool: Counts) -> list[Counts]:
    """Everything that one player could take."""
    return list(product(*(range(count + 1) for count in pool)))


def counts_in(answer: Mapping[str, Any]) -> Counts:
    return tuple(int(answer[plural]) for plural in PLURALS)


def by_kind(counts: Counts) -> dict[str, int]:
    return dict(zip(PLURALS, counts, strict=True))


def is_pareto_optimal(pool: Counts, take: Counts, mine: Values, theirs: Values) -> bool:
    """Whether no other split gives one player more and the other no less."""

    def scores(split: Counts) -> tuple[int, int]:
        return worth(split, mine), worth(rest(pool, split), theirs)

    own, other = scores(take)
    return not any(
        a >= own and b >= other and a + b > own + other for a, b in map(scores, takes(pool))
    )
