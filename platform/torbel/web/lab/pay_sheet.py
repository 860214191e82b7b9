"""What each person is handed at the desk. It holds no points and no decisions."""

import math
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal

from torbel.payments.accounts import Account, accounts
from torbel.storage.models import Session
from torbel.studies.money import money
from torbel.studies.payment import NOTHING
from torbel.web.console.paid_marks import seen_field


@dataclass(frozen=True)
class Line:
    label: str
    account: Account

    @property
    def reference(self) -> str:
        return self.account.external_id or str(self.account.participant.pk)

    @property
    def to_pay(self) -> Decimal:
        return self.account.unsettled

    @property
    def seen(self) -> str:
        return seen_field([self.account])


class Sheet:
    """In the room's order. Those still in play have a line, so that none moves as they finish."""

    def __init__(self, session: Session) -> None:
        sittings = {sitting.participant_id: sitting for sitting in session.sittings.all()}
        labels = {person: sitting.label for person, sitting in sittings.items()}
        places = {person: sitting.seat_id for person, sitting in sittings.items()}
        people = accounts(session.participants.all())
        people.sort(key=lambda account: places.get(account.participant.pk) or math.inf)
        self.lines = [
            Line(labels.get(account.participant.pk, ""), account)
            for account in people
            if account.entries or (account.participant.society and not account.participant.outcome)
        ]
        self.unpaid = [line for line in self.lines if line.to_pay]
        # One press must settle nothing that is in doubt.
        self.markable = [line for line in self.unpaid if line.account.state != "in_doubt"]

    @property
    def earned(self) -> Decimal:
        return sum((line.account.earned for line in self.lines), NOTHING)

    @property
    def to_pay(self) -> Decimal:
        return sum((line.to_pay for line in self.markable), NOTHING)

    @property
    def seen(self) -> str:
        return seen_field(line.account for line in self.markable)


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
