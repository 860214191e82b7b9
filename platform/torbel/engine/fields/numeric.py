"""Fields that take a number."""

from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from random import Random
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.lens import Lens
from torbel.engine.numbers import exact, read_number, rounded, tidy
from torbel.engine.values import Json, encode


class Effect(Struct, omit_defaults=True):
    """A line in the preview of a choice: `base + per_unit × the number being entered`, and never
    less than `least`."""

    label: Any
    base: Decimal
    per_unit: Decimal
    least: Decimal | None = None

    def __post_init__(self) -> None:
        self.label = encode(self.label)
        self.base, self.per_unit = _as_written(self.base), _as_written(self.per_unit)
        self.least = None if self.least is None else _as_written(self.least)

    def shown(self, lens: Lens) -> "Effect":
        return replace(self, label=lens.show(self.label))


@lru_cache(maxsize=4096, typed=True)
def _as_written(number: Decimal | float) -> Decimal:
    return Decimal(exact(Decimal(str(number))))


def _within(raw: object, low: Decimal | int, high: Decimal | int, language: str) -> Decimal:
    number = read_number(raw, language)
    if not low <= number <= high:
        least, most = tidy(low, language=language), tidy(high, language=language)
        raise Rejected("Enter a number from {low} to {high}.", low=least, high=most)
    return number


class Integer(Field[int], tag="integer"):
    low: int
    high: int
    default: int | None = None
    preview: Sequence[Effect] = []
    # What its two ends mean. With these it is a slider, which starts at no position.
    ends: Sequence[Any] | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.ends = self.ends and encode(self.ends)
        if self.low % 1 or self.high % 1 or (self.default or 0) % 1:
            raise GameError("An Integer's bounds and default are whole numbers. Or use Amount.")
        self.low, self.high = int(self.low), int(self.high)
        self.default = None if self.default is None else int(self.default)

    def parse(self, raw: object, reading: Reading) -> int:
        if type(raw) is int and self.low <= raw <= self.high:
            return raw
        number = _within(raw, self.low, self.high, reading.language)
        if number != int(number):
            raise Rejected("Enter a whole number.")
        return int(number)

    def shown(self, lens: Lens) -> Field[Any]:
        preview = [effect.shown(lens) for effect in self.preview]
        ends = self.ends and lens.show(self.ends)
        return replace(self, prompt=lens.show(self.prompt), preview=preview, ends=ends)

    def limits(self, say: Say) -> str:
        if self.ends:
            low, high = f"{self.low} ({self.ends[0]})", f"{self.high} ({self.ends[-1]})"
            return say("a whole number from {low} to {high}", low=low, high=high)
        return say("a whole number from {low} to {high}", low=self.low, high=self.high)

    def schema(self) -> dict[str, Json]:
        return {"type": "integer", "minimum": self.low, "maximum": self.high}

    def sample(self, random: Random) -> Json:
        return random.randint(self.low, self.high)


class Amount(Field[Decimal], tag="amount"):
    """A number with up to two decimals."""

    low: Decimal
    high: Decimal
    default: Decimal | None = None
    preview: Sequence[Effect] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        self.low, self.high = Decimal(exact(self.low)), Decimal(exact(self.high))
        self.default = None if self.default is None else Decimal(exact(self.default))
        if rounded(self.low, 2) != self.low or rounded(self.high, 2) != self.high:
            raise GameError("The bounds of an Amount have at most two decimals.")

    def parse(self, raw: object, reading: Reading) -> Decimal:
        number = _within(raw, self.low, self.high, reading.language)
        if number != rounded(number, 2):
            raise Rejected("Use at most two decimals.")
        return number

    def shown(self, lens: Lens) -> Field[Any]:
        preview = [effect.shown(lens) for effect in self.preview]
        return replace(self, prompt=lens.show(self.prompt), preview=preview)

    def limits(self, say: Say) -> str:
        limits = "a number from {low} to {high}, with up to two decimals"
        return say(limits, low=exact(self.low), high=exact(self.high))

    def schema(self) -> dict[str, Json]:
        return {
            "type": ["number", "string"],
            "minimum": float(self.low),
            "maximum": float(self.high),
        }

    def sample(self, random: Random) -> Json:
        return exact(Decimal(random.randint(int(self.low * 100), int(self.high * 100))) / 100)
