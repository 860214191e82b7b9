"""Daphne, with our limits. Importing this installs Twisted's reactor."""

from collections.abc import Callable
from typing import Any

from daphne.server import Server

from torbel.site.limited_request import LimitedRequest
from torbel.site.limited_socket import LimitedSocket


class _PacedServer(Server):  # type: ignore[misc]
    async def handle_reply(self, request: Any, message: dict[str, Any]) -> None:
        """A download goes at its reader's pace, or all of it would wait in memory."""
        await super().handle_reply(request, message)
        if message.get("more_body"):
            await request.backlog.cleared.wait()


def daphne(application: object, endpoint: str, ready: Callable[[], object]) -> Server:
    def limit() -> None:
        # Daphne makes its factories as it starts, and takes no connection until this returns.
        build = server.http_factory.buildProtocol

        def build_limited(address: object) -> object:
            channel = build(address)
            channel.requestFactory = LimitedRequest
            return channel

        server.http_factory.buildProtocol = build_limited
        server.ws_factory.protocol = LimitedSocket
        ready()

    server = _PacedServer(
        application, endpoints=[endpoint], websocket_handshake_timeout=30, ready_callable=limit
    )
    return server
