"""`torbel serve`: the application in Uvicorn, with our limits, and a gentle way to stop."""

import asyncio
import gc
import logging
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import h11
import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from torbel.infra import diagnostics, limits
from torbel.site import worker
from torbel.site.application import Application
from torbel.site.websocket import LimitedSocket

# A whole lab may arrive in the same second.
_BACKLOG = 2048
_OPEN_FILES = 65_536
_LOOK_SECONDS = 0.05
# The Caddyfile checks readiness every second.
_PROXY_NOTICES_SECONDS = 1.5
# Longer than a proxy keeps an idle connection, or we might close one as it sends a form.
_KEEP_ALIVE_SECONDS = 300


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything else starts, so that a busy port is a plain `OSError`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    bound = socket.create_server((host, port), family=family, backlog=_BACKLOG)
    # Connections inherit it. Without uvloop, as on Windows, small writes would wait for each other.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound


def serve(bound: socket.socket, ready: Callable[[], None]) -> None:
    """Run until Ctrl-C, which stops at once, or SIGTERM, which drains."""
    host, port = bound.getsockname()[:2]
    _allow_many_sockets()
    diagnostics.catch_strays()
    _Server(Application(f"{socket.gethostname()}/{host}:{port}"), ready).run([bound])


def configured(application: Any) -> uvicorn.Config:
    return uvicorn.Config(
        application,
        interface="asgi3",
        http=_Impatient,
        ws=LimitedSocket,
        lifespan="off",
        backlog=_BACKLOG,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        # TORBEL_PROXIES says whose word on a visitor's address to take.
        proxy_headers=False,
        server_header=False,
        # A participant's address is their credential.
        access_log=False,
        log_config=None,
        log_level="error",
    )


class _Impatient(H11Protocol):
    """Uvicorn times a connection only between requests, so one that stalls would stay for ever."""

    def connection_made(self, transport: Any) -> None:
        super().connection_made(transport)
        self._expect_more()

    def handle_events(self) -> None:
        super().handle_events()
        self._expect_more()

    def _expect_more(self) -> None:
        """Uvicorn cancels this timer when more comes. A socket has left `connections`."""
        unfinished = self.conn.their_state in (h11.IDLE, h11.SEND_BODY)
        if unfinished and self in self.connections and not self.timeout_keep_alive_task:
            timer = self.loop.call_later(limits.SILENT_SECONDS, self.transport.abort)
            self.timeout_keep_alive_task = timer


class _Server(uvicorn.Server):
    def __init__(self, application: Application, ready: Callable[[], None]) -> None:
        super().__init__(configured(application))
        self._application, self._ready = application, ready
        self._drains = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await self._application.begun()
        await super().startup(sockets)
        gc.freeze()  # What has been imported need never be swept.
        self._ready()

    def handle_exit(self, sig: int, frame: object) -> None:
        self.should_exit = True
        self._drains = sig == signal.SIGTERM

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The heartbeat stops before the sockets close, so that no deadline counts from here on.
        self._application.stop_chores()
        if self._drains:
            worker.leave(finished=await self._drain())
        # Requests are about to be cancelled, and Uvicorn would take each for a fault of ours.
        logging.getLogger("uvicorn.error").disabled = True
        for connection in list(self.server_state.connections):
            connection.transport.abort()

    async def _drain(self) -> bool:
        """Returns whether all that was in flight finished in time."""
        hub, traffic = self._application.hub, self._application.traffic
        watched = self._application.probes.watched
        give_up = time.monotonic() + worker.DRAIN_SECONDS
        working = worker.wind_down()

        async def quiet() -> bool:
            while self._drains and time.monotonic() < give_up:
                await asyncio.sleep(_LOOK_SECONDS)
                connections = self.server_state.connections
                unsent = any(each.transport.get_write_buffer_size() for each in connections)
                serving = traffic.requests or traffic.sockets or unsent
                if not (serving or working()) and all(log.idle for log in hub.logs.values()):
                    return True
            return False

        await traffic.drain()
        if watched:  # Caddy cannot send a form a second time, so it must stop sending them first.
            await asyncio.sleep(_PROXY_NOTICES_SECONDS)
        await quiet()
        # A proxy takes a refused connection elsewhere, but not a request that we began to read.
        for listening in self.servers:
            listening.close()
        return await quiet()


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
