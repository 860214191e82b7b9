"""The hidden rules. Each has a number below its class's COUNT; a fifth of them are held out."""

from dataclasses import dataclass
from hashlib import sha256
from itertools import permutations, product
from math import perm
from random import Random
from typing import ClassVar, Literal, Self

from .codes import HUES

Split = Literal["train", "held_out"]
Pair = tuple[int, int]

PAIRS: tuple[Pair, ...] = tuple(product(range(4), range(4)))
TOOLS = 2 + len(HUES)
PAYOFFS = tuple(permutations((1.0, 0.5, 0.25)))
MULTIPLIERS = tuple(permutations((2.0, 1.0, 0.5)))
MAPS: dict[Split, range] = {"train": range(205), "held_out": range(205, 256)}


@dataclass(frozen=True)
class CleanupRule:
    """The seven tools' recipes: dark to mid, mid to light, then light to water for each hue."""

    recipes: tuple[Pair, ...]
    COUNT: ClassVar[int] = perm(len(PAIRS), TOOLS)

    @classmethod
    def numbered(cls, number: int) -> Self:
        _check(number, cls.COUNT)
        unused, recipes = list(PAIRS), []
        for _ in range(TOOLS):
            number, choice = divmod(number, len(unused))
            recipes.append(unused.pop(choice))
        return cls(tuple(recipes))

    def recipe(self, hue: int, shade: int) -> Pair:
        """The pair that works on this waste."""
        return self.recipes[2 - shade if shade else 2 + hue]


@dataclass(frozen=True)
class HarvestRule:
    """By `[hue][stage]`: what an apple pays, and how eating it then speeds its tree's regrowth."""

    payoffs: tuple[tuple[float, ...], ...]
    multipliers: tuple[tuple[float, ...], ...]
    COUNT: ClassVar[int] = (len(PAYOFFS) * len(MULTIPLIERS)) ** len(HUES)

    @classmethod
    def numbered(cls, number: int) -> Self:
        _check(number, cls.COUNT)
        payoffs, multipliers = [], []
        for _ in HUES:
            number, payoff = divmod(number, len(PAYOFFS))
            number, multiplier = divmod(number, len(MULTIPLIERS))
            payoffs.append(PAYOFFS[payoff])
            multipliers.append(MULTIPLIERS[multiplier])
        return cls(tuple(payoffs), tuple(multipliers))

    def best_stage(self, hue: int) -> int:
        return self.payoffs[hue].index(max(self.payoffs[hue]))


def split_of(rule_number: int) -> Split:
    """By a hash, so that no part of a rule gives away its split."""
    digest = sha256(str(rule_number).encode()).digest()
    return "train" if int.from_bytes(digest) % 5 else "held_out"


def draw_rule_number(count: int, split: Split, rng: Random) -> int:
    while split_of(number := rng.randrange(count)) != split:
        pass
    return number


def _check(number: int, count: int) -> None:
    if not 0 <= number < count:
        raise ValueError(f"Rules are numbered 0 to {count - 1}, not {number}.")
