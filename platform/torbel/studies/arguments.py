"""Reads the values of command-line arguments: numbers, amounts and ports."""

from argparse import ArgumentTypeError
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal, InvalidOperation

from torbel.studies.money import unambiguous


def number(low: float, high: float) -> Callable[[str], float]:
    def read(text: str) -> float:
        with suppress(ValueError):
            if low <= float(text) <= high:
                return float(text)
        raise ArgumentTypeError(f"{text!r} is not a number from {low:g} to {high:g}")

    return read


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def read(text: str) -> int:
        if text.isdecimal() and low <= int(text) <= high:
            return int(text)
        raise ArgumentTypeError(f"{text!r} is not a whole number from {low:,} to {high:,}")

    return read


def dollars(text: str) -> Decimal:
    with suppress(InvalidOperation):
        if 0 <= Decimal(text) < 10**9:
            try:
                return unambiguous(Decimal(text))
            except ValueError as error:
                raise ArgumentTypeError(str(error)) from None
    raise ArgumentTypeError(f"{text!r} is not an amount in dollars, such as 12.50")


share = number(0, 1)
societies = whole_number(1, 100_000)
port = whole_number(0, 65_535)
