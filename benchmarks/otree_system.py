"""oTree in its fastest mode, a live page, in a virtualenv of its own.

Whoever publishes its figures cites Chen, Schonger and Wickens (2016), JBEF 9: 88-97.
"""

import html
import json
import re
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.load import Person, fetch, open_socket
from benchmarks.processes import peer
from benchmarks.system import System
from tests.support import otree, services
from tests.support.ports import free_port

_PROJECT = {
    "settings.py": """
SECRET_KEY = "only-for-loopback"
ADMIN_USERNAME = "nobody"
LANGUAGE_CODE = "en"
REAL_WORLD_CURRENCY_CODE = "GBP"
SESSION_CONFIG_DEFAULTS = {"participation_fee": 3, "real_world_currency_per_point": 0.013}
SESSION_CONFIGS = [{"name": "goods", "app_sequence": ["goods"], "num_demo_participants": 4}]
""",
    "goods/__init__.py": """
from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, ExtraModel, Page, models

class C(BaseConstants):
    NAME_IN_URL = "goods"
    NUM_ROUNDS = 1
    PLAYERS_PER_GROUP = 4

class Subsession(BaseSubsession):
    pass

class Group(BaseGroup):
    answers = models.IntegerField(initial=0)
    pot = models.IntegerField(initial=0)

class Player(BasePlayer):
    pass

class Contribution(ExtraModel):
    player = models.Link(Player)
    turn = models.IntegerField()
    tokens = models.IntegerField()

class Contribute(Page):
    @staticmethod
    def live_method(player, tokens):
        if tokens == "hello":
            return {player.id_in_group: "welcome"}
        group = player.group
        Contribution.create(player=player, turn=group.answers // 4 + 1, tokens=tokens)
        group.answers += 1
        group.pot += tokens
        if group.answers % 4:
            return {player.id_in_group: "receipt"}
        pot, group.pot = group.pot, 0
        return {0: {"result": pot * 0.4}}

page_sequence = [Contribute]
""",
    "goods/Contribute.html": "{{ block content }}How much do you put in?{{ endblock }}",
    "_static/empty.css": "",
}
_PLAYERS = (
    "goods_player p JOIN otree_participant who ON who.id = p.participant_id "
    "JOIN otree_session s ON s.id = p.session_id"
)


class _Person(Person):
    def answer(self, value: int) -> str:
        return str(value)

    async def receive(self, frame: bytes) -> None:
        if b'"receipt"' in frame:
            self.turns[-1].acknowledged = True
        elif b'"result"' in frame:
            self.turns[-1].acknowledged, self.turns[-1].seen = True, time.perf_counter()
            self.asked.set()
        elif b'"welcome"' in frame:
            self.arrived.set()
            self.asked.set()
        else:
            raise RuntimeError(f"oTree sent {frame.decode()}")


class OTreeSystem(System):
    def __init__(self, pid: int, port: int, folder: Path, database_url: str | None) -> None:
        self.pid = pid
        self._host = f"127.0.0.1:{port}"
        self._folder = folder
        self._database_url = database_url

    async def open(self, people: int, rounds: int) -> tuple[str, list[str]]:
        made = await self._api("sessions", session_config_name="goods", num_participants=people)
        listed = (await self._api(f"get_session/{made['code']}"))["participants"]
        door = f"http://{self._host}/InitializeParticipant"
        return made["code"], [f"{door}/{participant['code']}" for participant in listed]

    async def enter(self, link: str) -> Person:
        _, page = await fetch(link)
        [path] = re.findall(r'"(/live\?.*?)"', page)
        connection = await open_socket(f"ws://{self._host}{html.unescape(path)}")
        await connection.send('"hello"')
        return _Person(link.rpartition("/")[2], connection)

    def groups(self, session: str) -> list[list[str]]:
        groups = defaultdict(list)
        for group, name in self._select("p.group_id, who.code", _PLAYERS, session):
            groups[group].append(name)
        return list(groups.values())

    def stored(self, session: str) -> set[tuple[str, int, int]]:
        tables = f"{_PLAYERS} JOIN goods_contribution c ON c.player_id = p.id"
        return set(self._select("who.code, c.turn, c.tokens", tables, session))

    async def _api(self, route: str, **arguments: object) -> Any:
        _, reply = await fetch(f"http://{self._host}/api/{route}", json.dumps(arguments))
        return json.loads(reply)

    def _select(self, columns: str, tables: str, session: str) -> list[Any]:
        query = f"SELECT {columns} FROM {tables} WHERE s.code = ? ORDER BY p.id"
        if self._database_url:
            return list(services.sql(self._database_url, query.replace("?", "%s"), [session]))
        with closing(sqlite3.connect(self._folder / "db.sqlite3", timeout=120)) as database:
            return database.execute(query, [session]).fetchall()


@contextmanager
def serving(folder: Path, database: dict[str, str]) -> Iterator[System]:
    port = free_port()
    command = [otree.installed() / "otree", "prodserver", f"127.0.0.1:{port}"]
    with peer(command, folder, _PROJECT, {"OTREE_PRODUCTION": "1", **database}, port) as pid:
        yield OTreeSystem(pid, port, folder, database.get("DATABASE_URL"))
