"""One Daphne process that serves pages and sockets, and keeps societies moving."""

import asyncio
import logging
import socket
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

from torbel.live.hub import Hub
from torbel.live.sockets import LARGEST_FRAME, PlayerSocket
from torbel.live.store import in_database
from torbel.live.sweeper import Sweeper
from torbel.participants.erasure import erase_expired
from torbel.recruiters.tasks import wake_due

logger = logging.getLogger(__name__)

# A whole lab may arrive in the same second.
_BACKLOG = 2048
_OPEN_FILES = 10_240
_RETENTION_CHECK_SECONDS = 3600
_RECRUITER_CHECK_SECONDS = 1


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything else starts, so that a busy port is a plain `OSError`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=_BACKLOG)


def serve(bound: socket.socket, ready: Callable[[], None]) -> None:
    """Run until the process is told to stop."""
    from daphne.server import Server, twisted_loop  # Installs Twisted's reactor.

    # WhiteNoise streams our few small files synchronously, which is as intended.
    warnings.filterwarnings("ignore", "StreamingHttpResponse must consume")
    host, port = bound.getsockname()[:2]
    bound.close()
    asyncio.set_event_loop(twisted_loop)
    _allow_many_sockets()
    hub = Hub()
    chores = [
        twisted_loop.create_task(chore)
        for chore in (
            Sweeper(hub).run(),
            _every(_RETENTION_CHECK_SECONDS, erase_expired),
            _every(_RECRUITER_CHECK_SECONDS, wake_due),
        )
    ]
    interface = host.replace(":", r"\:")
    Server(
        _application(hub),
        endpoints=[f"tcp:port={port}:interface={interface}:backlog={_BACKLOG}"],
        websocket_max_message_size=LARGEST_FRAME * 4,
        websocket_max_frame_size=LARGEST_FRAME * 4,
        websocket_handshake_timeout=30,
        ready_callable=lambda: twisted_loop.call_soon(ready),
    ).run()
    for chore in chores:
        chore.cancel()


def _allow_many_sockets() -> None:
    """The usual limit of 1,024 open files is fewer than a large session needs."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(ValueError, OSError):
            resource.setrlimit(
                resource.RLIMIT_NOFILE,
                (max(soft, _OPEN_FILES if hard < 0 else min(_OPEN_FILES, hard)), hard),
            )


async def _every(seconds: float, chore: Callable[[], object]) -> None:
    while True:
        try:
            await in_database(chore)
        except Exception:
            logger.exception("%s failed. It will be tried again.", chore.__name__)
        await asyncio.sleep(seconds)


def _application(hub: Hub) -> ProtocolTypeRouter:
    player: Any = PlayerSocket.as_asgi(hub=hub)
    routes: Any = [path("p/<slug:token>/socket", player), re_path("", player)]
    return ProtocolTypeRouter({"http": get_asgi_application(), "websocket": URLRouter(routes)})
