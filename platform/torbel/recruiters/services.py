"""Rules for reaching any recruiter's service."""

import ipaddress
import os
from urllib.parse import urlsplit

from django.conf import settings

from torbel.recruiters.base import RecruiterError
from torbel.storage.models import Session


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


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
    if is_loopback(endpoint):
        return
    if is_loopback(settings.TORBEL_URL) or not settings.TORBEL_URL.startswith("https://"):
        raise RecruiterError(
            f"People cannot reach {settings.TORBEL_URL}. Set TORBEL_URL to your https address."
        )
    if session.test and not sandbox:
        raise RecruiterError("This is a test session, and real people would be paid for it.")
