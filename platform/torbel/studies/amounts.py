"""Refuses an amount that a researcher may have meant another way."""

from decimal import Decimal

from babel.numbers import get_currency_precision

from torbel.engine.numbers import MAYBE_THOUSANDS, exact


def unambiguous(amount: Decimal, currency: str = "USD") -> Decimal:
    """Raises `ValueError` for 25.000, which half of the world reads as 25000.

    A `Decimal` keeps its digits as they were written. Where the smallest coin is a thousandth, as
    in Kuwait, three decimals are how every amount is written.
    """
    written = str(amount)
    if MAYBE_THOUSANDS.fullmatch(written) and get_currency_precision(currency) < 3:
        decimal = exact(amount) if written.endswith("0") else f"{written}0"
        raise ValueError(
            f"{written} can be read two ways. Write {written.replace('.', '')} if the point marks "
            f"thousands, or {decimal} if it marks decimals."
        )
    return amount
