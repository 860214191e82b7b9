"""A socket that cannot hold up others or fill memory. Every frame passes through here."""
# ruff: noqa: N802, N803 (Twisted's names)

import time
from typing import Any, ClassVar
from urllib.parse import unquote

from daphne.ws_protocol import WebSocketProtocol

from torbel.infra import limits
from torbel.site.backlog import Backlog

TOO_LARGE = 1009
TOO_MUCH = 4429
_LINGER_SECONDS = 5


class _OverLimit(Exception):
    """Carries a close code and a reason out of the parser, which so reads no further."""


class LimitedSocket(WebSocketProtocol):  # type: ignore[misc]
    _open: ClassVar[dict[tuple[str, str], list["LimitedSocket"]]] = {}

    _link = ("", "")
    _cut_off = False
    _frames = 0
    _counting_since = 0.0
    _queued_bytes = 0

    def makeConnection(self, transport: Any) -> None:
        self._backlog = Backlog()
        transport.unregisterProducer()  # The HTTP channel that it was upgraded from.
        transport.registerProducer(self._backlog, True)
        super().makeConnection(transport)

    def onOpen(self) -> None:
        # Counted for each browser, or one that wants to take over could push the other out.
        self._link = unquote(self.path), self.request.params.get("browser", [""])[0]
        self._counting_since = time.monotonic()
        theirs = self._open.setdefault(self._link, [])
        theirs.append(self)
        if len(theirs) > limits.SOCKETS_A_PARTICIPANT:
            # The oldest goes, so that dead sockets never keep a person out.
            theirs.pop(0).cut_off(TOO_MUCH, "This participant has too many sockets open.")

    def onClose(self, wasClean: bool, code: int | None, reason: str | None) -> None:
        if self in (theirs := self._open.get(self._link, [])):
            theirs.remove(self)
            if not theirs:
                del self._open[self._link]
        super().onClose(wasClean, code, reason)

    def dataReceived(self, data: bytes) -> None:
        if self._cut_off:
            return
        try:
            super().dataReceived(data)
        except _OverLimit as over:
            self.cut_off(*over.args)

    def onFrameBegin(self) -> None:
        """Pings and fragments count too. The clock is read only when the allowance is used up."""
        length = self.current_frame.length
        earlier = self.message_data_total_length if self.inside_message else 0
        if earlier + length > limits.FRAME_BYTES:
            raise _OverLimit(TOO_LARGE, f"Send at most {limits.FRAME_BYTES} bytes in a frame.")
        self._frames += 1 + length // limits.KB
        if self._frames > limits.FRAMES_A_SECOND:
            now = time.monotonic()
            if now - self._counting_since < 1:
                raise _OverLimit(
                    TOO_MUCH, f"Send at most {limits.FRAMES_A_SECOND} frames a second."
                )
            self._frames, self._counting_since = 0, now
        super().onFrameBegin()

    def onMessage(self, payload: bytes, isBinary: bool) -> None:
        waiting = self.application_queue.qsize()
        self._queued_bytes = len(payload) + (self._queued_bytes if waiting else 0)
        if waiting >= limits.QUEUED_FRAMES or self._queued_bytes > limits.QUEUED_BYTES:
            raise _OverLimit(TOO_MUCH, "Too many frames are waiting for a reply.")
        super().onMessage(payload, isBinary)

    def sendData(self, data: bytes, *how: Any, **more: Any) -> None:
        if self._backlog.add(len(data)) > limits.UNSENT_BYTES:
            self._cut_off = True
            self.dropConnection(abort=True)  # A close frame would not be read either.
        else:
            super().sendData(data, *how, **more)

    def cut_off(self, code: int, reason: str) -> None:
        """What is dropped here was never acknowledged, so its sender will repeat it."""
        self._cut_off = True
        self.data = b""
        while not self.application_queue.empty():
            self.application_queue.get_nowait()
        # Closing outright would reset the connection, and the reason might never be read.
        self.closeHandshakeTimeout = _LINGER_SECONDS
        self.sendCloseFrame(code, reason.encode())
        self.transport.loseWriteConnection()
