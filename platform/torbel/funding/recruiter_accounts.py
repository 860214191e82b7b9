"""Whose account on a recruiter a session uses."""

from django.contrib.auth.models import User

from torbel.funding import allowances, keys
from torbel.funding.models import Payer

OWN, SERVER = Payer.Account.OWN, Payer.Account.SERVER


def account_of(user: User, recruiter: str = "prolific") -> str:
    """For a new listing: `OWN`, `SERVER`, or empty if they have none to use."""
    if keys.has_key(user, recruiter):
        return OWN
    return SERVER if allowances.of(user).recruits else ""


def account_for(session: str, recruiter: str) -> str:
    """A listing stays where it was made, so that its people can be paid whatever has changed."""
    payer = Payer.objects.filter(session=session).select_related("user").first()
    return (payer.listed_on or account_of(payer.user, recruiter)) if payer else SERVER


def fix_account(session: str, account: str) -> None:
    Payer.objects.filter(session=session, listed_on="").update(listed_on=account)


def is_withdrawn(session: str) -> bool:
    """Whether it is listed on the server's account, which its payer may use no longer."""
    payer = Payer.objects.filter(session=session, listed_on=SERVER).select_related("user").first()
    return payer is not None and not allowances.of(payer.user).recruits
