"""The stand-in on loopback, with the faults that it can be told to have."""

import json
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

from torbel.rehearsal.stand_in.rules import (
    JWKS,
    PREFIX,
    Json,
    Refused,
    error_reply,
    require,
)


class Fault(NamedTuple):
    """The request takes effect if `applied`; `then()` runs; the reply is `status`, or none."""

    status: int | None = None
    applied: bool = False
    then: Callable[[], object] | None = None


class Service(Protocol):
    TOKEN: str
    down: bool
    fault: Callable[[str, str], Fault | None] | None
    requests: list[tuple[str, str]]

    def answer(self, method: str, path: str, data: Json) -> tuple[int, object, str]: ...


class Server(ThreadingHTTPServer):
    request_queue_size = 256
    prolific: Service


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: Server

    def handle(self) -> None:
        with suppress(ConnectionError):  # a client may vanish at any moment
            super().handle()

    def _serve(self) -> None:
        prolific, path = self.server.prolific, urlsplit(self.path).path.removeprefix(PREFIX)
        raw = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        prolific.requests.append((self.command, path))
        fault = ask(self.command, path) if (ask := prolific.fault) else None
        fault = Fault(503) if prolific.down else fault
        if not fault:
            return self._reply(*self._apply(prolific, path, raw))
        if fault.applied:
            self._apply(prolific, path, raw)
        if fault.then:
            fault.then()
        if fault.status:
            return self._reply(*error_reply(fault.status, "The stand-in was told to fail."))
        self.close_connection = True
        self.rfile.read()  # until the client hangs up
        return None

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = _serve  # noqa: N815

    def _apply(
        self, prolific: Service, path: str, raw: bytes
    ) -> tuple[int, object] | tuple[int, object, str]:
        try:
            require(self.path.startswith(PREFIX) != (path == JWKS), "No such endpoint.", 404)
            known = self.headers["Authorization"] == f"Token {prolific.TOKEN}"
            require(known or path == JWKS, "Authentication failed.", 401)
            require(not raw or self.headers.get_content_subtype() == "json", "Send JSON.", 415)
            query = dict(parse_qsl(urlsplit(self.path).query))
            data = query if self.command == "GET" else json.loads(raw or "{}")
            require(isinstance(data, dict), "Send a JSON object.")
            return prolific.answer(self.command, path, data)
        except Refused as refusal:
            return error_reply(*refusal.args)
        except (json.JSONDecodeError, UnicodeDecodeError):
            return error_reply(400, "Malformed JSON.")

    def _reply(self, status: int, body: object, extra: str = "") -> None:
        text = json.dumps(body)
        head = f"HTTP/1.1 {status} Stand-in\r\nContent-Type: application/json\r\n{extra}"
        self.wfile.write(f"{head}Content-Length: {len(text)}\r\n\r\n{text}".encode())
