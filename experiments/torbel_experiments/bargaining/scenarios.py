"""A pool and both players' values: which are valid, and how a researcher's file gives them."""

from dataclasses import dataclass
from functools import cache
from itertools import product

from torbel.engine.csv_files import Row, read_table
from torbel.engine.text_files import UnreadableFile
from torbel_experiments.bargaining.splits import KINDS, PLURALS, Counts, Values, worth

POOL_WORTH = 10
POOL_SIZES = range(5, 8)

_SIDES = {side: [f"{side}_{kind}" for kind in KINDS] for side in "ab"}
COLUMNS = (*PLURALS, *_SIDES["a"], *_SIDES["b"])


@dataclass(frozen=True)
class Scenario:
    pool: Counts
    values: tuple[Values, Values]

    def problem(self) -> str | None:
        if min(self.pool) < 1 or sum(self.pool) not in POOL_SIZES:
            return "The pool must hold 5 to 7 items, with at least one of each kind"
        for side, values in zip(_SIDES, self.values, strict=True):
            if min(values) < 0:
                return f"Player {side} has a negative value"
            if (total := worth(self.pool, values)) != POOL_WORTH:
                return f"The pool is worth {total} to player {side}, not {POOL_WORTH}"
        for plural, a, b in zip(PLURALS, *self.values, strict=True):
            if not a and not b:
                return f"The {plural} are worth nothing to either player"
        if not any(a and b for a, b in zip(*self.values, strict=True)):
            return "No kind is worth something to both players"
        return None


@cache
def _valuations(pool: Counts) -> list[Values]:
    candidates = product(*(range(POOL_WORTH // count + 1) for count in pool))
    return [values for values in candidates if worth(pool, values) == POOL_WORTH]


@cache
def possible_partners(pool: Counts, mine: Values) -> list[Values]:
    """All that a player can infer of the other's values before anyone speaks."""
    return [v for v in _valuations(pool) if not Scenario(pool, (mine, v)).problem()]


@cache
def valid_scenarios() -> list[Scenario]:
    pools = product(range(1, max(POOL_SIZES)), repeat=len(KINDS))
    return [
        Scenario(pool, (mine, theirs))
        for pool in pools
        if sum(pool) in POOL_SIZES
        for mine in _valuations(pool)
        for theirs in possible_partners(pool, mine)
    ]


def read_scenarios(data: bytes) -> tuple[Scenario, ...]:
    return tuple(map(_scenario, read_table(data, COLUMNS)))


def _scenario(row: Row) -> Scenario:
    pool, a, b = (tuple(map(row.integer, columns)) for columns in (PLURALS, *_SIDES.values()))
    scenario = Scenario(pool, (a, b))
    if problem := scenario.problem():
        raise UnreadableFile(f"Line {row.line}: {problem}.")
    return scenario
