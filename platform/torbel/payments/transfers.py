"""The only ways in which transfers are stored and settled."""

from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from torbel.payments.accounts import Account
from torbel.payments.models import Transfer

Kind = Transfer.Kind
State = Transfer.State

_OPEN = (State.LISTED, State.SENT, State.IN_DOUBT)


class Overtaken(Exception):
    """Another payer stored a transfer for one of these people first. Nothing was stored."""


def draft(
    account: Account, kind: Kind, amount: Decimal, currency: str, state: State, **details: Any
) -> Transfer:
    """An unsaved transfer. It counts in the account from now on."""
    transfer = Transfer(
        participant=account.participant,
        number=len(account.transfers) + 1,
        kind=kind,
        amount=amount,
        currency=currency,
        state=state,
        **details,
    )
    if not transfer.open:
        transfer.settled, transfer.settled_by = timezone.now(), transfer.author
    account.transfers.append(transfer)
    return transfer


def store(drafts: Sequence[Transfer]) -> None:
    """All or none, and on disk when this returns. Only then may money be asked to move."""
    try:
        with transaction.atomic(durable=True):
            Transfer.objects.bulk_create(drafts)
    except IntegrityError:
        raise Overtaken("Someone else is paying these people. Look again.") from None


def settle(transfers: Iterable[Transfer], state: State, by: str = "", note: str = "") -> None:
    """A transfer that has ended stays as it ended."""
    ended = {} if state in _OPEN else {"settled": timezone.now(), "settled_by": by}
    still_open = Transfer.objects.filter(pk__in=[t.pk for t in transfers], state__in=_OPEN)
    still_open.update(state=state, note=note, **ended)


def turn_up(transfer: Transfer, by: str) -> None:
    """The recruiter shows it as paid. That outranks even a person's word that it had failed."""
    if transfer.state != State.PAID:
        transfer.state, transfer.note = State.PAID, ""
        transfer.settled, transfer.settled_by = timezone.now(), by
        transfer.save(update_fields=["state", "note", "settled", "settled_by"])
