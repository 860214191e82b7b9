import logging
import os
import socket
import sys

from django.conf import settings
from django.core.management.base import CommandError

from torbel.infra import diagnostics
from torbel.site import server
from torbel.web.lab import addresses

logger = logging.getLogger(__name__)


def bind(host: str, port: int) -> socket.socket:
    """Take the port. Unless TORBEL_URL is set, links then lead to it."""
    url = os.environ.get("TORBEL_URL", "")
    if url and (fault := addresses.fault_in(url)):
        raise CommandError(fault)
    try:
        bound = server.listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CommandError(f"Cannot listen on {host}:{port}: {reason}. Try --port.") from None
    port = bound.getsockname()[1]
    if not url and host not in addresses.EVERY_INTERFACE:
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        settings.TORBEL_URL = url
        settings.ALLOWED_HOSTS.append(f"[{host}]" if ":" in host else host)
    elif not url:
        settings.TORBEL_URL = f"http://127.0.0.1:{port}"
    warning = addresses.advice(host, port, url)
    if warning and diagnostics.log_format() == "json":
        logger.warning(warning)
    elif warning:
        print(f"Warning: {warning}", file=sys.stderr, flush=True)
    return bound
