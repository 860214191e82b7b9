"""DATABASE_URL and REDIS_URL, read into settings. With neither, one process does everything."""

import os
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from django.core.exceptions import ImproperlyConfigured

from torbel.site import home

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
