"""From points to money."""

from decimal import Decimal

from babel.numbers import format_currency

from torbel.engine.numbers import tidy
from torbel.payments.models import LedgerEntry
from torbel.studies.schema import Payment


def money(amount: Decimal, currency: str) -> str:
    """With the currency's usual decimals, and more where a rate needs them."""
    return format_currency(amount.normalize(), currency, locale="en", decimal_quantization=False)


def earnings(
    payment: Payment, participant: int, points: Decimal | None, unplayed: Decimal
) -> list[LedgerEntry]:
    """The unsaved entries for someone who is owed pay. `points` is None if they never played."""
    owed = [(LedgerEntry.Kind.BASE, payment.base, "For taking part")]
    if points is not None:
        amount = payment.bonus(points, unplayed)
        reason = (
            f"Bonus: {tidy(points)} points at {money(payment.per_point, payment.currency)} each"
        )
        if amount > payment.bonus(points):
            reason += ", and a share for the part that could not be played"
        elif points * payment.per_point > amount:
            reason += f", up to the most of {money(amount, payment.currency)}"
        owed.append((LedgerEntry.Kind.BONUS, amount, reason))
    return [
        LedgerEntry(
            participant_id=participant,
            kind=kind,
            amount=amount,
            currency=payment.currency,
            reason=reason,
        )
        for kind, amount, reason in owed
    ]
