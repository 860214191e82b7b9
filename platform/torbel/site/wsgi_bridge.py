"""Runs Django's views, which are all synchronous, on a pool of threads.

A page crosses between the loop and a thread once. Django's ASGI handler crosses for each middleware
and opens a database connection for each request, and general adapters cross for each chunk.
"""

import asyncio
import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from a2wsgi.wsgi import build_environ

_THREADS = 16
# Busy threads slow each other, and play, in contending for the interpreter. So only a few pages
# start at once, and one that is slow, as when it waits for a service, makes way for the next.
_LANES = 2
_QUICK_SECONDS = 0.03
_CHUNK_BYTES = 2**18


class Pages:
    def __init__(self, wsgi: Any) -> None:
        self._wsgi = wsgi
        self._lanes = asyncio.Semaphore(_LANES)
        self._threads = ThreadPoolExecutor(_THREADS, thread_name_prefix="pages")

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        # Daphne has the whole body by now, so a slow sender holds no thread.
        body: Any = io.BytesIO()
        while (message := await receive())["type"] == "http.request":
            body.write(message.get("body", b""))
            if not message.get("more_body"):
                break
        else:
            return
        length = body.tell()
        body.seek(0)
        environ = {**build_environ(scope, body), "CONTENT_LENGTH": str(length)}
        start: dict[str, Any] = {"type": "http.response.start"}
        chunks, more = self._respond(environ, start), True
        while more:
            chunk, more = await self._next(chunks)
            if start:
                await send(start.copy())
                start.clear()
            await send({"type": "http.response.body", "body": chunk, "more_body": more})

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
