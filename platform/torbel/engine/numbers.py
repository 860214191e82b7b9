"""Numbers as people type and read them."""

import re
import unicodedata
from decimal import ROUND_HALF_UP, Context, Decimal
from functools import cache, lru_cache

from babel.numbers import get_decimal_symbol, get_group_symbol

from torbel.engine.errors import Rejected
from torbel.engine.language import ENGLISH

_PLAIN = re.compile(r"[+-]?([0-9]+[.,]?[0-9]*|[.,][0-9]+)")
_GROUPED = re.compile(r"[+-]?[0-9]{1,3}(,[0-9]{3})+\.[0-9]+")
_GROUPED_BY_POINTS = re.compile(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?")
MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_WIDE = Context(prec=200, rounding=ROUND_HALF_UP)
_LONGEST = 60


def read_number(raw: object, language: str = ENGLISH) -> Decimal:
    """Take `2,5`, ` 7 ` and full-width digits as meant. Refuse `1,250`, which has two readings.

    So has `1.250` in every language: people bring their habits, and their keyboards, along.
    """
    if isinstance(raw, int | float | Decimal) and not isinstance(raw, bool):
        number = Decimal(repr(raw)) if isinstance(raw, float) else Decimal(raw)
        if number.is_finite() and abs(number.adjusted()) < _LONGEST:
            return number
    elif isinstance(raw, str) and len(raw) < _LONGEST:
        typed = "".join(map(_ascii, raw.strip()))
        if MAYBE_THOUSANDS.fullmatch(typed):
            raise Rejected(
                "{typed} can be read two ways. Leave out the thousands separator.", typed=typed
            )
        if _GROUPED_BY_POINTS.fullmatch(typed) and _separators(language)[ord(",")] == ".":
            return Decimal(typed.replace(".", "").replace(",", "."))
        if _GROUPED.fullmatch(typed):
            return Decimal(typed.replace(",", ""))
        if _PLAIN.fullmatch(typed):
            return Decimal(typed.replace(",", "."))
    raise Rejected("Enter a number.")


def _ascii(character: str) -> str:
    if character.isdecimal():
        return str(unicodedata.decimal(character))
    return {"\uff0e": ".", "\uff0c": ",", "\uff0d": "-", "−": "-"}.get(character, character)


def exact(number: Decimal | int) -> str:
    """Every digit, with no exponent and no trailing zeros: the form for logs and exports."""
    return format(_WIDE.normalize(number), "f") if number else "0"


def rounded(number: Decimal | int, places: int) -> Decimal:
    return Decimal(number).quantize(Decimal(1).scaleb(-places), context=_WIDE)


@lru_cache(maxsize=4096)
def tidy(number: Decimal | int, places: int = 2, language: str = ENGLISH) -> str:
    """The form for screens and prompts."""
    given = Decimal(number)
    if not given.is_finite() or given.adjusted() + places >= _WIDE.prec - 1:
        return str(given.normalize()).replace("-", "−")
    english = f"{Decimal(exact(rounded(number, places))):,f}".replace("-", "−")
    return english.translate(_separators(language))


@cache
def _separators(language: str) -> dict[int, str]:
    """Only Babel's symbols: its own formatting keeps no more than 28 digits."""
    return {ord(","): get_group_symbol(language), ord("."): get_decimal_symbol(language)}
