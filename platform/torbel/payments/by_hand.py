"""What a researcher can say about a person's pay. Each raises `Refused`, having changed nothing.

`seen` is the account's `version` as the researcher saw it, so that a second press does nothing.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal

from django.db import transaction

from torbel.engine import Rejected, Text
from torbel.engine.fields import Reading
from torbel.infra.locks import Busy, exclusive
from torbel.payments import transfers
from torbel.payments.accounts import Account, accounts
from torbel.payments.models import LedgerEntry, Restored
from torbel.payments.transfers import Kind, State
from torbel.sessions.entry import is_erased
from torbel.sessions.interventions import Refused, as_meant
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.money import money
from torbel.studies.sections import MOST_MONEY

_WAIT_SECONDS = 10
_ERASED = "They have been erased, so nothing more could reach them."


def adjust(
    session: Session, participant: int, seen: str, amount: Decimal, reason: str, author: str
) -> None:
    payment = design_of(session.pk).study.payment
    as_meant(amount, payment.currency)
    if not (amount.is_finite() and 0 < amount.copy_abs() < MOST_MONEY) or amount % payment.coin:
        raise Refused(f"Give an amount in steps of {payment.coin}, and other than 0.")
    try:
        Text("", max_length=300).parse(reason, Reading())
    except Rejected as rejection:
        raise Refused(f"The reason, which the participant can read: {rejection}") from None
    with _accounts(session, {participant: seen}) as [account]:
        if not account.participant.outcome:
            raise Refused("They have not finished, so their pay is not worked out yet.")
        if amount > 0 and is_erased(account.participant):
            raise Refused(_ERASED)
        if -amount > (unpaid := max(account.due, Decimal(0))):
            left = money(unpaid, payment.currency)
            raise Refused(f"Only {left} is still unpaid, so no more can be taken off.")
        LedgerEntry.objects.create(
            participant=account.participant,
            kind=LedgerEntry.Kind.ADJUSTMENT,
            amount=amount,
            currency=payment.currency,
            reason=reason.strip(),
            author=author,
        )


def mark_paid(session: Session, seen: Mapping[int, str], author: str) -> None:
    """Whatever is listed, sent or in doubt did arrive. With none of those, what is owed did."""
    currency = design_of(session.pk).study.payment.currency
    with _accounts(session, seen) as found:
        if idle := next((a for a in found if not a.open and a.due <= 0), None):
            raise Refused(f"Participant {idle.participant.pk} is owed nothing.")
        unsettled = [transfer for account in found for transfer in account.open]
        _end_restored_doubt(found)
        transfers.store(
            [
                transfers.draft(a, Kind.BY_HAND, a.due, currency, State.PAID, author=author)
                for a in found
                if not a.open
            ]
        )
        transfers.settle(unsettled, State.PAID, author)


def mark_unpaid(session: Session, seen: Mapping[int, str], author: str) -> None:
    """What is listed or in doubt did not arrive, and so is owed again."""
    with _accounts(session, seen) as found:
        for account in found:
            if not (account.open or account.restored):
                advice = " You can take back their mark as paid instead." if account.marks else ""
                raise Refused(
                    f"Participant {account.participant.pk} has no payment in doubt.{advice}"
                )
            if account.state != "in_doubt" and any(t.state == State.SENT for t in account.open):
                raise Refused(
                    f"The payment to participant {account.participant.pk} was accepted, and may "
                    "still be on its way. Wait an hour."
                )
        unsettled = [transfer for account in found for transfer in account.open]
        transfers.settle(unsettled, State.FAILED, author, f"{author} found that it did not arrive.")
        _end_restored_doubt(found)


def unmark(session: Session, seen: Mapping[int, str], author: str) -> None:
    """The latest mark as paid was wrong, so that much is owed again."""
    with _accounts(session, seen) as found:
        if unmarked := next((account for account in found if not account.marks), None):
            raise Refused(f"Participant {unmarked.participant.pk} has no mark to take back.")
        if any(is_erased(account.participant) for account in found):
            raise Refused(_ERASED)
        note = "The mark as paid was taken back."
        for account in found:
            transfers.store(transfers.take_back(account, account.latest_mark, author, note))


def _end_restored_doubt(found: list[Account]) -> None:
    """A word on an open transfer says nothing of what is due besides."""
    answered = [a.participant.pk for a in found if not (a.restored and a.open)]
    Restored.objects.filter(pk__in=answered).delete()


@contextmanager
def _accounts(session: Session, seen: Mapping[int, str]) -> Iterator[list[Account]]:
    with between_payments(session):
        found = accounts(session.participants.filter(pk__in=seen))
        if not found or len(found) < len(seen):
            raise Refused("Choose participants of this session.")
        if any(account.version != seen[account.participant.pk] for account in found):
            raise Refused("Their pay has changed since you looked. Look again.")
        yield found


@contextmanager
def between_payments(session: Session) -> Iterator[None]:
    """A transaction, during which nobody else pays the session or asks its recruiter."""
    try:
        with exclusive(f"pay-{session.pk}", _WAIT_SECONDS), transaction.atomic():
            yield
    except Busy:
        raise Refused("This session is being paid just now. Try again in a moment.") from None
    except transfers.Overtaken as why:
        raise Refused(str(why)) from None
