"""A participant's socket. docs/client.md describes the frames."""

import asyncio
import logging
from contextlib import suppress
from decimal import Decimal
from typing import Any
from urllib.parse import parse_qs

import msgspec
from channels.consumer import get_handler_name
from channels.exceptions import StopConsumer
from channels.generic.websocket import AsyncWebsocketConsumer

from torbel.engine import Rejected
from torbel.infra import limits
from torbel.play.answering import find_ask, keep_draft, quote_to_leave, submit_answer
from torbel.play.hub import Hub
from torbel.play.screen import Screen, public_id
from torbel.sessions import browsers
from torbel.sessions.appointments import is_let_in
from torbel.sessions.browsers import Barred
from torbel.sessions.entry import by_token
from torbel.sessions.models import Participant
from torbel.storage.database import in_database

logger = logging.getLogger(__name__)

LARGEST_FRAME = 64 * 1024
UNKNOWN_LINK = 4404
_CLOSE_CODES = {
    Barred.WAITING: 4423,
    Barred.REFUSED: 4403,
    Barred.REPLACED: 4410,
    Barred.SECOND_SEAT: 4409,
}

# Decimals arrive as written, never by way of a float.
_encode = msgspec.json.Encoder().encode
_decoder = msgspec.json.Decoder(float_hook=Decimal)


