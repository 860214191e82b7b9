"""For running under Daphne's own command: `daphne torbel.asgi:application`."""

import os
import socket
import sys

from torbel.infra import diagnostics
from torbel.infra.process import tune_process
from torbel.site.setup import prepare_data

os.environ["DJANGO_SETTINGS_MODULE"] = "torbel.site.settings"
tune_process()
prepare_data()
diagnostics.catch_strays()

from torbel.site.application import Application  # noqa: E402 (It needs Django set up.)

application = Application(f"{socket.gethostname()}/{os.getpid()}")

# Daphne sends no lifespan events, and deadlines must not wait for the first socket.
if reactor := sys.modules.get("twisted.internet.reactor"):
    reactor.callLater(0, application.start)

# Its access log goes past `logging`, and a participant's address is their credential.
if access := sys.modules.get("daphne.access"):
    _write = access.AccessLogGenerator.write_entry
    access.AccessLogGenerator.write_entry = lambda log, request, **entry: _write(
        log, request=diagnostics.redact(request), **entry
    )
