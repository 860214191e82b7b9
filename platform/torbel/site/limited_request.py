"""Refuses a request's body before Twisted has stored it."""
# ruff: noqa: N802 (Twisted's names)

import asyncio
import json
import re
from http import HTTPStatus
from typing import Any

from daphne.http_protocol import WebRequest

from torbel.infra import limits
from torbel.web.middleware import POLICY

_LINGER_SECONDS = 5
_CSP = b"content-security-policy"
# Django looks such a name up among Python's codecs, and fails on those that are not for text.
_OTHER_CHARSET = re.compile(r'\*\s*=|charset\s*=\s*+"?+(?!utf-?8\b|us-ascii|iso-8859-1\b)', re.I)


class LimitedRequest(WebRequest):  # type: ignore[misc]
    _refused = False
    _received = 0
    _allowed = limits.BODY_BYTES

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        # Twisted would parse every form on the event loop, for nobody.
        self._parsePOSTFormSubmission = False

    def gotLength(self, length: int | None) -> None:
        kind = b",".join(self.requestHeaders.getRawHeaders(b"content-type", [])).decode("latin-1")
        if kind.lower().startswith("multipart/form-data"):
            self._allowed = limits.MULTIPART_BYTES
        if length and length > self._allowed:
            self._refuse_size()
        elif _OTHER_CHARSET.search(kind):
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send UTF-8.")
        else:
            super().gotLength(length)

    def handleContentChunk(self, data: bytes) -> None:
        self._received += len(data)
        if self._received > self._allowed:
            self._refuse_size()
        if not self._refused:
            super().handleContentChunk(data)

    def requestReceived(self, *line: bytes) -> None:
        if self._refused:
            return
        # With this header, any caller could move every link on the page.
        self.requestHeaders.removeHeader(b"daphne-root-path")
        if self._received:  # Django reads no body that came in chunks, with no length.
            self.requestHeaders.setRawHeaders(b"content-length", [b"%d" % self._received])
        super().requestReceived(*line)

    def handle_reply(self, message: dict[str, Any]) -> None:
        # Daphne's own errors and the probes do not pass through Django.
        if not self.responseHeaders.hasHeader(_CSP) and message["type"] == "http.response.body":
            self.setHeader(_CSP, POLICY)
        super().handle_reply(message)

    def _refuse_size(self) -> None:
        self._refuse(
            HTTPStatus.REQUEST_ENTITY_TOO_LARGE,
            f"Send at most {limits.UPLOAD_MB} MB of files, or {limits.BODY_BYTES // limits.MB} MB "
            "of anything else.",
        )

    def _refuse(self, status: HTTPStatus, reason: str) -> None:
        """In the API's shape of error, which a person can read too."""
        if self._refused:
            return
        self._refused = True
        self.requestHeaders.removeHeader(b"expect")
        body = json.dumps({"error": reason, "problems": []})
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
