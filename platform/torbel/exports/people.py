"""The rows about participants."""

from collections.abc import Iterator
from decimal import Decimal

from django.db.models import QuerySet

from torbel.exports.society import Row
from torbel.live.models import Session
from torbel.participants.models import Participant
from torbel.payments.models import LedgerEntry
from torbel.studies.schema import Payment

PARTICIPANT_COLUMNS = ("participant", "arrived", "outcome")
PAYMENT_COLUMNS = (
    "participant", "external_id", "outcome", "currency", "base", "bonus", "total", "state",
)  # fmt: skip


def people(session: Session) -> QuerySet[Participant]:
    return session.participants.select_related("society", "identity").order_by("pk")


def placed(participant: Participant) -> Row:
    society = participant.society
    return {
        "treatment": society.treatment if society else None,
        "society": society.number if society else None,
        "participant": participant.pk,
    }


def participants(session: Session) -> Iterator[Row]:
    for person in people(session):
        arrived = person.arrived.isoformat(timespec="seconds")
        yield {**placed(person), "arrived": arrived, "outcome": person.outcome}


def payments(session: Session, payment: Payment) -> Iterator[Row]:
    for person in people(session).prefetch_related("ledger"):
        owed = dict.fromkeys(LedgerEntry.Kind.values, Decimal(0))
        for entry in person.ledger.all():
            owed[entry.kind] += entry.amount
        owed["total"] = sum(owed.values(), Decimal(0))
        yield {
            **placed(person),
            "external_id": person.identity.external_id if hasattr(person, "identity") else None,
            "outcome": person.outcome,
            "currency": payment.currency,
            **{kind: amount.quantize(payment.coin) for kind, amount in owed.items()},
            "state": "owed"
            if owed["total"]
            else "nothing_owed"
            if person.outcome
            else "in_progress",
        }
