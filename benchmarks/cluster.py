"""Two servers, two workers, PostgreSQL and Redis, each of which can be killed and started again."""

import asyncio
import subprocess
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from tests.support.server import Torbel
from tests.support.services import PostgreSQL, Redis

SERVERS = ("server-1", "server-2")
WORKERS = ("worker-1", "worker-2")
MEMBERS = (*SERVERS, *WORKERS, "postgresql", "redis")
_STARTING_SECONDS = 90


class Member(Protocol):
    def start(self) -> None:
        """Returns once it is ready."""

    def crash(self) -> None: ...


class _Process:
    def __init__(self, torbel: Torbel, name: str, *arguments: str) -> None:
        self._torbel = torbel
        self._arguments = [*arguments, "--json"]
        self._log = torbel.folder / f"{name}.log"
        self._process: subprocess.Popen[bytes] | None = None
        self._retired = False

    def start(self) -> None:
        """As a supervisor would, it tries again while the process cannot come up."""
        give_up = time.monotonic() + _STARTING_SECONDS
        while not self._retired:
            self._process = process = self._torbel.launch(self._arguments, self._log.stem)
            if self._torbel.first_line(process, self._log.stem):
                return
            process.wait()
            assert time.monotonic() < give_up, self._log.read_text()

    def crash(self) -> None:
        assert self._process and self._process.poll() is None, f"{self._log.stem} ended by itself"
        self._process.kill()
        self._process.wait()

    def retire(self) -> None:
        self._retired = True
        if self._process:
            self._process.kill()
            self._process.wait()


@dataclass
class Cluster:
    # For commands and queries.
    torbel: Torbel
    ports: list[int]
    members: dict[str, Member]

    async def start(self) -> None:
        names = (*SERVERS, *WORKERS)
        await asyncio.gather(*(asyncio.to_thread(self.members[name].start) for name in names))


@contextmanager
def cluster(folder: Path) -> Iterator[Cluster]:
    """PostgreSQL and Redis are up. Servers and workers wait for `start`, and log to `folder`."""
    with ExitStack() as stack:
        postgresql = stack.enter_context(PostgreSQL(durable=True))
        redis = stack.enter_context(Redis())
        first = Torbel(folder, **postgresql.environment(), **redis.environment())
        servers = [first, first.beside()]
        processes = {name: _Process(first, name, "worker") for name in WORKERS}
        for name, server in zip(SERVERS, servers, strict=True):
            processes[name] = _Process(server, name, "serve", "--port", str(server.port))
        for process in processes.values():
            stack.callback(process.retire)
        members: dict[str, Member] = {"postgresql": postgresql, "redis": redis, **processes}
        yield Cluster(first, [server.port for server in servers], members)


@asynccontextmanager
async def failing_over(ports: list[int]) -> AsyncIterator[int]:
    """The port of a proxy, which takes each connection to the first of `ports` that is up."""

    async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for port in ports:
            with suppress(OSError):
                back, onward = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_copy(reader, onward), _copy(back, writer))
                break
        writer.close()

    proxy = await asyncio.start_server(forward, "127.0.0.1", 0)
    try:
        yield proxy.sockets[0].getsockname()[1]
    finally:
        proxy.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65_536):
            writer.write(data)
    writer.close()
