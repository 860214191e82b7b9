"""The requests and sockets that a server has open, and its way of sending them elsewhere."""

from collections.abc import Awaitable, Callable
from typing import Any

Send = Callable[[dict[str, Any]], Awaitable[None]]
Application = Callable[[Any, Any, Any], Awaitable[None]]

_CLOSE = {"type": "websocket.close"}


class Traffic:
    """Wraps an ASGI application."""

    def __init__(self, application: Application) -> None:
        self.draining = False
        self.requests = 0
        self.sockets: set[Send] = set()
        self._application = application

    async def __call__(self, scope: Any, receive: Any, send: Send) -> None:
        if scope["type"] != "websocket":
            self.requests += 1
            try:
                await self._application(scope, receive, send)
            finally:
                self.requests -= 1
        elif self.draining:
            await send(_CLOSE)
        else:
            self.sockets.add(send)
            try:
                await self._application(scope, receive, send)
            finally:
                self.sockets.discard(send)

    async def drain(self) -> None:
        """An answer on its way is still stored. Its page sends it again, and gets the receipt."""
        self.draining = True
        for send in list(self.sockets):
            await send(_CLOSE)
