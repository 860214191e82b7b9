"""A session's money in all, cheap enough for a page that asks every second."""

from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet, Sum

from torbel.payments.accounts import accounts
from torbel.payments.models import LedgerEntry, Transfer
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.payment import NOTHING

Kind, State = LedgerEntry.Kind, Transfer.State

_KINDS = {
    Kind.BASE: "For taking part",
    Kind.WAITING: "For waiting",
    Kind.BONUS: "Bonuses",
    Kind.ADJUSTMENT: "Adjustments",
}


class Owed:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ledger = LedgerEntry.objects.filter(participant__session=session)
        transfers = Transfer.objects.filter(participant__session=session)
        earned = _sums(self._ledger, "participant")
        paid = _sums(transfers.filter(state=State.PAID), "participant")
        self.people = len(earned)
        self.earned = sum(earned.values(), NOTHING)
        self.paid = sum(paid.values(), NOTHING)
        # By person, since overpaying one settles nobody else.
        left = (amount - paid.get(person, NOTHING) for person, amount in earned.items())
        self.unpaid = sum((amount for amount in left if amount > 0), NOTHING)

    @property
    def kinds(self) -> list[tuple[str, Decimal]]:
        sums = _sums(self._ledger, "kind")
        return [(label, sums[kind]) for kind, label in _KINDS.items() if kind in sums]

    @cached_property
    def trouble(self) -> dict[str, int]:
        """How many people's pay has failed, and how many's is in doubt."""
        return trouble_in([self._session])[self._session.pk]


def trouble_in(sessions: Sequence[Session]) -> dict[str, dict[str, int]]:
    suspect = Transfer.objects.exclude(state__in=(State.PAID, State.LISTED)).values("participant")
    people = Participant.objects.filter(session__in=sessions)
    found = accounts(people.filter(Q(pk__in=suspect) | Q(restored__isnull=False)))
    counts = Counter((account.participant.session_id, account.state) for account in found)
    return {
        s.pk: {state: counts[s.pk, state] for state in ("in_doubt", "failed")} for s in sessions
    }


def _sums(rows: QuerySet[Any], key: str) -> dict[Any, Decimal]:
    """Rounded, since SQLite adds in floating point. Adding to nothing clears a minus from 0."""
    groups = rows.order_by().values_list(key).annotate(Sum("amount"))
    return {name: NOTHING + round(amount, 4) for name, amount in groups}
