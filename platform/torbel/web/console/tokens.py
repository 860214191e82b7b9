"""API tokens, each shown once, and one-time sign-in links, so that the demo needs no password."""

import hashlib
import secrets
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from torbel.storage.models import Session, unguessable
from torbel.web.console.models.accounts import ApiToken, SignInLink

# No form allows a space in a name, so this is never a researcher's own account.
DEMO = "demo researcher"
_LIFETIME = timedelta(hours=12)


def make_token(user: User, name: str, lifetime: timedelta | None) -> str:
    secret = f"torbel_{secrets.token_urlsafe(32)}"
    expires = timezone.now() + lifetime if lifetime else None
    ApiToken.objects.create(digest=digest(secret), user=user, name=name, expires=expires)
    return secret


def holder(secret: str) -> User | None:
    tokens = ApiToken.objects.filter(digest=digest(secret), user__is_active=True)
    token = tokens.select_related("user").first()
    return token.user if token and not token.has_expired else None


def one_time_link(session: Session) -> str:
    rights = {"is_superuser": True, "is_active": True}
    first = rights | {"password": make_password(None)}
    user, _ = User.objects.update_or_create(username=DEMO, defaults=rights, create_defaults=first)
    secret = unguessable()
    SignInLink.objects.create(digest=digest(secret), user=user, expires=timezone.now() + _LIFETIME)
    return f"{settings.TORBEL_URL}{reverse('console:enter', args=[secret])}?session={session.pk}"


def redeem(secret: str) -> User | None:
    links = SignInLink.objects.filter(digest=digest(secret), expires__gt=timezone.now())
    link = links.first()
    return link.user if link and links.delete()[0] else None


def digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
