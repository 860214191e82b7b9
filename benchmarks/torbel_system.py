"""Torbel, through its own commands and the frames of docs/client.md."""

import asyncio
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import Any

import msgspec

from benchmarks.load import GROUP, Person, fetch, open_socket
from benchmarks.logs import read_logs, seating
from benchmarks.processes import profiled
from benchmarks.studies import public_goods
from benchmarks.system import System
from tests.support.server import Torbel


class _Ask(msgspec.Struct):
    id: str
    name: str


class _Frame(msgspec.Struct):
    type: str
    ask: str | None = None
    asks: list[_Ask] = []


_decoder = msgspec.json.Decoder(_Frame)
_RESULT = b'"You earned"'


class _Person(Person):
    _deciding = ""
    _agreed = ""

    def answer(self, value: int) -> str:
        return f'{{"type":"answer","ask":"{self._deciding}","value":{value}}}'

    async def receive(self, frame: bytes) -> None:
        read = _decoder.decode(frame)
        if read.type == "view":
            self.arrived.set()
            if _RESULT in frame:
                assert self.turns[-1].seen is None, "A round had two results."
                self.turns[-1].seen = time.perf_counter()
            for ask in read.asks:
                await self._take(ask)
        elif read.type == "receipt" and read.ask != self._agreed:
            self.turns[-1].acknowledged = True
        elif read.type == "ping":
            await self.socket.send('{"type":"pong"}')
        elif read.type == "rejected":
            raise RuntimeError(f"An answer was rejected: {frame.decode()}")

    async def _take(self, ask: _Ask) -> None:
        if ask.name == "contribution" and ask.id != self._deciding:
            self._deciding = ask.id
            self.asked.set()
        elif ask.name in ("consent", "instructions") and ask.id != self._agreed:
            self._agreed = ask.id
            await self.may_go_on.wait()
            await self.socket.send(f'{{"type":"answer","ask":"{ask.id}","value":true}}')


class TorbelSystem(System):
    def __init__(self, torbel: Torbel, *others: Torbel) -> None:
        """Sockets go to the servers in turn."""
        assert torbel.process
        self.pid = torbel.process.pid
        self.torbel = torbel
        self._ports = cycle(server.port for server in (torbel, *others))

    async def open(self, people: int, rounds: int) -> tuple[str, list[str]]:
        study = self.torbel.study(public_goods(people // GROUP, rounds, human=GROUP))
        opened = await asyncio.to_thread(command, self.torbel, "open", study)
        return opened["session"], [f"{opened['join_url']}?id=p{n}" for n in range(people)]

    async def enter(self, link: str) -> Person:
        page, _ = await fetch(link)
        token = page.split("/")[-2]
        address = f"ws://127.0.0.1:{next(self._ports)}/p/{token}/socket?since=0"
        return _Person(token, await open_socket(address))

    def groups(self, session: str) -> list[list[str]]:
        return seating(self.torbel, session)

    def stored(self, session: str) -> set[tuple[str, int, int]]:
        answers = read_logs(self.torbel, session).answers
        return {(a.who, a.round, a.value) for a in answers if a.name == "contribution"}


@contextmanager
def serving(folder: Path, database: dict[str, str]) -> Iterator[TorbelSystem]:
    torbel = Torbel(folder, **database)
    torbel.command("migrate")  # A server that makes its own tables holds more memory.
    with torbel:
        try:
            yield TorbelSystem(torbel)
        finally:
            if "Traceback" in torbel.log:
                raise AssertionError(f"The server logged a fault:\n{torbel.log[:5000]}")


def command(
    torbel: Torbel, *arguments: object, profile: Path | None = None, span: str = ""
) -> dict[str, Any]:
    """From a cold start, as a user runs it. `Torbel.command` has the libraries loaded already."""
    process = subprocess.Popen(
        [*torbel.program, *map(str, arguments), "--json"],
        cwd=torbel.folder,
        env=torbel.environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )
    with profiled(process.pid, profile, span):
        printed, errors = process.communicate()
    if process.returncode:
        raise RuntimeError(f"torbel {arguments[0]} failed:\n{errors}")
    return dict(json.loads(printed))
