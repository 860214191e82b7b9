"""From points to money."""

from decimal import Decimal

from babel.numbers import format_currency

from torbel.engine.language import ENGLISH, Language
from torbel.engine.numbers import tidy
from torbel.payments.models import LedgerEntry
from torbel.studies.schema import Payment


def money(amount: Decimal, currency: str, language: str = ENGLISH) -> str:
    """With the currency's usual decimals, and more where a rate needs them."""
    return format_currency(
        amount.normalize(), currency, locale=language, decimal_quantization=False
    )


def earnings(
    payment: Payment, participant: int, points: Decimal | None, unplayed: Decimal
) -> list[LedgerEntry]:
    """The unsaved entries for someone who is owed pay. `points` is None if they never played."""
    owed = [(LedgerEntry.Kind.BASE, payment.base)]
    if points is not None:
        owed.append((LedgerEntry.Kind.BONUS, payment.bonus(points, unplayed)))
    return [
        LedgerEntry(
            participant_id=participant,
            kind=kind,
            amount=amount,
            currency=payment.currency,
            reason=reason,
        )
        for (kind, amount), reason in zip(owed, reasons(payment, points, unplayed), strict=True)
    ]


def reasons(
    payment: Payment, points: Decimal | None, unplayed: Decimal, language: Language | None = None
) -> list[str]:
    """What the base is for and, for someone who played, what the bonus is for."""
    language = language or Language()
    base = language.say("For taking part")
    if points is None:
        return [base]
    amount = payment.bonus(points, unplayed)
    bonus = "Bonus: {points} points at {rate} each"
    if amount > payment.bonus(points):
        bonus = (
            "Bonus: {points} points at {rate} each, and a share for the part that could not be "
            "played"
        )
    elif points * payment.per_point > amount:
        bonus = "Bonus: {points} points at {rate} each, up to the most of {most}"
    values = {
        "points": tidy(points, language=language.code),
        "rate": money(payment.per_point, payment.currency, language.code),
        "most": money(amount, payment.currency, language.code),
    }
    return [base, language.say(bonus).format_map(values)]
