"""The server is killed as by `kill -9`, and started again."""

import asyncio
import time
from decimal import Decimal

import pytest

from tests.support.clock import LIMIT, skip
from tests.support.people import finish, reach, study, take_part, until, within
from tests.support.providers import Stall, StandIn, answer
from torbel.client import join


async def test_no_acknowledged_answer_is_lost_and_play_goes_on(torbel):
    torbel.start()
    session, url = torbel.open(study("human = 4, random = 8", 'game = "donor"\ngenerations = 2'))
    acknowledged = {}

    async def play(id):
        async with join(f"{url}?id={id}") as me:
            async for ask in me:
                await me.answer(ask, value := ask.sample())
                if ask.name == "donation":
                    place = ask.place
                    acknowledged[id, place.generation, place.play, place.round] = value
                    if len(acknowledged) in (6, 41, 75):
                        torbel.kill()
                        torbel.start()
            return me.outcome

    assert await within(asyncio.gather(*map(play, "abcd")), 120) == ["completed"] * 4
    tables = torbel.export(session)
    names = {row["participant"]: row["external_id"] for row in tables["payments"]}
    stored = {
        (names[row["participant"]], *(int(row[k]) for k in ("generation", "play", "round"))): row[
            "chosen"
        ]
        for row in tables["decisions"]
        if row["agent"] == "human" and row["name"] == "donation"
    }
    assert len(stored) == 96
    assert stored == acknowledged
    assert len(tables["donor"]) == 288
    assert "Traceback" not in torbel.log


@pytest.mark.long("postgresql")
async def test_time_while_the_server_is_down_does_not_count_and_deadlines_still_fire(torbel):
    torbel.start()
    part = f'game = "donor"\ngenerations = 1\nrounds = 2\nstrategies = false\nseconds = {LIMIT}'
    session, url = torbel.open(study("human = 1, defector = 5", part))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "donation")
        torbel.kill()
        # The outage is counted from the server's last sign of life.
        [(heartbeat,)] = torbel.sql("SELECT heartbeat FROM live_session")
        unnoticed = time.time() - heartbeat
        # As if it stayed down for twice the limit.
        skip(torbel, session, 2 * LIMIT)
        torbel.sql("UPDATE live_session SET heartbeat = heartbeat - ?", 2 * LIMIT)
        torbel.start()
        async with join(f"{url}?id=a") as again:
            assert LIMIT / 2 < (await within(anext(again))).seconds_left <= LIMIT + unnoticed
        await me.answer(ask, 3)
        await reach(me, "donation")
    torbel.kill()
    torbel.start()
    skip(torbel, session)
    await until(lambda: torbel.sql("SELECT 1 FROM payments_ledgerentry"))
    rows = [row for row in torbel.export(session)["decisions"] if row["agent"] == "human"]
    assert [(row["source"], row["chosen"]) for row in rows] == [("human", "3"), ("timeout", "")]
    assert float(rows[0]["seconds"]) < LIMIT


async def test_an_answer_stored_without_its_consequences_gets_them(torbel):
    torbel.start()
    session, url = torbel.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "strategy"), "Kept")
        await reach(me, "donation")
    torbel.kill()
    [(log, last)] = torbel.sql("SELECT log_id, sequence FROM live_text WHERE body = 'Kept'")
    torbel.sql("DELETE FROM live_entry WHERE log_id = ? AND sequence > ?", log, last)
    torbel.sql("UPDATE live_log SET length = ? WHERE id = ?", last, log)
    torbel.start()
    assert (await take_part(url, "a")).outcome == "completed"
    assert [row["strategy"] for row in torbel.export(session)["strategies"]].count("Kept") == 1


async def test_two_servers_share_one_society(torbel):
    torbel.start()
    session, url = torbel.open(
        study("human = 2, random = 4", 'game = "donor"\ngenerations = 1\nrounds = 4')
    )
    other = torbel.beside()
    async with join(f"{url}?id=a") as a:
        async with join(f"{url}?id=b") as b:
            first, _ = await asyncio.gather(reach(a, "strategy"), reach(b, "strategy"))
        with other:
            await a.answer(first, "Here")
            elsewhere = take_part(url.replace(torbel.url, other.url), "b")
            people = await asyncio.gather(finish(a), elsewhere)
    assert [me.outcome for me in people] == ["completed"] * 2
    tables = torbel.export(session)
    assert len(tables["decisions"]) == 6 + 24
    assert {row["source"] for row in tables["decisions"]} == {"human", "bot"}
    assert torbel.sql("SELECT COUNT(*) FROM payments_ledgerentry") == [(4,)]
    assert "Traceback" not in torbel.log


