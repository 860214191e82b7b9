"""What each person signs for. It holds no points, since those would tell of their decisions."""

from dataclasses import dataclass

from babel.dates import format_date
from django.db.models import F, Sum

from torbel.live.models import Session
from torbel.payments.money import money


@dataclass(frozen=True)
class Receipt:
    label: str
    amount: str
    date: str
    reference: str


def receipts_for(session: Session, language: str) -> list[Receipt]:
    """One for each person in the ledger, in the room's order."""
    owed = (
        session.participants.filter(ledger__isnull=False)
        .values("pk", "arrived", "sitting__label", "identity__external_id", "ledger__currency")
        .annotate(total=Sum("ledger__amount"))
        .order_by(F("sitting__seat_id").asc(nulls_last=True), "pk")
    )
    return [
        Receipt(
            label=row["sitting__label"] or "",
            # SQLite sums in floating point.
            amount=money(round(row["total"], 4), row["ledger__currency"], language),
            date=format_date(row["arrived"], "long", locale=language),
            reference=row["identity__external_id"] or str(row["pk"]),
        )
        for row in owed
    ]
