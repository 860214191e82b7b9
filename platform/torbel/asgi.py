"""For running under Daphne's own command: `daphne torbel.asgi:application`."""

import os
import socket
import sys
from contextlib import suppress
from typing import Any

from autobahn.exception import Disconnected

from torbel.infra import diagnostics
from torbel.infra.process import tune_process
from torbel.site.setup import prepare_data

os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
tune_process()
prepare_data()
diagnostics.catch_strays()

from torbel.site.application import Application  # noqa: E402 (It needs Django set up.)

_application = Application(f"{socket.gethostname()}/{os.getpid()}")


async def application(scope: Any, receive: Any, send: Any) -> None:
    async def send_if_open(message: Any) -> None:
        # A page may hang up just before a frame, and Daphne tells us only afterwards.
        with suppress(Disconnected):
            await send(message)

    await _application(scope, receive, send_if_open)


# Daphne sends no lifespan events, and deadlines must not wait for the first socket.
if reactor := sys.modules.get("twisted.internet.reactor"):
    reactor.callLater(0, _application.start)

# Its access log goes past `logging`, and a participant's address is their credential.
if access := sys.modules.get("daphne.access"):
    _write = access.AccessLogGenerator.write_entry
    access.AccessLogGenerator.write_entry = lambda log, request, **entry: _write(
        log, request=diagnostics.redact(request), **entry
    )