async def test_a_models_ask_survives_a_crash(torbel):
    torbel.start()
    with StandIn(answer(True), Stall()) as provider:
        agent = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url("openai-chat")}"'
        session, url = torbel.open(study("human = 1, m = 1, defector = 4", more=agent))
        async with join(f"{url}?id=a") as me:
            ask = await reach(me, "strategy")
            await until(lambda: len(provider.requests) == 2)
            torbel.kill()
            torbel.start()
            await me.answer(ask, "Mine")
            await finish(me)
    assert [r["source"] for r in torbel.export(session)["decisions"] if r["agent"] == "m"] == [
        "model"
    ] * 3
    assert torbel.sql("SELECT * FROM live_job") == []


@pytest.mark.long("sqlite")
async def test_a_job_that_keeps_raising_pauses_the_session_and_defaults_nothing(torbel):
    torbel.start()
    with StandIn(answer(True), Stall()) as provider:
        agent = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url("openai-chat")}"'
        part = f'game = "donor"\nrounds = 2\nseconds = {LIMIT}'
        _, url = torbel.open(study("human = 1, m = 1, defector = 4", part, more=agent))
        async with join(f"{url}?id=a") as me:
            await reach(me, "strategy")
            await until(lambda: len(provider.requests) == 2)
            torbel.kill()
            torbel.sql("UPDATE live_job SET work = 'unreadable', leased_until = 0")
            torbel.start()
            await until(lambda: me.view["paused"], 120)
    [(alarm,)] = torbel.sql("SELECT alarm FROM live_session")
    assert "'m' keeps raising DecodeError" in alarm
    assert not torbel.sql("SELECT 1 FROM live_entry WHERE event LIKE '%model_failure%'")


GAME = """
from torbel.engine import *

@game(group=1)
async def fragile(table, settings):
    "Rules."
    for _ in table.rounds(2):
        number = await table.ask(table.seats[0], "n", Integer("Pick.", 0, 10**9, default=1))
        table.pay(table.seats[0], 100 // {divisor})
"""


async def test_a_failing_game_pauses_its_society_alone_and_goes_on_once_mended(torbel):
    torbel.start()
    file = torbel.folder / "fragile.py"
    file.write_text(GAME.format(divisor="number"))
    session, url = torbel.open(
        study("human = 1", 'game = "fragile.py:fragile"', top="societies = 2")
    )
    async with join(f"{url}?id=unlucky") as me:
        await me.answer(await reach(me, "n"), 0)
        await until(lambda: me.view["paused"])
        assert (await take_part(url, "lucky")).outcome == "completed"
        await until(lambda: "fragile.py, line 9: ZeroDivisionError" in torbel.log)
        torbel.kill()
        file.write_text(GAME.format(divisor="max(number, 1)"))
        torbel.start()
        assert (await finish(me)).outcome == "completed"
    assert torbel.export(session)["decisions"][0]["chosen"] == "0"
    assert torbel.sql("SELECT * FROM live_log WHERE fault != ''") == []


async def test_people_in_a_game_that_stays_broken_are_paid_and_their_data_opens(torbel):
    torbel.start()
    file = torbel.folder / "fragile.py"
    file.write_text(GAME.format(divisor="number"))
    session, url = torbel.open(study("human = 1", 'game = "fragile.py:fragile"'))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "n"), 1)
        await reach(me, "n")
        torbel.kill()
        # Without the session's own copy of the game, the changed file is all that there is.
        torbel.sql("UPDATE live_session SET design = REPLACE(design, ?, ?)", '"sources"', '"lost"')
        file.write_text(GAME.format(divisor="(number + 1)"))
        torbel.start()
        await until(lambda: me.view["paused"])
        await until(lambda: torbel.sql("SELECT 1 FROM live_log WHERE fault != ''"))
        assert "does not replay" in torbel.log
        torbel.kill()
        file.unlink()
        torbel.sql("UPDATE live_log SET fault_clock = fault_clock - 600")
        torbel.start()
        await finish(me)
    assert "through no fault of yours" in me.view["exit"]["text"]
    tables = torbel.export(session)
    assert [(row["points"], row["finished"]) for row in tables["scores"]] == [("100", "false")]
    # Base pay, 100 points, and as many for the round that was not played.
    assert Decimal(tables["payments"][0]["total"]) == 3 + 2 * Decimal("1.30")
