"""The only ways in which transfers are stored and settled."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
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
    """All or none. Only once they are on disk may money be asked to move."""
    try:
        with transaction.atomic():
            Transfer.objects.bulk_create(drafts)
    except IntegrityError:
        raise Overtaken("Someone else is paying these people. Look again.") from None


def settle(transfers: Iterable[Transfer], state: State, by: str = "", note: str = "") -> None:
    """A transfer that has ended stays as it ended."""
    ended = {} if state in _OPEN else {"settled": timezone.now(), "settled_by": by}
    still_open = Transfer.objects.filter(pk__in=[t.pk for t in transfers], state__in=_OPEN)
    still_open.update(state=state, note=note, **ended)


def take_back(
    account: Account, marks: Mapping[Transfer, Decimal], author: str, note: str
) -> list[Transfer]:
    """Drafts that undo this much of each mark."""
    common = {"author": author, "note": note}
    return [
        draft(account, Kind(m.kind), -amount, m.currency, State.PAID, reverses=m.number, **common)
        for m, amount in marks.items()
    ]


def record_shown(
    account: Account, kind: Kind, amounts: Iterable[Decimal], currency: str, recruiter: str
) -> None:
    """`amounts` are all the payments of this kind that the recruiter shows. Each counts once,
    whether we sent it, a researcher marked it, or the books knew nothing of it."""
    known = Counter(t.amount for t in account.transfers if t.shown and t.kind == kind)
    for amount in (Counter(amounts) - known).elements():
        unconfirmed = [*account.open, *(t for t, left in account.marks.items() if left == t.amount)]
        if same := [t for t in unconfirmed if (t.kind, t.amount) == (kind, amount)]:
            ours = min(same, key=lambda transfer: transfer.number)
            ours.state, ours.shown, ours.note = State.PAID, True, ""
            ours.settled, ours.settled_by = timezone.now(), recruiter
            ours.save(update_fields=["state", "shown", "note", "settled", "settled_by"])
            continue
        # A bonus of just what is still due was meant to pay that.
        pays_debt = kind == Kind.BONUS and amount == account.due
        marked = {} if pays_debt else _marked_as(account, kind, amount)
        found = draft(account, kind, amount, currency, State.PAID, author=recruiter, shown=True)
        note = f"{recruiter} now shows this much of what was marked, so it counts once."
        store([found, *take_back(account, marked, recruiter, note)])


def _marked_as(account: Account, kind: Kind, amount: Decimal) -> dict[Transfer, Decimal]:
    """The marks that stand for a payment which the recruiter now shows."""
    marked = {}
    for mark, left in sorted(account.marks.items(), key=lambda item: item[0].kind != kind):
        if part := min(left, amount):
            marked[mark], amount = part, amount - part
    return marked
