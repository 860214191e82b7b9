"""What answers a request, and the chores that keep societies moving beside it."""

import asyncio
import logging
from collections.abc import Callable
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.wsgi import get_wsgi_application
from django.urls import path, re_path

from torbel.engine.time_limit import people_waiting
from torbel.erasure.participants import erase_expired
from torbel.infra import imports
from torbel.play.hub import Hub
from torbel.play.sockets import PlayerSocket
from torbel.play.sweeper import Sweeper
from torbel.recruiters.tasks import wake_due
from torbel.sessions.abandoned import end_abandoned_previews
from torbel.site.health import Probes
from torbel.site.metrics import Metrics
from torbel.site.origins import only_our_pages
from torbel.site.traffic import Traffic
from torbel.site.wsgi_bridge import Pages
from torbel.storage.database import in_database, report

logger = logging.getLogger(__name__)

_RETENTION_CHECK_SECONDS = 3600
_RECRUITER_CHECK_SECONDS = 1
_PREVIEW_CHECK_SECONDS = 300


class Application:
    """The ASGI application. `address` tells this server from the others on its database."""

    def __init__(self, address: str) -> None:
        imports.take_turns()
        self.hub = Hub()
        player: Any = PlayerSocket.as_asgi(hub=self.hub)
        routes: Any = [path("p/<slug:token>/socket", player), re_path("", player)]
        sockets = only_our_pages(URLRouter(routes))
        router = ProtocolTypeRouter({"http": Pages(get_wsgi_application()), "websocket": sockets})
        self.traffic = Traffic(router)
        self._metrics = Metrics(self.hub, self.traffic)
        self.probes = Probes(self.traffic, self._metrics)
        self._sweeper = Sweeper(self.hub, address)
        self._beginning: asyncio.Task[None] | None = None
        self._chores: asyncio.Task[None] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        self.start()
        if scope["type"] == "websocket":
            await self.begun()
        await self.probes(scope, receive, send)

    def start(self) -> "asyncio.Task[None]":
        """Call it on the event loop. Doing so again changes nothing, unless it had failed."""
        if not self._beginning or (self._beginning.done() and self._beginning.exception()):
            self._beginning = asyncio.ensure_future(self._begin())
        return self._beginning

    async def begun(self) -> None:
        """Returns once the sessions' clocks can be read."""
        await asyncio.shield(self.start())

    def stop_chores(self) -> None:
        if self._chores:
            self._chores.cancel()

    async def _begin(self) -> None:
        await self._sweeper.begin()
        self._chores = asyncio.create_task(self._do_chores())

    async def _do_chores(self) -> None:
        with people_waiting():
            await asyncio.gather(
                self._sweeper.run(),
                self._metrics.watch_lag(),
                _every(_RETENTION_CHECK_SECONDS, erase_expired),
                _every(_RECRUITER_CHECK_SECONDS, wake_due),
                _every(_PREVIEW_CHECK_SECONDS, end_abandoned_previews),
            )


async def _every(seconds: float, chore: Callable[[], object]) -> None:
    while True:
        try:
            await in_database(chore)
        except Exception as error:
            report(logger, f"{chore.__name__} failed", error)
        await asyncio.sleep(seconds)
