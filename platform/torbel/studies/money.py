"""Amounts of money: showing them, and refusing one that could be read two ways."""

from decimal import Decimal

from babel.numbers import format_currency, get_currency_precision

from torbel.engine.language import ENGLISH
from torbel.engine.numbers import MAYBE_THOUSANDS, exact


def money(amount: Decimal, currency: str, language: str = ENGLISH) -> str:
    """With the currency's usual decimals, and more where a rate needs them."""
    return format_currency(
        amount.normalize(), currency, locale=language, decimal_quantization=False
    )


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
