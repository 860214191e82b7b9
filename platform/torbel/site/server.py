"""One Daphne process that serves pages and sockets, and keeps societies moving."""

import asyncio
import logging
import socket
import sys
from collections.abc import Callable
from contextlib import suppress

from torbel.live.hub import Hub
from torbel.live.store import in_database, report
from torbel.live.sweeper import Sweeper
from torbel.participants.erasure import erase_expired
from torbel.recruiters.tasks import wake_due
from torbel.site.application import application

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
    from daphne.server import twisted_loop  # Installs Twisted's reactor.

    from torbel.site.protocols import daphne

    host, port = bound.getsockname()[:2]
    bound.close()
    asyncio.set_event_loop(twisted_loop)
    _allow_many_sockets()
    hub = Hub()
    sweeper = Sweeper(hub, f"{socket.gethostname()}/{host}:{port}")
    twisted_loop.run_until_complete(sweeper.begin())
    chores = [
        twisted_loop.create_task(chore)
        for chore in (
            sweeper.run(),
            _every(_RETENTION_CHECK_SECONDS, erase_expired),
            _every(_RECRUITER_CHECK_SECONDS, wake_due),
        )
    ]
    interface = host.replace(":", r"\:")
    endpoint = f"tcp:port={port}:interface={interface}:backlog={_BACKLOG}"
    daphne(application(hub), endpoint, lambda: twisted_loop.call_soon(ready)).run()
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
        except Exception as error:
            report(logger, f"{chore.__name__} failed", error)
        await asyncio.sleep(seconds)
