"""A range of amounts as a regular expression.

Servers that constrain decoding enforce a string's pattern, but not the bounds of a decimal. Only
the syntax that all of them share is used: groups, classes, `?` and `{n}`.
"""

from decimal import Decimal
from fractions import Fraction


def amount_pattern(low: Decimal, high: Decimal) -> str:
    """Matches the numbers from `low` to `high`, written with up to two decimals."""
    first, last = int(Fraction(low) * 100), int(Fraction(high) * 100)
    signs = []
    if last >= 0:
        signs.append(_hundredths(max(first, 0), last))
    if first < 0:
        signs.append("-" + _hundredths(max(-last, 1), -first))
    return f"^{_any_of(signs)}$"


def _hundredths(first: int, last: int) -> str:
    (low, low_cents), (high, high_cents) = divmod(first, 100), divmod(last, 100)
    if low == high:
        return f"{low}{_decimals(low_cents, high_cents)}"
    options = [f"{low}{_decimals(low_cents, 99)}", f"{high}{_decimals(0, high_cents)}"]
    if high - low > 1:
        options.append(_wholes(low + 1, high - 1) + _decimals(0, 99))
    return _any_of(options)


def _decimals(first: int, last: int) -> str:
    if (first, last) == (0, 99):
        return "([.][0-9][0-9]?)?"
    options = [_digits(f"{first:02}", f"{last:02}")]
    if (tenth := (first + 9) // 10) <= last // 10:
        options.append(_digit(tenth, last // 10))
    return f"([.]{_any_of(options)}){'' if first else '?'}"


def _wholes(first: int, last: int) -> str:
    widths = range(len(str(first)), len(str(last)) + 1)
    return _any_of(
        [_digits(str(max(first, 10 ** (n - 1))), str(min(last, 10**n - 1))) for n in widths]
    )


def _digits(first: str, last: str) -> str:
    """The digit strings from `first` to `last`, which are equally long."""
    if first == last:
        return first
    if first[0] == last[0]:
        return first[0] + _digits(first[1:], last[1:])
    rest = len(first) - 1
    low, high = int(first[0]), int(last[0])
    options = []
    if first[1:] != "0" * rest:
        options.append(first[0] + _digits(first[1:], "9" * rest))
        low += 1
    if last[1:] != "9" * rest:
        options.append(last[0] + _digits("0" * rest, last[1:]))
        high -= 1
    if low <= high:
        options.append(_digit(low, high) + (f"[0-9]{{{rest}}}" if rest > 1 else "[0-9]" * rest))
    return _any_of(options)


def _digit(first: int, last: int) -> str:
    return str(first) if first == last else f"[{first}-{last}]"


def _any_of(options: list[str]) -> str:
    return options[0] if len(options) == 1 else f"({'|'.join(options)})"
