"""The operator's settings, read from the environment. With none, one process does everything."""

import os
import re
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from torbel.infra import home

_POOL = {
    "min_size": 1,
    # The log's threads keep six between them. Pages share the rest.
    "max_size": 24,
    "timeout": 10,
    # The pool backs off for as long as this, and we want the database the moment that it is back.
    "reconnect_timeout": 1,
}
_SERVER = (
    # An acknowledged answer must survive a power cut, whatever the server's default is.
    "synchronous_commit=on",
    # A process of ours that vanishes or freezes must not keep its locks from the others.
    "tcp_keepalives_idle=5",
    "tcp_keepalives_interval=2",
    "tcp_keepalives_count=3",
    "idle_in_transaction_session_timeout=20s",
)


def whole_number(name: str, default: int, least: int = 0) -> int:
    given = os.environ.get(name, "").strip() or str(default)
    if not given.isdecimal() or int(given) < least:
        raise ImproperlyConfigured(f"{name} must be a whole number, {least} or more.")
    return int(given)


def setup_token() -> str:
    given = os.environ.get("TORBEL_SETUP_TOKEN", "").strip()
    if 0 < len(given) < 16:
        raise ImproperlyConfigured("TORBEL_SETUP_TOKEN must have at least 16 characters.")
    return given


def proxies(https: bool) -> int:
    """The server speaks no TLS, so https needs a proxy that says which requests came by it."""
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


def database() -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL")
    if not url:
        return _sqlite()
    import dj_database_url

    try:
        parsed = dict(dj_database_url.parse(url))
    except ValueError:
        parsed = {}
    if parsed.get("ENGINE") != "django.db.backends.postgresql" or not parsed.get("NAME"):
        raise ImproperlyConfigured("DATABASE_URL must be postgres://USER:PASSWORD@HOST/NAME.")
    given: Any = parsed.get("OPTIONS", {})
    options = {
        "connect_timeout": 5,
        # A host that vanishes sends no goodbye.
        "keepalives_idle": 5,
        "keepalives_interval": 2,
        "tcp_user_timeout": 15_000,
        "pool": _POOL,
        **given,
        "options": " ".join(
            [given.get("options", ""), *(f"-c {each}" for each in _SERVER)]
        ).strip(),
    }
    return parsed | {
        "CONN_HEALTH_CHECKS": True,
        "DISABLE_SERVER_SIDE_CURSORS": True,
        "OPTIONS": options,
    }


def _sqlite() -> dict[str, Any]:
    return {
        "ENGINE": "django.db.backends.sqlite3",
        "NAME": home.folder() / "torbel.sqlite3",
        "CONN_MAX_AGE": None,
        "OPTIONS": {
            # FULL: an acknowledged answer must survive a power cut, not only a crash.
            # fullfsync: on macOS, a plain fsync leaves the data in the drive's cache.
            # secure_delete: erased text must not linger in the file.
            "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; "
            "PRAGMA fullfsync=ON; PRAGMA secure_delete=ON",
            "transaction_mode": "IMMEDIATE",
            "timeout": 30,
        },
    }


def redis_url() -> str:
    url = os.environ.get("REDIS_URL", "")
    parts = urlsplit(url)
    if url and parts.scheme not in ("redis", "rediss"):
        raise ImproperlyConfigured("REDIS_URL must be redis://HOST:PORT, or rediss:// for TLS.")
    if parts.scheme != "rediss":
        return url
    # Celery checks no certificate unless told to. In the address, this reaches every client.
    options = {"ssl_cert_reqs": "required", **dict(parse_qsl(parts.query))}
    options.setdefault("ssl_check_hostname", str(options["ssl_cert_reqs"] == "required").lower())
    return parts._replace(query=urlencode(options)).geturl()
