"""Refuses a request's body before Twisted has stored it."""
# ruff: noqa: N802 (Twisted's names)

import asyncio
from typing import Any

from daphne.http_protocol import WebRequest

from torbel.site.backlog import Backlog
from torbel.site.wsgi_bridge import Refusal, refusal_of
from torbel.web.middleware import POLICY

_LINGER_SECONDS = 5


class LimitedRequest(WebRequest):  # type: ignore[misc]
    _refused = False
    _received = 0
    _kind = b""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # Twisted would parse every form on the event loop, for nobody.
        super().__init__(*arguments, **options, parsePOSTFormSubmission=False)
        self.backlog = Backlog()

    def gotLength(self, length: int | None) -> None:
        self._kind = b",".join(self.requestHeaders.getRawHeaders(b"content-type", []))
        if refusal := refusal_of(self._kind, length or 0):
            self._refuse(refusal)
        else:
            super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if refusal := refusal_of(self._kind, self._received):
            self._refuse(refusal)
        elif not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *line: bytes) -> None:
        if not self._refused:
            super().requestReceived(*line)

    def handle_reply(self, message: dict[str, Any]) -> None:
        if message["type"] == "http.response.body" and self.channel:
            # Daphne's own errors do not pass through the application.
            if not self.responseHeaders.hasHeader(b"content-security-policy"):
                self.setHeader(b"content-security-policy", POLICY)
            if message.get("more_body") and not self.producer:
                self.registerProducer(self.backlog, True)
            elif self.producer and not message.get("more_body"):
                self.unregisterProducer()
        super().handle_reply(message)

    def connectionLost(self, reason: Any) -> None:
        self.backlog.stopProducing()
        super().connectionLost(reason)

    def _refuse(self, refusal: Refusal) -> None:
        if self._refused:
            return
        self._refused = True
        self.requestHeaders.removeHeader(b"expect")
        status, body = refusal
        head = (
            f"HTTP/1.1 {status.value} {status.phrase}",
            "Connection: close",
            "Content-Type: application/json",
            f"Content-Length: {len(body)}",
            f"Content-Security-Policy: {POLICY}",
        )
        transport = self.channel.transport
        transport.write("\r\n".join((*head, "", body)).encode())
        # Most senders read no reply until they have sent it all, so it is thrown away for a while.
        self.channel.dataReceived = lambda data: None
        transport.loseWriteConnection()
        asyncio.get_running_loop().call_later(_LINGER_SECONDS, transport.abortConnection)
