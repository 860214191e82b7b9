"""The first account, which a visitor makes. Whoever does so runs the server, so it takes proof."""

from django.conf import settings
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.urls import reverse
from django.utils.crypto import constant_time_compare, salted_hmac

from torbel.infra.addresses import is_loopback
from torbel.storage.models import Session
from torbel.web.console.accounts import changes

_PROXY_HEADERS = ("x-forwarded-", "forwarded", "via", "x-real-ip")


def is_wanted() -> bool:
    return not changes.researchers().exists()


def code() -> str:
    """Every server on a database has the same. It opens nothing once there is an account."""
    given: str = settings.SETUP_TOKEN
    return given or salted_hmac("first account", "", algorithm="sha256").hexdigest()[:32]


def is_code(text: str) -> bool:
    return constant_time_compare(text, code())


def link() -> str:
    """An operator's own code is kept out of the log."""
    query = "" if settings.SETUP_TOKEN else f"?code={code()}"
    return f"{settings.TORBEL_URL}{reverse('console:setup')}{query}"


def needs_code(request: HttpRequest) -> bool:
    """Only someone at the server's own machine needs none, while it holds nobody's answers."""
    # A proxy on this machine comes from loopback too, and so does a page whose name was rebound.
    addresses = settings.TORBEL_URL, f"//{request.get_host()}", _peer(request)
    proxied = any(name.lower().startswith(_PROXY_HEADERS) for name in request.headers)
    if settings.SETUP_TOKEN or settings.PROXIES or proxied or not all(map(is_loopback, addresses)):
        return True
    return Session.objects.filter(test=False, batch=False).exists()


def make(user: User) -> bool:
    """False if someone else was quicker."""
    with changes.one_at_a_time():
        if not is_wanted():
            return False
        user.is_superuser = True
        user.save()
    return True


def _peer(request: HttpRequest) -> str:
    address = request.META.get("REMOTE_ADDR", "")
    return f"//[{address}]" if ":" in address else f"//{address}"
