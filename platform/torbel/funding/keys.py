"""Researchers' own keys, encrypted under the server's secret."""

import base64
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac

from torbel.funding.models import Key
from torbel.infra import diagnostics
from torbel.infra.addresses import is_loopback
from torbel_agents.keys import UnusableKey

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


@dataclass(frozen=True)
class Service:
    name: str
    # The variable with which an operator sends its calls elsewhere, and where they usually go.
    address_variable: str
    address: str
    # How its keys are known to begin.
    prefixes: tuple[str, ...] = ()

    @property
    def is_diverted(self) -> bool:
        """To someone else's machine, where a researcher's key must not go."""
        url = os.environ.get(self.address_variable) or self.address
        return not (f"{url}/".startswith(f"{self.address}/") or is_loopback(url))


# A provider is under its `ModelSpec.vendor`.
SERVICES = {
    "anthropic": Service(
        "Anthropic", "ANTHROPIC_BASE_URL", "https://api.anthropic.com", ("sk-ant-",)
    ),
    "openai": Service("OpenAI", "OPENAI_BASE_URL", "https://api.openai.com", ("sk-proj-",)),
    "google": Service(
        "Google", "GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com", ("AIza",)
    ),
    "openrouter": Service(
        "OpenRouter", "OPENROUTER_BASE_URL", "https://openrouter.ai", ("sk-or-",)
    ),
    "prolific": Service("Prolific", "PROLIFIC_API_URL", "https://api.prolific.com"),
}


def store(user: User, service: str, secret: str) -> None:
    encrypted = _cipher(user, service).encrypt(secret.encode()).decode()
    Key.objects.update_or_create(user=user, service=service, defaults={"encrypted": encrypted})


def has_key(user: User, service: str) -> bool:
    return Key.objects.filter(user=user, service=service).exists()


def own_key(user: User, service: str) -> str | None:
    """None if they have none. One that cannot be used raises `UnusableKey`, so that the server's
    is never spent in its place."""
    from cryptography.fernet import InvalidToken

    if (key := Key.objects.filter(user=user, service=service).first()) is None:
        return None
    name = SERVICES[service].name
    if SERVICES[service].is_diverted:
        raise UnusableKey(
            f"This server sends calls for {name} to another address, where the {name} key of "
            f"{user} must not go. Remove it under Account, or ask an administrator."
        )
    try:
        secret = _cipher(user, service).decrypt(key.encrypted).decode()
    except InvalidToken:
        raise UnusableKey(
            f"The {name} key of {user} can no longer be read, since the server's secret has "
            "changed. Enter it again under Account."
        ) from None
    diagnostics.hide(secret)
    return secret


def _cipher(user: User, service: str) -> "Fernet":
    """One for each row, so that a row copied to another account or service is unreadable."""
    from cryptography.fernet import Fernet

    derived = salted_hmac("researcher's key", f"{user.pk} {service}", algorithm="sha256")
    return Fernet(base64.urlsafe_b64encode(derived.digest()))
