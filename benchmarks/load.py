"""The load, the same for every system. It shares the machine with the server, so it does little."""

import asyncio
import math
import time
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from random import Random
from typing import TypeVar
from urllib.parse import urljoin, urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.typing import Origin

T = TypeVar("T")

GROUP = 4
ENDOWMENT = 20
_ARRIVING_AT_ONCE = 50


@dataclass(slots=True)
class Turn:
    value: int
    sent: float
    acknowledged: bool = False
    # When the round's result came.
    seen: float | None = None


class Person(ABC):
    """One socket. `arrived` is set by the first page over it, and `asked` while they may decide."""

    def __init__(self, name: str, socket: ClientConnection) -> None:
        self.name = name
        self.socket = socket
        self.turns: list[Turn] = []
        self.arrived = asyncio.Event()
        # Set once all have arrived. oTree's app has no consent form, so ours is timed apart.
        self.may_go_on = asyncio.Event()
        self.asked = asyncio.Event()
        self._settled = asyncio.Event()

    @abstractmethod
    def answer(self, value: int) -> str:
        """The frame that contributes this much."""

    @abstractmethod
    async def receive(self, frame: bytes) -> None: ...

    async def listen(self) -> None:
        while True:
            await self.receive(await self.socket.recv(decode=False))
            if self.turns and self.turns[-1].acknowledged and self.turns[-1].seen:
                self._settled.set()

    async def decide(self, value: int) -> None:
        """Returns once the answer is acknowledged and the round's result has come."""
        await self.asked.wait()
        self.asked.clear()
        self._settled.clear()
        self.turns.append(Turn(value, time.perf_counter()))
        await self.socket.send(self.answer(value))
        await self._settled.wait()

    def acknowledged(self) -> set[tuple[str, int, int]]:
        turns = enumerate(self.turns, 1)
        return {(self.name, round, turn.value) for round, turn in turns if turn.acknowledged}


Groups = list[list[Person]]


@dataclass
class Played:
    decisions: int
    seconds: float
    # For each group and round, from its last answer until all had the result.
    waits: list[float]
    # If so, a wait that was still going on counts only up to the limit.
    cut_short: bool

    @property
    def p95_ms(self) -> float:
        return 1000 * p95(self.waits)


def p95(values: list[float]) -> float:
    return sorted(values)[math.ceil(0.95 * len(values)) - 1]


async def play(groups: Groups, rounds: int, pace: float = 0, limit: float | None = None) -> Played:
    """With `pace`, each group has rounds of that length, and each answer a random moment in one."""
    random, done = Random(1), len(groups[0][0].turns)
    began = time.perf_counter()

    async def take_turns(person: Person, start: float, random: Random) -> None:
        for round in range(rounds):
            if pace:
                await asyncio.sleep(start + pace * (round + random.random()) - time.perf_counter())
            await person.decide(random.randint(0, ENDOWMENT))

    with suppress(TimeoutError):
        async with asyncio.timeout(limit) as timer, asyncio.TaskGroup() as tasks:
            for group in groups:
                start = began + pace * random.random()
                for person in group:
                    tasks.create_task(take_turns(person, start, Random(random.random())))
    ended = time.perf_counter()
    turns = [[person.turns[done:] for person in group] for group in groups]
    return Played(
        decisions=sum(turn.acknowledged for group in turns for own in group for turn in own),
        seconds=ended - began,
        waits=[
            max(turn.seen or ended for turn in round) - max(turn.sent for turn in round)
            for group in turns
            for round in zip(*group, strict=False)
        ],
        cut_short=timer.expired(),
    )


async def arrive(entries: Iterable[Awaitable[T]]) -> list[T]:
    door = asyncio.Semaphore(_ARRIVING_AT_ONCE)

    async def enter(entry: Awaitable[T]) -> T:
        async with door:
            return await entry

    return await asyncio.gather(*map(enter, entries))


async def open_socket(url: str) -> ClientConnection:
    return await connect(
        url,
        origin=Origin(f"http://{urlsplit(url).netloc}"),
        compression=None,
        ping_interval=None,
        proxy=None,
        open_timeout=None,
        max_size=None,
    )


async def fetch(url: str, body: str = "") -> tuple[str, str]:
    """The address and text of the page that a link leads to. With `body`, it is a POST."""
    parts = urlsplit(url)
    reader, writer = await asyncio.open_connection("127.0.0.1", parts.port)
    target = f"{parts.path}?{parts.query}".removesuffix("?")
    kind = "application/json" if body.startswith("{") else "application/x-www-form-urlencoded"
    headers = f"Host: {parts.netloc}\r\nContent-Type: {kind}\r\nContent-Length: {len(body)}"
    writer.write(
        f"{'POST' if body else 'GET'} {target} HTTP/1.0\r\n{headers}\r\n\r\n{body}".encode()
    )
    head, _, page = (await reader.read()).decode().partition("\r\n\r\n")
    writer.close()
    status, *lines = head.split("\r\n")
    for line in lines:
        name, _, value = line.partition(": ")
        if name.lower() == "location":
            return await fetch(urljoin(url, value))
    if " 200 " not in status:
        raise RuntimeError(f"{url} gave {status!r}: {page[:500]}")
    return url, page
