"""The rows about participants, from their own logs and the ledger."""

from collections.abc import Iterator

from django.db.models import QuerySet

from torbel.engine.values import Words
from torbel.history.society import Row
from torbel.history.wording import timestamp
from torbel.payments.accounts import Account, accounts, total
from torbel.payments.models import LedgerEntry, Transfer
from torbel.sessions.models import Participant
from torbel.storage.models import Session, Society
from torbel.studies.payment import Payment

MONEY_TABLES = ("payments", "payment_ledger", "payment_transfers")
_OF_ENTRIES = ("kind", "currency", "reason", "author")
_OF_TRANSFERS = ("kind", "currency", "state", "reference", "note", "author", "settled_by")


def people(session: Session) -> QuerySet[Participant]:
    return session.participants.select_related("society", "identity").order_by("pk")


def placed(session: str, society: Society | None) -> Row:
    """The columns that every row has."""
    return {
        "session": session,
        "treatment": society.treatment if society else None,
        "society": society.number if society else None,
    }


def whose(person: Participant) -> Row:
    return placed(person.session_id, person.society) | {"participant": person.pk}


def money_rows(session: Session, payment: Payment) -> Iterator[tuple[str, Row]]:
    """Each account, and its entries and transfers line by line."""
    for account in accounts(session.participants.all()):
        where = whose(account.participant)
        yield "payments", where | _balance(account, payment)
        lines: list[LedgerEntry | Transfer] = [*account.entries, *account.transfers]
        for line in lines:
            earned = isinstance(line, LedgerEntry)
            row = {c: getattr(line, c) for c in (_OF_ENTRIES if earned else _OF_TRANSFERS)}
            row |= {
                "created": timestamp(line.created),
                "amount": line.amount.quantize(payment.coin),
            }
            yield "payment_ledger" if earned else "payment_transfers", where | row


def _balance(account: Account, payment: Payment) -> Row:
    amounts = {
        kind: total(entry for entry in account.entries if entry.kind == kind)
        for kind in LedgerEntry.Kind.values
    }
    amounts |= {"total": account.earned, "paid": account.paid}
    return {
        # As typed text, so that a spreadsheet keeps an id such as 00123 whole.
        "external_id": Words(account.external_id, ""),
        "outcome": account.participant.outcome,
        "currency": payment.currency,
        **{name: amount.quantize(payment.coin) for name, amount in amounts.items()},
        "state": account.state,
    }


def interventions(session: Session) -> Iterator[Row]:
    societies = {person.pk: person.society for person in people(session)}
    for intervention in session.interventions.select_related("society"):
        society = intervention.society or societies.get(intervention.participant or 0)
        yield {
            **placed(session.pk, society),
            "participant": intervention.participant,
            "at": timestamp(intervention.at),
            "action": intervention.action,
            "amount": None if intervention.amount is None else intervention.amount.normalize(),
            "text": intervention.text,
            "author": intervention.author,
            "done": intervention.done,
        }
