"""Where each person's pay stands: the ledger, less the transfers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.db.models import QuerySet
from django.utils import timezone

from torbel.participants.models import Participant
from torbel.payments.models import LedgerEntry, Transfer
from torbel.studies.payment import NOTHING

State = Transfer.State

# A payment that was accepted this long ago, and still does not show, is for a person to look at.
_PATIENCE = timedelta(hours=1)


@dataclass(frozen=True)
class Account:
    participant: Participant
    # Empty once it is erased, and for someone who declined.
    external_id: str
    entries: list[LedgerEntry]
    transfers: list[Transfer]

    @property
    def earned(self) -> Decimal:
        return total(self.entries)

    @property
    def paid(self) -> Decimal:
        return total(t for t in self.transfers if t.state == State.PAID)

    @property
    def open(self) -> list[Transfer]:
        return [transfer for transfer in self.transfers if transfer.open]

    @property
    def listed(self) -> bool:
        return any(transfer.state == State.LISTED for transfer in self.transfers)

    @property
    def due(self) -> Decimal:
        """What may be sent now. Whatever might have reached them counts as if it had."""
        return self.earned - self.paid - total(self.open)

    @property
    def reward(self) -> Transfer | None:
        live = (t for t in self.transfers if t.state != State.FAILED)
        return next((t for t in live if t.kind == Transfer.Kind.REWARD), None)

    @property
    def state(self) -> str:
        states = {_shown(transfer) for transfer in self.open}
        if State.IN_DOUBT in states:
            return "in_doubt"
        if not self.participant.outcome:
            return "in_progress"
        if self.due > 0:
            return "failed" if self._failure else "owed"
        if states:
            return "listed" if State.LISTED in states else "sent"
        if self.due < 0:
            return "overpaid"
        return "paid" if self.earned else "nothing_owed"

    @property
    def note(self) -> str:
        """Why it is in doubt, or failed."""
        troubled = [*self.open, *([self._failure] if self._failure and self.due > 0 else [])]
        return " ".join(dict.fromkeys(transfer.note for transfer in troubled if transfer.note))

    @property
    def version(self) -> str:
        """Changes with anything that a researcher's say-so about this account rests on."""
        return f"{len(self.entries)}-{len(self.transfers)}-{len(self.open)}"

    @property
    def _failure(self) -> Transfer | None:
        latest = {transfer.kind: transfer for transfer in self.transfers}
        return next((t for t in latest.values() if t.state == State.FAILED), None)


def accounts(people: QuerySet[Participant]) -> list[Account]:
    rows = people.select_related("society", "identity", "submission").order_by("pk")
    return [
        Account(
            person,
            person.identity.external_id if hasattr(person, "identity") else "",
            list(person.ledger.all()),
            list(person.transfers.all()),
        )
        for person in rows.prefetch_related("ledger", "transfers").iterator(500)
    ]


def account_of(participant: int) -> Account:
    [account] = accounts(Participant.objects.filter(pk=participant))
    return account


def total(rows: Iterable[LedgerEntry | Transfer]) -> Decimal:
    """Added here, since SQLite would add in floating point."""
    return sum((row.amount for row in rows), NOTHING)


def _shown(transfer: Transfer) -> str:
    overdue = transfer.state == State.SENT and transfer.created < timezone.now() - _PATIENCE
    return State.IN_DOUBT if overdue else transfer.state
