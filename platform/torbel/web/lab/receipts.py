"""What each person signs for. It holds no points, since those would tell of their decisions."""

from dataclasses import dataclass
from datetime import datetime

from torbel.storage.models import Session
from torbel.studies.money import money
from torbel.web.lab.pay_sheet import Sheet


@dataclass(frozen=True)
class Receipt:
    label: str
    amount: str
    date: datetime
    reference: str


def receipts_for(session: Session, language: str) -> list[Receipt]:
    """One for each person in the ledger, in the room's order."""
    return [
        Receipt(
            label=line.label,
            amount=money(line.account.earned, line.account.entries[0].currency, language),
            date=line.account.participant.arrived,
            reference=line.reference,
        )
        for line in Sheet(session).lines
        if line.account.entries
    ]
