from decimal import Decimal

from babel.numbers import format_currency

from torbel.engine.language import ENGLISH


def money(amount: Decimal, currency: str, language: str = ENGLISH) -> str:
    """With the currency's usual decimals, and more where a rate needs them."""
    return format_currency(
        amount.normalize(), currency, locale=language, decimal_quantization=False
    )
