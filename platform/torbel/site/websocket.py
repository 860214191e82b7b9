"""The WebSocket protocol that Uvicorn runs for us: one that cannot hold up others or fill memory.

An ASGI application sees no pings, no fragments and no unsent bytes, so the limits are here.
"""

import asyncio
import logging
import time
from collections import deque
from typing import Any, ClassVar, cast
from urllib.parse import parse_qs, unquote

from websockets import http11
from websockets.frames import CloseCode, Frame, Opcode
from websockets.http11 import Request, Response
from websockets.protocol import SEND_EOF, State
from websockets.server import ServerProtocol

from torbel.infra import limits

logger = logging.getLogger(__name__)
# The library would log what a client gets wrong, and the address, which is a credential.
_silent = logging.Logger("websockets", logging.CRITICAL)
# Its own 8 KB would refuse a socket to a browser whose cookies still get it the page.
http11.MAX_LINE_LENGTH = 64 * limits.KB

TOO_MUCH = 4429
_LINGER_SECONDS = 5
_PING_SECONDS = 20
_UNANSWERED_PINGS = 2
# Read at a time, so that a flood is cut off before all of it is parsed.
_SLICE_BYTES = 16 * limits.KB

Message = dict[str, Any]


class LimitedSocket(asyncio.Protocol):
    _open: ClassVar[dict[tuple[str, str], list["LimitedSocket"]]] = {}

    def __init__(self, config: Any, server_state: Any, **_: object) -> None:
        self._application, self._server = config.loaded_app, server_state
        self._loop = asyncio.get_running_loop()
        self._wire = ServerProtocol(max_size=limits.FRAME_BYTES, logger=_silent)
        self._welcome: Response | None = None
        self._link = ("", "")
        self._inbox: deque[Message] = deque()
        self._waiting: asyncio.Future[None] | None = None
        self._opcode, self._fragments = Opcode.TEXT, bytearray()
        self._timer: asyncio.TimerHandle | None = None
        self._closing = self._flushes_soon = False
        self._pings = self._frames = self._queued_bytes = 0
        self._counting_since = time.monotonic()
        # Written since the connection's buffer filled. None while it has room.
        self._unsent: int | None = None

    # What the event loop and Uvicorn call.

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._server.connections.add(self)

    def data_received(self, data: bytes) -> None:
        self._pings = 0
        for start in range(0, len(data), _SLICE_BYTES):
            self._wire.receive_data(data[start : start + _SLICE_BYTES])
            for event in self._wire.events_received():
                if isinstance(event, Request):
                    self._begin(event)
                elif isinstance(event, Frame) and not self._closing:
                    self._take(event)
        self._flush()

    def pause_writing(self) -> None:
        self._unsent = 0

    def resume_writing(self) -> None:
        self._unsent = None

    def connection_lost(self, error: Exception | None) -> None:
        self._server.connections.discard(self)
        self._wind_up()
        if self._timer:
            self._timer.cancel()

    def shutdown(self) -> None:
        self.transport.abort()

    # What the application calls.

    async def _receive(self) -> Message:
        while not self._inbox:
            self._waiting = self._loop.create_future()
            await self._waiting
        return self._inbox.popleft()

    async def _send(self, message: Message) -> None:
        """What is sent to a socket that has closed is dropped: its page will ask again."""
        if self._closing:
            return
        wire, kind = self._wire, message["type"]
        if welcome := self._welcome:
            self._welcome = None
            wire.send_response(welcome if kind == "websocket.accept" else wire.reject(403, ""))
            self.transport.resume_reading()
            self._after(_PING_SECONDS, self._ping)
        elif wire.state is not State.OPEN:
            return
        elif kind == "websocket.send":
            wire.send_text(message["text"].encode())
        else:
            wire.send_close(message.get("code") or CloseCode.NORMAL_CLOSURE)
            self._after(_LINGER_SECONDS, self.transport.abort)
        if not self._flushes_soon:
            # A receipt and the view that follows it then share one system call.
            self._flushes_soon = True
            self._loop.call_soon(self._flush)

    # Frames that come in.

    def _begin(self, request: Request) -> None:
        response = self._wire.accept(request)
        if response.status_code != 101:
            return self._wire.send_response(response)
        self._welcome = response
        self.transport.pause_reading()
        path, _, query = request.path.partition("?")
        # Counted for each browser, or one that wants to take over could push the other out.
        self._link = unquote(path), parse_qs(query).get("browser", [""])[0]
        theirs = self._open.setdefault(self._link, [])
        theirs.append(self)
        if len(theirs) > limits.SOCKETS_A_PARTICIPANT:
            # The oldest goes, so that dead sockets never keep a person out.
            theirs[0]._cut_off(TOO_MUCH, "This participant has too many sockets open.")
        headers = request.headers.raw_items()
        scope = {
            "type": "websocket",
            "path": unquote(path),
            "query_string": query.encode(),
            "headers": [(k.lower().encode(), v.encode("latin-1", "replace")) for k, v in headers],
        }
        self._hand_over({"type": "websocket.connect"})
        self._task = self._loop.create_task(self._run(scope))
        return None

    async def _run(self, scope: Message) -> None:
        try:
            await self._application(scope, self._receive, self._send)
        except Exception:
            logger.exception("A socket failed. Its page will reconnect.")
        await self._send({"type": "websocket.close"})

    def _take(self, frame: Frame) -> None:
        """Pings and fragments count too. The clock is read only when the allowance is used up."""
        self._frames += 1 + len(frame.data) // limits.KB
        if self._frames > limits.FRAMES_A_SECOND:
            if (now := time.monotonic()) - self._counting_since < 1:
                most = f"Send at most {limits.FRAMES_A_SECOND} frames a second."
                return self._cut_off(TOO_MUCH, most)
            self._frames, self._counting_since = 0, now
        if frame.opcode in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
            if frame.opcode is not Opcode.CONT:
                self._opcode = frame.opcode
            self._fragments += frame.data
            if frame.fin:
                self._deliver(self._opcode, bytes(self._fragments))
                self._fragments.clear()
        return None

    def _deliver(self, opcode: Opcode, data: bytes) -> None:
        self._queued_bytes = len(data) + (self._queued_bytes if self._inbox else 0)
        if len(self._inbox) >= limits.QUEUED_FRAMES or self._queued_bytes > limits.QUEUED_BYTES:
            return self._cut_off(TOO_MUCH, "Too many frames are waiting for a reply.")
        try:
            content = {"text": data.decode()} if opcode is Opcode.TEXT else {"bytes": data}
        except UnicodeDecodeError:
            return self._cut_off(CloseCode.INVALID_DATA, "Send UTF-8.")
        return self._hand_over({"type": "websocket.receive", **content})

    def _hand_over(self, message: Message) -> None:
        self._inbox.append(message)
        if self._waiting and not self._waiting.done():
            self._waiting.set_result(None)

    # Frames that go out, and the end.

    def _flush(self) -> None:
        self._flushes_soon = False
        if not (pieces := self._wire.data_to_send()) or self.transport.is_closing():
            return
        data = b"".join(pieces)
        if self._unsent is not None:
            self._unsent += len(data)
            if self._unsent > limits.UNSENT_BYTES:
                self.transport.abort()  # A close frame would not be read either.
                return
        self.transport.write(data)
        if pieces[-1] == SEND_EOF:
            # Closing outright would reset the connection, and the reason might never be read.
            self.transport.write_eof()
            self.transport.resume_reading()
            self._wind_up()
            self._after(_LINGER_SECONDS, self.transport.abort)

    def _ping(self) -> None:
        if self._pings >= _UNANSWERED_PINGS:
            return self.transport.abort()
        self._pings += 1
        self._after(_PING_SECONDS, self._ping)
        if self._wire.state is State.OPEN:
            self._wire.send_ping(b"")
        return self._flush()

    def _cut_off(self, code: int, reason: str) -> None:
        """What is dropped here was never acknowledged, so its sender will repeat it."""
        if not self._welcome:
            self._inbox.clear()
        if self._wire.state is not State.CLOSED:
            self._wire.fail(code, reason)
        self._flush()
        self._wind_up()

    def _wind_up(self) -> None:
        if self._closing:
            return
        self._closing = True
        self._hand_over({"type": "websocket.disconnect", "code": self._wire.close_code or 1006})
        if self in (theirs := self._open.get(self._link, [])):
            theirs.remove(self)
            if not theirs:
                del self._open[self._link]

    def _after(self, seconds: float, action: Any) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self._loop.call_later(seconds, action)
