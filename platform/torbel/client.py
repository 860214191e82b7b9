"""Take a participant's place from Python, through the same endpoints as a browser.

async with join(f"{join_url}?id=alice") as me:
    async for ask in me:
        await me.answer(ask, ask.sample())
print(me.outcome)
"""

import asyncio
import random
import ssl
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx2
import msgspec
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException

from torbel.engine import Rejected
from torbel.engine.assistance import TALK
from torbel.engine.events import Place
from torbel.engine.fields import AnyField
from torbel.engine.messages import as_text

__all__ = ["Ask", "JoinError", "Participant", "Rejected", "join"]

_RETRY_SECONDS = 0.25
_UNKNOWN_LINK = 4404
_TOO_MUCH = 4429
_CUT_OFF_SECONDS = 1
# The server hangs up on more, where it would reply to less.
_LARGEST_FRAME_BYTES = 256 * 1024
_decoder = msgspec.json.Decoder()


class JoinError(ConnectionError):
    """The link is wrong, or the server stayed out of reach."""


class Ask(msgspec.Struct):
    id: str
    name: str
    field: AnyField
    place: Place
    show: list[dict[str, Any]]
    facts: dict[str, Any]
    seconds_left: float | None
    locked_for: float

    @property
    def round(self) -> int | None:
        return self.place.round or None

    @property
    def schema(self) -> dict[str, Any]:
        return self.field.schema()

    @property
    def text(self) -> str:
        """What a person would read."""
        return "\n\n".join([*map(as_text, self.show), self.field.prompt])

    def sample(self, source: random.Random | None = None) -> Any:
        """A random valid answer. To the consent form, it is yes."""
        if self.name == "consent" and not self.place.part:
            return True
        return self.field.sample(source or random.Random())


