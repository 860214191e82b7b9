"""Daphne, with our limits. Importing this installs Twisted's reactor."""

from collections.abc import Callable

from daphne.server import Server

from torbel.live.sockets import LARGEST_FRAME


def daphne(application: object, endpoint: str, ready: Callable[[], object]) -> Server:
    return Server(
        application,
        endpoints=[endpoint],
        websocket_max_message_size=LARGEST_FRAME * 4,
        websocket_max_frame_size=LARGEST_FRAME * 4,
        websocket_handshake_timeout=30,
        ready_callable=ready,
    )