class PlayerSocket(AsyncWebsocketConsumer):
    def __init__(self, hub: Hub) -> None:
        super().__init__()
        self._hub = hub
        self._screen: Screen | None = None
        self._changed = asyncio.Event()
        self._probed = False
        self._turn = 0
        self._request: int | None = None
        self._pushing: asyncio.Task[None] | None = None

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Channels' own loop makes a task, and hops to a shared thread, for every message.
        self.scope, self.base_send = scope, send
        try:
            with suppress(StopConsumer):
                while message := await receive():
                    await getattr(self, get_handler_name(message))(message)
        finally:
            self._leave()

    async def websocket_disconnect(self, message: Any) -> None:
        raise StopConsumer

    async def connect(self) -> None:
        await self.accept()
        token = self.scope["url_route"]["kwargs"].get("token", "")
        found = await in_database(by_token, token)
        if found is None:
            return await self.close(UNKNOWN_LINK)
        lobby = await self._hub.lobby(found.session_id)
        if not is_let_in(lobby.session.design.study.appointments, found):
            return await self.close(UNKNOWN_LINK)
        query = parse_qs(self.scope["query_string"].decode("latin-1"))
        since = query.get("since", [""])[0]
        cursor = int(since) if since.isdecimal() and len(since) < 10 else 0
        visit = await self._hub.visit(found.pk, found)
        key, latest = query.get("browser", [""])[0], visit.presence.turn
        turn = await in_database(
            browsers.enter, found, key, connected=visit.presence.here, again="again" in query
        )
        if isinstance(turn, Barred):
            return await self.close(_CLOSE_CODES[turn])
        visit = await self._hub.visit(found.pk)  # Unwatched, it may have left memory meanwhile.
        self._turn = max(turn, latest)
        visit.presence.turn = max(visit.presence.turn, turn)
        visit.token = token  # They may just have been moved to this computer.
        self._screen = Screen(visit, lobby, cursor)
        visit.watchers[self._changed.set] = found.pk
        visit.notify()
        visit.grew(found.log.length)
        await visit.settled()
        await self._follow_society(self._screen)
        if "again" not in query:
            await self._come_back(self._screen)  # A person loaded the page, so they are here.
        visit.presence.connect(self._probe)
        self._changed.set()
        self._pushing = asyncio.create_task(self._push(self._screen))
        return None

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if (screen := self._screen) is None or self._shut_out(screen):
            return
        screen.visit.presence.heard()
        id = None
        try:
            match _read(text_data):
                case {"type": "answer", "ask": str(ask), "value": value, **rest}:
                    id, reaction = ask, rest.get("reaction")
                    await submit_answer(screen.visit, screen.society, ask, value, reaction)
                    receipt = public_id(screen.visit.token, f"receipt/{ask}")
                    await self._send({"type": "receipt", "ask": ask, "receipt": receipt})
                case {"type": "ping"}:
                    await self._send({"type": "pong"})
                case {"type": "pong"}:
                    pass
                case {"type": "signal", "ask": str(ask), "signal": "paste" | "blur" as signal}:
                    await self._flag(screen, ask, signal)
                case {"type": "back"}:
                    await self._come_back(screen)
                case {"type": "draft", "ask": str(ask), "value": value}:
                    if screen.society:
                        await keep_draft(screen.visit, screen.society, ask, value)
                case {"type": "quote"}:
                    await self._send({"type": "quote", **await quote_to_leave(screen.visit)})
                case {"type": "withdraw", **rest}:
                    await self._withdraw(screen, rest.get("terms"))
                case {"type": "takeover", "request": int(request), "allow": bool(allow)}:
                    await self._answer_takeover(screen, request, allow)
                case _:
                    raise Rejected("That is not a frame that the server knows.", "malformed")
        except Rejected as why:
            message = why.worded(screen.visit.state.language.code)
            await self._send({"type": "rejected", "ask": id, "code": why.code, "message": message})

    async def _push(self, screen: Screen) -> None:
        try:
            while await self._changed.wait():
                self._changed.clear()
                if code := self._shut_out(screen):
                    return await self.close(code)
                await self._follow_society(screen)
                if frame := await screen.next_frame():
                    await self._send(frame)
                if self._request != screen.visit.presence.request:
                    self._request = screen.visit.presence.request
                    await self._send({"type": "takeover", "request": self._request})
                if self._probed:
                    self._probed = False
                    await self._send({"type": "ping"})
        except Exception:
            logger.exception("Could not update a page. It will reconnect.")
            await self.close()

    def _shut_out(self, screen: Screen) -> int | None:
        """The code to close with, once the page is no longer this socket's."""
        if screen.token != screen.visit.token or screen.visit.session.deleted:
            return UNKNOWN_LINK
        return _CLOSE_CODES[Barred.REPLACED] if screen.visit.presence.turn > self._turn else None

    async def _answer_takeover(self, screen: Screen, request: int, allow: bool) -> None:
        visit = screen.visit
        person = Participant(pk=visit.participant, session_id=visit.session.id)
        if turn := await in_database(browsers.answer, person, request, allow):
            visit.presence.turn = max(visit.presence.turn, turn)
            visit.notify()

    async def _follow_society(self, screen: Screen) -> None:
        if screen.society is None and screen.visit.open_step("play"):
            assert screen.visit.society_log
            screen.society = await self._hub.society(screen.visit.society_log)
            screen.society.watchers[self._changed.set] = screen.visit.participant
            screen.society.nudge(stale=not self._hub.alone)
            await screen.society.settled()

    async def _withdraw(self, screen: Screen, terms: object) -> None:
        """`terms` are those of the quote that they confirmed, if they saw one."""
        if terms is not None and (now := await quote_to_leave(screen.visit))["terms"] != terms:
            return await self._send({"type": "quote", **now, "changed": True})
        return await screen.visit.leave("withdrew")

    async def _come_back(self, screen: Screen) -> None:
        if screen.society and screen.visit.open_step("play"):
            await screen.society.set_away(screen.visit.participant, False)

    async def _flag(self, screen: Screen, id: str, signal: str) -> None:
        consented = screen.visit.session.design.study.participants.signals
        if consented and screen.society and (ask := find_ask(screen.society, screen.visit, id)):
            await screen.visit.flag(ask.event.id, signal)

    def _probe(self) -> None:
        self._probed = True
        self._changed.set()

    def _leave(self) -> None:
        if self._pushing:
            self._pushing.cancel()
        if screen := self._screen:
            screen.visit.presence.disconnect(self._probe)
            for log in filter(None, (screen.visit, screen.society)):
                log.watchers.pop(self._changed.set, None)

    async def _send(self, frame: dict[str, Any]) -> None:
        await self.send(_encode(frame).decode())


def _read(text: str | None) -> object:
    if text is None or len(text) > LARGEST_FRAME:
        raise Rejected("Send JSON text of at most {n} characters.", "malformed", n=LARGEST_FRAME)
    if limits.too_deep(text.encode()):
        raise Rejected("Send JSON that is nested at most {n} deep.", "malformed", n=limits.NESTING)
    try:
        return _decoder.decode(text)
    except (msgspec.DecodeError, RecursionError, ArithmeticError):
        raise Rejected("That frame is not valid JSON.", "malformed") from None
