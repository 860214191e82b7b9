"""Runs Django's views, which are all synchronous, on a pool of threads.

A page crosses between the loop and a thread once. Django's ASGI handler crosses for each middleware
and opens a database connection for each request, and general adapters cross for each chunk.
"""

import asyncio
import io
import json
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from a2wsgi.wsgi import build_environ

from torbel.infra import limits
from torbel.web.middleware import POLICY

_THREADS = 16
# Busy threads slow each other, and play, in contending for the interpreter. So only a few pages
# start at once, and one that is slow, as when it waits for a service, makes way for the next.
_LANES = 2
_QUICK_SECONDS = 0.03
_CHUNK_BYTES = 2**18
_LINGER_SECONDS = 5
# Django looks such a name up among Python's codecs, and fails on those that are not for text.
_OTHER_CHARSET = re.compile(rb'\*\s*=|charset\s*=\s*+"?+(?!utf-?8\b|us-ascii|iso-8859-1\b)', re.I)

# A status, and a body in the API's shape of error, which a person can read too.
Refusal = tuple[HTTPStatus, str]


def _refusal_of(content_type: bytes, length: int) -> Refusal | None:
    has_files = content_type.lower().startswith(b"multipart/form-data")
    if length > (limits.MULTIPART_BYTES if has_files else limits.BODY_BYTES):
        status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        reason = (
            f"Send at most {limits.UPLOAD_MB} MB of files, or {limits.BODY_BYTES // limits.MB} MB "
            "of anything else."
        )
    elif _OTHER_CHARSET.search(content_type):
        status, reason = HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send UTF-8."
    else:
        return None
    return status, json.dumps({"error": reason, "problems": []})


async def reply(send: Any, status: int, body: bytes, kind: str = "text/plain") -> None:
    """For what does not pass through Django."""
    await send(_start(status, kind, len(body)))
    await send({"type": "http.response.body", "body": body})


def _start(status: int, kind: str, length: int, **more: str) -> dict[str, Any]:
    headers = {"content-type": kind, "content-length": str(length), **more}
    headers |= {"cache-control": "no-store", "content-security-policy": POLICY}
    pairs = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"type": "http.response.start", "status": status, "headers": pairs}


async def _refuse(refusal: Refusal, receive: Any, send: Any, more: bool) -> None:
    status, body = refusal[0], refusal[1].encode()
    await send(_start(status, "application/json", len(body), connection="close"))
    await send({"type": "http.response.body", "body": body, "more_body": True})
    # Most senders read no reply until they have sent it all, so it is thrown away for a while.
    with suppress(TimeoutError):
        async with asyncio.timeout(_LINGER_SECONDS):
            while more:
                more = (await receive()).get("more_body", False)
    await send({"type": "http.response.body"})


class Pages:
    def __init__(self, wsgi: Any) -> None:
        self._wsgi = wsgi
        self._lanes = asyncio.Semaphore(_LANES)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="pages")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # WSGI spells X_Forwarded_For as it does X-Forwarded-For, and a proxy replaces only one.
        headers = [(name, value) for name, value in scope["headers"] if b"_" not in name]
        kind = b",".join(value for name, value in headers if name == b"content-type")
        stated = dict(headers).get(b"content-length", b"")
        refusal = _refusal_of(kind, int(stated) if stated.isdigit() else 0)
        # The whole body is read here, so a slow sender holds no thread.
        body: Any = io.BytesIO()
        more = True
        while more and not refusal:
            if (message := await receive())["type"] != "http.request":
                return None
            body.write(message.get("body", b""))
            more, refusal = message.get("more_body", False), _refusal_of(kind, body.tell())
        if refusal:
            return await _refuse(refusal, receive, send, more)
        length = body.tell()
        body.seek(0)
        # Daphne takes a root path from a header, with which any caller could move every link.
        scope = scope | {"root_path": "", "headers": headers}
        environ = {**build_environ(scope, body), "CONTENT_LENGTH": str(length)}
        start: dict[str, Any] = {"type": "http.response.start"}
        chunks, more = self._respond(environ, start), True
        while more:
            chunk, more = await self._next(chunks)
            if start:
                await send(start.copy())
                start.clear()
            await send({"type": "http.response.body", "body": chunk, "more_body": more})
        return None

    async def _next(self, chunks: Iterator[tuple[bytes, bool]]) -> tuple[bytes, bool]:
        async with self._lanes:
            working = asyncio.get_running_loop().run_in_executor(self._threads, next, chunks)
            await asyncio.wait([working], timeout=_QUICK_SECONDS)
        return await working

    def _respond(self, environ: Any, start: dict[str, Any]) -> Iterator[tuple[bytes, bool]]:
        """The body in pieces, each with whether more follows."""

        def start_response(status: str, headers: Iterable[tuple[str, str]]) -> None:
            start["status"] = int(status[:3])
            start["headers"] = [
                (k.encode("latin-1"), v.strip().encode("latin-1")) for k, v in headers
            ]

        response, gathered = self._wsgi(environ, start_response), b""
        try:
            for piece in response:
                if len(gathered) >= _CHUNK_BYTES:
                    yield gathered, True
                    gathered = b""
                gathered += piece
        finally:
            response.close()
        yield gathered, False
