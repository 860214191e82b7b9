"""What the console, the lab and the API share in marking pay."""

import re
from collections.abc import Iterable, Mapping

from django.core.exceptions import BadRequest
from django.http import HttpRequest

from torbel.payments import by_hand
from torbel.payments.accounts import Account
from torbel.recruiters import paying
from torbel.sessions.interventions import Refused
from torbel.storage.models import Session

_SEEN = re.compile(r"([0-9]{1,9}):(\S+)")


def seen_field(accounts: Iterable[Account]) -> str:
    """One field for everyone, since Django refuses a form with over 1,000."""
    return " ".join(f"{account.participant.pk}:{account.version}" for account in accounts)


def seen_in(request: HttpRequest) -> dict[int, str]:
    pairs = [_SEEN.fullmatch(pair) for pair in " ".join(request.POST.getlist("seen")).split()]
    if not all(pairs):
        raise BadRequest("The form does not say whose pay it is about.")
    return {int(pair[1]): pair[2] for pair in pairs if pair}


def mark_unpaid(session: Session, seen: Mapping[int, str], author: str) -> None:
    """Asks the recruiter first. If the payment has turned up, `seen` no longer holds."""
    _check(session)
    by_hand.mark_unpaid(session, seen, author)


def unmark(session: Session, seen: Mapping[int, str], author: str) -> None:
    _check(session)
    by_hand.unmark(session, seen, author)


def _check(session: Session) -> None:
    if trouble := paying.look(session, thorough=False, wait_seconds=10):
        raise Refused(f"It cannot be checked just now. {trouble}")
