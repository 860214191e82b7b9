"""API tokens. Each is shown once, when it is made."""

import secrets

from django.contrib.auth.models import User

from torbel.web.console.links import digest
from torbel.web.console.models import ApiToken


def make_token(user: User, name: str) -> str:
    secret = f"torbel_{secrets.token_urlsafe(32)}"
    ApiToken.objects.create(digest=digest(secret), user=user, name=name)
    return secret


def holder(secret: str) -> User | None:
    tokens = ApiToken.objects.filter(digest=digest(secret), user__is_active=True)
    token = tokens.select_related("user").first()
    return token.user if token else None
