"""Allows, in a restored database, for what may have happened since its backup was taken."""

from decimal import Decimal

from django.utils import timezone

from torbel.erasure import participants
from torbel.payments import transfers
from torbel.payments.accounts import PATIENCE, account_of, accounts
from torbel.payments.models import PayOrder, Restored, Transfer
from torbel.payments.transfers import Kind, State
from torbel.recruiters.models import Listing
from torbel.recruiters.registry import recruiter_for
from torbel.sessions import journal
from torbel.sessions.models import Participant

_MAY_BE_PAID = "A backup was restored, and this may have been paid since."
_PAID_SINCE = "A backup was restored. What they got before they were erased is entered as one sum."


def doubt_the_unpaid() -> None:
    PayOrder.objects.exclude(due=None).update(due=None, trouble=_MAY_BE_PAID)
    Transfer.objects.filter(state=State.LISTED).update(state=State.IN_DOUBT, note=_MAY_BE_PAID)
    Listing.objects.update(audited=None)
    unpaid = [
        Restored(participant=account.participant)
        for account in accounts(Participant.objects.all())
        if account.earned > account.paid or account.awaits_bonus or not account.participant.outcome
    ]
    Restored.objects.bulk_create(unpaid, ignore_conflicts=True)


def replay_journal() -> None:
    for person, entry in journal.read():
        if isinstance(entry, journal.Erasure):
            _enter_paid(person, entry.paid)
            participants.erase_rows(person, entry.author)
        elif entry.at > timezone.now() - PATIENCE:
            _doubt_bonus(person, entry)


def _enter_paid(person: Participant, paid: Decimal) -> None:
    account, currency = account_of(person.pk), recruiter_for(person.session).currency
    transfers.settle(account.open, State.FAILED, "restore", _PAID_SINCE)
    if (since := paid - account.paid) > 0:
        details = {"note": _PAID_SINCE, "author": "restore"}
        transfers.store(
            [transfers.draft(account, Kind.BY_HAND, since, currency, State.PAID, **details)]
        )


def _doubt_bonus(person: Participant, bonus: journal.Bonus) -> None:
    if not person.transfers.filter(reference=bonus.reference).exists():
        account, currency = account_of(person.pk), recruiter_for(person.session).currency
        details = {"reference": bonus.reference, "note": _MAY_BE_PAID, "author": "restore"}
        transfers.store(
            [
                transfers.draft(
                    account, Kind.BONUS, bonus.amount, currency, State.IN_DOUBT, **details
                )
            ]
        )
