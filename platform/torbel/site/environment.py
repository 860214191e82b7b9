"""The operator's settings for security, read from the environment."""

import os
import re

from django.core.exceptions import ImproperlyConfigured


def whole_number(name: str, default: int, least: int = 0) -> int:
    given = os.environ.get(name, "").strip() or str(default)
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(given)


def proxies(https: bool) -> int:
    """Daphne speaks no TLS here, so https needs a proxy that says which requests came by it."""
    return whole_number("TORBEL_PROXIES", default=int(https), least=int(https))


def hsts_covers_subdomains() -> bool:
    given = os.environ.get("TORBEL_HSTS") or "subdomains"
    if given not in ("subdomains", "host"):
        raise ImproperlyConfigured("TORBEL_HSTS must be subdomains or host.")
    return given == "subdomains"


def model_endpoints() -> set[tuple[str, str | None]]:
    """Each `base_url` that an upload may name, with each `api_key_env` that may go with it."""
    allowed: set[tuple[str, str | None]] = set()
    for entry in os.environ.get("TORBEL_MODEL_ENDPOINTS", "").replace(",", " ").split():
        found = re.fullmatch(r"(https?://[^=]+?)/*(?:=([A-Za-z_]\w*))?", entry)
        if not found:
            raise ImproperlyConfigured(
                "Each entry of TORBEL_MODEL_ENDPOINTS must be URL or URL=KEY_VARIABLE."
            )
        allowed |= {(found[1], None), (found[1], found[2])}
    return allowed
