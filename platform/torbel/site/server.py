"""`torbel serve`: the application in Daphne, with our limits, and a gentle way to stop."""

import asyncio
import gc
import signal
import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from torbel.infra import diagnostics
from torbel.site import event_loop, worker
from torbel.site.application import Application

# A whole lab may arrive in the same second.
_BACKLOG = 2048
_OPEN_FILES = 10_240
_DRAIN_LOOK_SECONDS = 0.05
# The Caddyfile checks readiness every second.
_PROXY_NOTICES_SECONDS = 1.5


def listen(host: str, port: int) -> socket.socket:
    """Bind before anything else starts, so that a busy port is a plain `OSError`."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    return socket.create_server((host, port), family=family, backlog=_BACKLOG)


def serve(bound: socket.socket, ready: Callable[[], None]) -> None:
    """Run until Ctrl-C, which stops at once, or SIGTERM, which drains."""
    event_loop.choose()
    from daphne.server import twisted_loop  # Installs Twisted's reactor.

    from torbel.site.protocols import daphne

    host, port = bound.getsockname()[:2]
    bound.close()
    asyncio.set_event_loop(twisted_loop)
    _allow_many_sockets()
    diagnostics.catch_strays()
    application = Application(f"{socket.gethostname()}/{host}:{port}")
    twisted_loop.run_until_complete(application.begun())
    told_to_stop = asyncio.Event()

    async def drain_when_told() -> None:
        await told_to_stop.wait()
        # The heartbeat stops before the sockets close, so that no deadline counts from here on.
        application.stop_chores()
        worker.leave(finished=await _drain(application))

    def started() -> None:
        # Only now, since Twisted sets its own handler as it starts.
        signal.signal(
            signal.SIGTERM, lambda *_: twisted_loop.call_soon_threadsafe(told_to_stop.set)
        )
        ready()

    gc.freeze()  # What has been imported need never be swept.
    draining = twisted_loop.create_task(drain_when_told())
    interface = host.replace(":", r"\:")
    endpoint = f"tcp:port={port}:interface={interface}:backlog={_BACKLOG}"
    daphne(application, endpoint, lambda: twisted_loop.call_soon(started)).run()
    application.stop_chores()
    draining.cancel()


async def _drain(application: Application) -> bool:
    """Returns whether all that was in flight finished in time."""
    from twisted.internet import reactor, tcp

    network: Any = reactor
    hub, traffic, watched = application.hub, application.traffic, application.probes.watched
    give_up = time.monotonic() + worker.DRAIN_SECONDS
    working = worker.wind_down()

    async def quiet() -> bool:
        while time.monotonic() < give_up:
            await asyncio.sleep(_DRAIN_LOOK_SECONDS)
            serving = traffic.requests or traffic.sockets or network.getWriters()
            if not (serving or working()) and all(log.idle for log in hub.logs.values()):
                return True
        return False

    await traffic.drain()
    if watched:  # Caddy cannot send a form a second time, so it must stop sending them first.
        await asyncio.sleep(_PROXY_NOTICES_SECONDS)
    await quiet()
    # A proxy takes a refused connection elsewhere, but not a request that we have begun to read.
    ports: list[Any] = [reader for reader in network.getReaders() if isinstance(reader, tcp.Port)]
    for port in ports:
        port.stopListening()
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