class Participant:
    def __init__(self, page_url: str, patience: float) -> None:
        self.url = page_url
        self.view: dict[str, Any] = {}
        self.history: list[dict[str, Any]] = []
        self._patience = patience
        self._socket: ClientConnection | None = None
        self._changed = asyncio.Event()
        self._error: Exception | None = None
        self._seen: set[str] = set()
        self._unconfirmed: dict[str, tuple[bytes, asyncio.Future[str]]] = {}
        self._one_at_a_time = asyncio.Lock()

    @property
    def outcome(self) -> str | None:
        return (self.view.get("exit") or {}).get("outcome")

    def __aiter__(self) -> "Participant":
        return self

    async def __anext__(self) -> Ask:
        """Each ask comes once, and again only if its answer was rejected as invalid."""
        while self.outcome is None:
            if self._error:
                raise self._error
            self._changed.clear()
            if self.view.get("away"):
                await self._send(b'{"type":"back"}')
            for ask in self.view.get("asks", ()):
                if ask["id"] not in self._seen:
                    self._seen.add(ask["id"])
                    return msgspec.convert(ask, Ask)
            await self._changed.wait()
        raise StopAsyncIteration

    async def answer(self, ask: Ask, value: object) -> str:
        """Returns the receipt once the answer is stored, or raises `Rejected`."""
        frame = msgspec.json.encode({"type": "answer", "ask": ask.id, "value": value})
        if len(frame) > _LARGEST_FRAME_BYTES:
            raise Rejected("That answer is too long to send.", "malformed")
        # A talk with an assistant ends with the question beside it.
        talks = [each["id"] for each in self.view.get("asks", ()) if each["name"] == TALK]
        ending = [ask.id, *(() if ask.name == TALK else talks)]
        async with self._one_at_a_time:
            while True:
                reply: asyncio.Future[str] = asyncio.get_running_loop().create_future()
                self._unconfirmed[ask.id] = frame, reply
                try:
                    if self._error:
                        raise self._error
                    await self._send(frame)
                    receipt = await reply
                    self._seen.update(ending)  # The view without them may come after the receipt.
                    return receipt
                except Rejected as rejection:
                    if rejection.code == "invalid":
                        self._seen.discard(ask.id)
                    if rejection.code not in ("early", "paused"):
                        raise
                    await asyncio.sleep(_RETRY_SECONDS)
                finally:
                    del self._unconfirmed[ask.id]

    async def withdraw(self) -> None:
        """Leave the study, with the pay earned so far."""
        while self.view.get("stage") not in ("debrief", "exit") and not self._error:
            self._changed.clear()
            await self._send(b'{"type":"withdraw"}')
            await self._changed.wait()

    async def _send(self, frame: bytes) -> None:
        # What a dead socket swallows is sent again on the next one.
        with suppress(WebSocketException, OSError):
            if self._socket:
                await self._socket.send(frame, text=True)

    async def _stay_connected(self) -> None:
        address = f"ws{self.url.removeprefix('http')}socket"
        lost = time.monotonic()
        while time.monotonic() - lost < self._patience:
            socket = None
            with suppress(WebSocketException, OSError):
                async with connect(
                    f"{address}?since={len(self.history)}{'&again=1' if self.view else ''}",
                    open_timeout=60,
                    max_size=None,
                ) as socket:
                    self._socket = socket
                    for frame, _ in list(self._unconfirmed.values()):
                        await self._send(frame)
                    async for message in socket:
                        await self._receive(_decoder.decode(message))
            if socket:
                self._socket, lost = None, time.monotonic()
                if socket.close_code == _UNKNOWN_LINK:
                    break
                if socket.close_code == _TOO_MUCH:
                    await asyncio.sleep(_CUT_OFF_SECONDS)
            await asyncio.sleep(_RETRY_SECONDS * (1 + random.random()))
        self._error = JoinError("The server is out of reach, or no longer knows this participant.")
        self._reply_to_all(self._error)
        self._changed.set()

    async def _receive(self, frame: dict[str, Any]) -> None:
        match frame.pop("type"):
            case "view":
                if history := frame.pop("history", None):
                    self.history[history["from"] :] = history["entries"]
                self.view |= frame
                self._changed.set()
            case "ping":
                await self._send(b'{"type":"pong"}')
            case "receipt" if frame["ask"] in self._unconfirmed:
                with suppress(asyncio.InvalidStateError):
                    self._unconfirmed[frame["ask"]][1].set_result(frame["receipt"])
            case "rejected" if frame["ask"] is None or frame["ask"] in self._unconfirmed:
                self._reply_to_all(Rejected(frame["message"], frame["code"]))

    def _reply_to_all(self, error: Exception) -> None:
        for _, reply in self._unconfirmed.values():
            if not reply.done():
                reply.set_exception(error)


@asynccontextmanager
async def join(url: str, patience: float = 300) -> AsyncIterator[Participant]:
    """Enter by a join link, or by a participant's own page. The same `id` resumes the same
    participant. A lost server is tried again for `patience` seconds."""
    me = Participant(await _enter(url), patience)
    connection = asyncio.create_task(me._stay_connected())
    try:
        await me._changed.wait()
        if me._error:
            raise me._error
        yield me
    finally:
        connection.cancel()
        await asyncio.gather(connection, return_exceptions=True)


async def _enter(url: str) -> str:
    if httpx2.URL(url).path.startswith("/p/"):
        return url
    try:
        async with httpx2.AsyncClient(verify=_certificates(), timeout=60) as http:
            response = await http.post(url)
    except httpx2.HTTPError as error:
        raise JoinError(f"Cannot reach the server: {error!r}") from error
    if response.status_code == httpx2.codes.TOO_MANY_REQUESTS:
        raise JoinError("Too many have joined this session from this address (HTTP 429).")
    if not response.next_request:
        raise JoinError(f"The server does not admit this link (HTTP {response.status_code}).")
    if response.status_code == httpx2.codes.MOVED_PERMANENTLY:
        raise JoinError("The server wants this link with https://.")
    return str(response.next_request.url)


@cache
def _certificates() -> ssl.SSLContext:
    """Loading them takes long enough to matter with a thousand clients."""
    return httpx2.create_ssl_context()
