import os
import socket

from django.conf import settings
from django.core.management.base import CommandError

from torbel.site import server


def bind(host: str, port: int) -> socket.socket:
    """Take the port. Unless TORBEL_URL is set, links then lead to it."""
    try:
        bound = server.listen(host, port)
    except OSError as error:
        reason = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise CommandError(f"Cannot listen on {host}:{port}: {reason}. Try --port.") from None
    if not os.environ.get("TORBEL_URL"):
        settings.TORBEL_URL = f"http://127.0.0.1:{bound.getsockname()[1]}"
    return bound
