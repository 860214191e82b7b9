"""/readyz and /metrics. They need no page thread, since an outage can tie all of those up."""

import asyncio
import hmac
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import Error as DatabaseError
from django.db import connection

from torbel.site.metrics import CONTENT_TYPE, Metrics
from torbel.site.traffic import Send, Traffic
from torbel.site.wsgi_bridge import reply
from torbel.storage.database import failures
from torbel.storage.models import Session

_PATIENCE_SECONDS = 2
_WATCHED_SECONDS = 5

# Its own, so that a server that is only busy does not look unready.
_thread = ThreadPoolExecutor(1, thread_name_prefix="readiness")


class Probes:
    """Answers the two addresses, and passes on everything else."""

    def __init__(self, traffic: Traffic, metrics: Metrics) -> None:
        self._traffic = traffic
        self._metrics = metrics
        self._last_asked = -math.inf

    @property
    def watched(self) -> bool:
        """Whether a proxy is following our readiness."""
        return time.monotonic() - self._last_asked < _WATCHED_SECONDS

    async def __call__(self, scope: Any, receive: Any, send: Send) -> None:
        if scope["path"] == "/readyz":
            self._last_asked = time.monotonic()
        match scope["type"], scope["path"]:
            case "http", "/readyz" if self._traffic.draining:
                await reply(send, 503, b"draining\n")
            case "http", "/readyz" if not await _database_answers():
                await reply(send, 503, b"no database\n")
            case "http", "/readyz" if failures.lasting():
                await reply(send, 503, b"cannot store\n")
            case "http", "/readyz":
                await reply(send, 200, b"ok\n")
            case "http", "/metrics" if _has_token(scope):
                await reply(send, 200, await self._metrics.text(), CONTENT_TYPE)
            case _:
                await self._traffic(scope, receive, send)


def database_is_there() -> bool:
    try:
        Session.objects.exists()
    except DatabaseError:
        connection.close()
        return False
    return True


async def _database_answers() -> bool:
    try:
        async with asyncio.timeout(_PATIENCE_SECONDS):
            return await asyncio.get_running_loop().run_in_executor(_thread, database_is_there)
    except TimeoutError:
        return False


def _has_token(scope: Any) -> bool:
    token = os.environ.get("TORBEL_METRICS_TOKEN", "").strip()
    given = dict(scope["headers"]).get(b"authorization", b"")
    return bool(token) and hmac.compare_digest(given, f"Bearer {token}".encode())
