"""Researchers' own game files on a running server."""

import asyncio

import pytest

from tests.support.clock import LIMIT, skip
from tests.support.people import finish, reach, study, take_part, until
from torbel.client import join

PRIZE = """
from payoffs import PRIZE
from torbel.engine import *

@game(group=1)
async def prize(table, settings):
    "Rules."
    await table.ask_all("go", Continue("Go"))
    table.pay(table.seats[0], PRIZE)
"""


def write_game(server, folder, prize):
    (server.folder / folder).mkdir(exist_ok=True)
    (server.folder / folder / "g.py").write_text(PRIZE)
    (server.folder / folder / "payoffs.py").write_text(f"PRIZE = {prize}")
    return study("human = 1", f'game = "{folder}/g.py:prize"', top="societies = 2")


async def test_two_studies_keep_their_own_helper_modules(server):
    for folder, prize in (("pilot", "10"), ("main", "400")):
        session, url = server.open(write_game(server, folder, prize))
        await take_part(url, "a")
        assert [row["points"] for row in server.export(session)["scores"]] == [prize]


async def test_an_edit_does_not_reach_a_session_that_is_open(server):
    session, url = server.open(write_game(server, "edited", 1))
    await take_part(url, "before")
    write_game(server, "edited", 2)
    await take_part(url, "after")
    tables = server.export(session)
    assert [row["points"] for row in tables["scores"]] == ["1", "1"]
    assert not tables["interventions"]


FRAGILE = """
from torbel.engine import *

@game(group=1)
async def fragile(table, settings):
    "Rules."
    number = await table.ask(table.seats[0], "guess", Integer("Pick.", 0, 10**9, default=1))
    table.pay(table.seats[0], 100 // {divisor})
"""


@pytest.mark.long("postgresql")
async def test_time_during_which_a_game_lay_broken_counts_against_nobody(torbel):
    torbel.start()
    file = torbel.folder / "fragile.py"
    file.write_text(FRAGILE.format(divisor="number"))
    session, url = torbel.open(
        study("human = 2", f'game = "fragile.py:fragile"\nseconds = {LIMIT}')
    )
    async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
        asks = await asyncio.gather(reach(a, "guess"), reach(b, "guess"))
        await a.answer(asks[0], 0)
        await until(lambda: b.view["paused"])
        await until(lambda: torbel.sql("SELECT 1 FROM live_log WHERE fault != ''"))
        torbel.kill()
        skip(torbel, session)
        file.write_text(FRAGILE.format(divisor="max(number, 1)"))
        torbel.start()
        await until(lambda: not b.view["paused"] and b.view["asks"][0]["seconds_left"] > LIMIT / 2)
        await b.answer(asks[1], 4)
        await finish(b)
    tables = torbel.export(session)
    assert sorted(row["chosen"] for row in tables["decisions"]) == ["0", "4"]
    assert ("1", "edit") in [(row["society"], row["action"]) for row in tables["interventions"]]


def test_a_run_reports_its_faults_however_many_societies_have_one(torbel):
    # Only the first society, which the dry run plays, is sound.
    source = FRAGILE.format(divisor='(table.stage.seed == "1/1")')
    (torbel.folder / "fragile.py").write_text(source)
    toml = study("random = 1", 'game = "fragile.py:fragile"', top="societies = 230")
    done = torbel.command("run", torbel.study(toml), "--out", "out", timeout=120)
    assert done.returncode and "fragile.py, line 8: ZeroDivisionError" in done.stderr
    assert torbel.sql("SELECT COUNT(*) FROM live_log WHERE fault != ''") == [(229,)]


async def test_a_held_answer_that_lost_its_race_is_not_exported_as_applied(server):
    (server.folder / "race.py").write_text(
        "from torbel.engine import *\n@game()\nasync def race(table, settings):\n"
        "    'Rules.'\n    await table.ask_first('buzz', Continue('Buzz'))\n"
    )
    toml = study("human = 1, random = 1", 'game = "race.py:race"', people="pace_seconds = 30")
    session, url = server.open(toml.replace('name = "only"', 'name = "only"\ndisclosure = "count"'))
    await take_part(url, "a")
    rows = {
        row["source"]: (row["chosen"], row["applied"])
        for row in server.export(session)["decisions"]
    }
    assert rows == {"human": ("true", "true"), "bot": ("true", "")}
