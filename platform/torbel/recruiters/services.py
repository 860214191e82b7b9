"""Rules for reaching any recruiter's service."""

import os

from django.conf import settings

from torbel.funding import recruiter_accounts
from torbel.infra.addresses import is_loopback
from torbel.recruiters.base import RecruiterError
from torbel.storage.models import Session

NOT_ALLOWED = "Ask an administrator to let you recruit on this server's account."


def timeout() -> float:
    """How long to wait for one reply."""
    given = os.environ.get("TORBEL_RECRUITER_SECONDS") or "30"
    try:
        if 0 < (seconds := float(given)) < 3600:
            return seconds
    except ValueError:
        pass
    raise RecruiterError(f"TORBEL_RECRUITER_SECONDS is {given!r}, which is no number of seconds.")


def check_publishable(session: Session, endpoint: str, sandbox: bool = False) -> None:
    if session.full:
        raise RecruiterError("This session has no seat left, or has ended.")
    if recruiter_accounts.is_withdrawn(session.pk):
        raise RecruiterError(f"Nothing was published. {NOT_ALLOWED}")
    if is_loopback(endpoint):
        return
    if is_loopback(settings.TORBEL_URL) or not settings.TORBEL_URL.startswith("https://"):
        raise RecruiterError(
            f"People cannot reach {settings.TORBEL_URL}. Set TORBEL_URL to your https address."
        )
    if session.test and not sandbox:
        raise RecruiterError("This is a test session, and real people would be paid for it.")
