"""uproot in its fastest mode, a live method, in a virtualenv of its own."""

import json
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.load import Person, fetch, open_socket
from benchmarks.processes import peer
from benchmarks.system import System
from tests.support.ports import free_port
from tests.support.virtualenvs import Virtualenv

UPROOT = Virtualenv("uproot-0.10.1", "uproot-science[pg]==0.10.1")

_PROJECT = {
    "main.py": """
from uproot import deployment, rooms, server
from uproot.cli import cli
from uproot.server import uproot_server

deployment.UPSTREAM = False  # Or it would ask its makers' site for news.
deployment.ADMINS["admin"] = deployment.auto_login()
server.load_config(uproot_server, config="goods", apps=["goods"])
deployment.DEFAULT_ROOMS.append(rooms.room("goods", config="goods", open=True))
if __name__ == "__main__":
    cli()
""",
    "goods/__init__.py": """
from collections import defaultdict
from itertools import count

from uproot.smithereens import Page, live, send_to

arrivals, members, pots = count(), defaultdict(list), defaultdict(list)

class Contribute(Page):
    @live
    def hello(page, player):
        player.team = team = next(arrivals) // 4
        members[team].append(player)
        return f"team {team}"

    @live
    def contribute(page, player, tokens):
        player.tokens = tokens
        pots[team := player.team].append(tokens)
        if len(pots[team]) == 4:
            player.result = result = 0.4 * sum(pots.pop(team))
            send_to(members[team], {"result": result})
        return "receipt"

page_order = [Contribute]
""",
    "goods/Contribute.html": '{% extends "Base.html" %}',
}


def _call(number: int, method: str, *arguments: int) -> str:
    called = {"mname": method, "args": arguments, "kwargs": {}}
    return json.dumps({"endpoint": "invoke", "future": number, "payload": called})


class _Person(Person):
    team = b""

    def answer(self, value: int) -> str:
        return _call(len(self.turns), "contribute", value)

    async def receive(self, frame: bytes) -> None:
        if b'"receipt"' in frame:
            self.turns[-1].acknowledged = True
        elif b'"result"' in frame:
            self.turns[-1].seen = time.perf_counter()
            self.asked.set()
        elif team := re.search(rb'"team \d+"', frame):
            self.team = team[0]
            self.arrived.set()
            self.asked.set()
        else:
            raise RuntimeError(f"uproot sent {frame.decode()}")


class UprootSystem(System):
    def __init__(self, pid: int, port: int) -> None:
        self.pid = pid
        self._site = f"127.0.0.1:{port}"
        self._people: list[_Person] = []

    async def open(self, people: int, rounds: int) -> tuple[str, list[str]]:
        """Its open room makes the session as people come."""
        return "goods", [f"http://{self._site}/room/goods/"] * people

    async def enter(self, link: str) -> Person:
        address, page = await fetch(link, "label=")
        session, name = address.split("/")[4:6]
        [key] = re.findall(r'"key":\s*"(.*?)"', page)[:1]
        start = {"_uproot_csrf": f"{session}+{name}+{key}", "_uproot_from": -1}
        await fetch(address, urlencode(start))
        socket = await open_socket(f"ws://{self._site}/ws/{session}/{name}/")
        await socket.send(_call(0, "hello"))
        self._people.append(_Person(name, socket))
        return self._people[-1]

    def groups(self, session: str) -> list[list[str]]:
        teams = defaultdict(list)
        for person in self._people:
            teams[person.team].append(person.name)
        return list(teams.values())

    def stored(self, session: str) -> None:
        """It acknowledges an answer before it writes it, so there is nothing to hold it to."""


@contextmanager
def serving(folder: Path, database: dict[str, str]) -> Iterator[System]:
    port = free_port()
    command = [UPROOT.installed() / "python", "main.py", "run", "--port", str(port)]
    with peer(command, folder, _PROJECT, database, port) as pid:
        yield UprootSystem(pid, port)
