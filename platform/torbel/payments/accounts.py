"""Where each person's pay stands: the ledger, less the transfers."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from django.db.models import QuerySet
from django.utils import timezone

from torbel.payments.models import LedgerEntry, Transfer
from torbel.sessions.models import Participant
from torbel.studies.payment import NOTHING

State = Transfer.State

# A payment that was accepted this long ago, and still does not show, is for a person to look at.
PATIENCE = timedelta(hours=1)
_RESTORED = "They were unpaid in a backup that was restored, and may have been paid since."
_UNMATCHED = "Their bonus follows when they are matched."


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
    def unsettled(self) -> Decimal:
        """What a mark as paid would record."""
        return total(self.open) or max(self.due, NOTHING)

    @property
    def reward(self) -> Decimal:
        """What approving them has paid, or may have."""
        live = (t for t in self.transfers if t.state != State.FAILED)
        return total(t for t in live if t.kind == Transfer.Kind.REWARD)

    @property
    def has_base(self) -> bool:
        """Whether approving them would pay their base a second time."""
        return bool(self.reward) or any(mark.kind != Transfer.Kind.BONUS for mark in self.marks)

    @property
    def marks(self) -> dict[Transfer, Decimal]:
        """What is paid on a researcher's word alone, with how much of each still stands."""
        marked = (t for t in self.transfers if t.state == State.PAID and not t.shown)
        left = {
            mark: mark.amount + total(t for t in self.transfers if t.reverses == mark.number)
            for mark in marked
        }
        return {mark: amount for mark, amount in left.items() if amount > 0}

    @property
    def latest_mark(self) -> dict[Transfer, Decimal]:
        """One mark can settle a reward and a bonus together."""
        latest = max((mark.settled for mark in self.marks if mark.settled), default=None)
        return {mark: amount for mark, amount in self.marks.items() if mark.settled == latest}

    @property
    def awaits_bonus(self) -> bool:
        """Whether they have finished alone, and are still to be matched."""
        solo = getattr(self.participant, "solo", None)
        booked = any(entry.kind == LedgerEntry.Kind.BONUS for entry in self.entries)
        return solo is not None and solo.state == solo.State.FINISHED and not booked

    @property
    def restored(self) -> bool:
        """Whether what is due may have been paid after a backup that was then restored."""
        return self.due > 0 and hasattr(self.participant, "restored")

    @property
    def state(self) -> str:
        states = {_standing(transfer) for transfer in self.open}
        if State.IN_DOUBT in states or self.restored:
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
        """Why it is in doubt, has failed, or is not the whole."""
        troubled = [*self.open, *([self._failure] if self._failure and self.due > 0 else [])]
        notes = [*(transfer.note for transfer in troubled), _RESTORED if self.restored else ""]
        notes += [_UNMATCHED] if self.awaits_bonus else []
        return " ".join(dict.fromkeys(filter(None, notes)))

    @property
    def version(self) -> str:
        """Changes with anything that a researcher's say-so about this account rests on."""
        return f"{len(self.entries)}-{len(self.transfers)}-{len(self.open)}-{self.restored:d}"

    @property
    def _failure(self) -> Transfer | None:
        latest = {t.kind: t for t in self.transfers if not t.reverses}
        return next((t for t in latest.values() if t.state == State.FAILED), None)


def accounts(people: QuerySet[Participant]) -> list[Account]:
    rows = people.select_related("society", "identity", "submission", "restored", "solo")
    return [
        Account(
            person,
            person.identity.external_id if hasattr(person, "identity") else "",
            list(person.ledger.all()),
            list(person.transfers.all()),
        )
        for person in rows.order_by("pk").prefetch_related("ledger", "transfers").iterator(500)
    ]


def account_of(participant: int) -> Account:
    [account] = accounts(Participant.objects.filter(pk=participant))
    return account


def total(rows: Iterable[LedgerEntry | Transfer]) -> Decimal:
    """Added here, since SQLite would add in floating point."""
    return sum((row.amount for row in rows), NOTHING)


def _standing(transfer: Transfer) -> str:
    overdue = transfer.state == State.SENT and transfer.created < timezone.now() - PATIENCE
    return State.IN_DOUBT if overdue else transfer.state
