"""What an administrator does to an account. None of it touches the researcher's sessions."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.conf import settings
from django.contrib.auth import SESSION_KEY
from django.contrib.auth.models import User
from django.contrib.auth.tokens import default_token_generator
from django.contrib.sessions.models import Session as SignIn
from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from torbel.infra.locks import exclusive
from torbel.sessions.interventions import Refused
from torbel.web.console.models.accounts import ApiToken, SignInLink
from torbel.web.console.tokens import DEMO


def researchers() -> QuerySet[User]:
    return User.objects.exclude(username=DEMO)


def link_for(user: User) -> str:
    """With which they choose a password. Choosing one ends every such link, as does a reset."""
    if user.has_usable_password() or not user.is_active or user.username == DEMO:
        return ""
    number = urlsafe_base64_encode(str(user.pk).encode())
    path = reverse("console:welcome", args=[number, default_token_generator.make_token(user)])
    return f"{settings.TORBEL_URL}{path}"


def _reset(user: User) -> str:
    user.set_unusable_password()  # That ends their sign-ins too.
    return f"{user} has no password now. Send them the link below."


def _disable(user: User) -> str:
    user.is_active = False
    # All of it is ended for good, or enabling the account would bring it back.
    if not user.has_usable_password():
        user.set_unusable_password()
    ApiToken.objects.filter(user=user).delete()
    SignInLink.objects.filter(user=user).delete()
    for sign_in in SignIn.objects.all():
        if sign_in.get_decoded().get(SESSION_KEY) == str(user.pk):
            sign_in.delete()
    return f"{user} is signed out everywhere, and their tokens are revoked."


def _enable(user: User) -> str:
    user.is_active = True
    return f"{user} can sign in again."


def _promote(user: User) -> str:
    user.is_superuser = True
    return f"{user} is an administrator."


def _demote(user: User) -> str:
    user.is_superuser = False
    return f"{user} is no longer an administrator."


_CHANGES: dict[str, Callable[[User], str]] = {
    "reset": _reset,
    "disable": _disable,
    "enable": _enable,
    "promote": _promote,
    "demote": _demote,
}


def change(user: User, name: str, by: User) -> str:
    """Returns what was done. Raises `Refused`."""
    if name not in _CHANGES:
        raise Refused("There is no such change.")
    if user == by:
        raise Refused("Only another administrator can do that to your account.")
    with one_at_a_time():
        user.refresh_from_db()
        had_one = _has_administrator()
        done = _CHANGES[name](user)
        user.save()
        if had_one and not _has_administrator():
            raise Refused("That would leave no administrator who can sign in.")
    return done


@contextmanager
def one_at_a_time() -> Iterator[None]:
    with exclusive("accounts", 60), transaction.atomic():
        yield


def _has_administrator() -> bool:
    active = researchers().filter(is_superuser=True, is_active=True)
    return any(user.has_usable_password() for user in active)
