"""What the measures need of a system."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from benchmarks.load import Groups, Person, arrive


@dataclass
class Session:
    groups: Groups
    # Seconds from the request to open it until it is open, until everyone has a first page over
    # their socket, and until everyone can make a first decision.
    opened: float
    joined: float
    asked: float


class System(ABC):
    """One running server process, on a database of its own."""

    pid: int

    @abstractmethod
    async def open(self, people: int, rounds: int) -> tuple[str, list[str]]:
        """A new session's id, and a link for each person."""

    @abstractmethod
    async def enter(self, link: str) -> Person: ...

    @abstractmethod
    def groups(self, session: str) -> list[list[str]]:
        """People's names, by group."""

    @abstractmethod
    def stored(self, session: str) -> set[tuple[str, int, int]] | None:
        """The name, round and value of each answer in the database."""

    @asynccontextmanager
    async def session(self, people: int, rounds: int) -> AsyncIterator[Session]:
        """Everyone is at the first decision. Afterwards, what was acknowledged must be stored."""
        present: dict[str, Person] = {}
        listening: list[asyncio.Task[None]] = []

        async def join(link: str) -> None:
            person = await self.enter(link)
            present[person.name] = person
            listening.append(tasks.create_task(person.listen()))
            await person.arrived.wait()

        try:
            async with asyncio.TaskGroup() as tasks:
                began = time.perf_counter()
                id, links = await self.open(people, rounds)
                opened = time.perf_counter() - began
                await arrive(map(join, links))
                joined = time.perf_counter() - began
                for person in present.values():
                    person.may_go_on.set()
                for person in present.values():
                    await person.asked.wait()
                asked = time.perf_counter() - began
                groups = [[present[name] for name in group] for group in self.groups(id)]
                yield Session(groups, opened, joined, asked)
                for task in listening:
                    task.cancel()
        finally:
            for person in present.values():
                person.socket.transport.close()
        acknowledged = {answer for person in present.values() for answer in person.acknowledged()}
        if (stored := self.stored(id)) is not None and (lost := acknowledged - stored):
            raise AssertionError(f"{len(lost)} acknowledged answers are not stored: {min(lost)}")
