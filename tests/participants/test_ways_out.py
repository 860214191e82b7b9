"""Every way out says what it pays, and pays that."""

import asyncio
import re
from contextlib import AsyncExitStack

import pytest

from tests.console.researcher import post, signed_in, with_superuser, words
from tests.support.clock import skip
from tests.support.crowd import cents, crowd_study
from tests.support.people import Wire, enter_lobby, finish, reach, until, wire, within
from torbel.client import join

PAYMENT = """per_point = "0.01"
max_bonus = "20.00"
waiting_per_hour = "6.00"
partial = { withdrew = "0.00", dropped = "0.00", unmatched = "2.00" }"""
ROUNDS = 'game = "public_goods"\nrounds = 4\ngroup_size = 2\nreturn_per_token = 0.5\nseconds = 200'
SURVEY = """game = "public_goods"\nrounds = 1\ngroup_size = 2
[[parts]]
game = "survey"
questions = [
  { name = "age", text = "Age?", low = 18, high = 99 },
  { name = "hand", text = "Hand?", options = ["Left", "Right"] },
  { name = "why", text = "Why?" },
  { name = "more", text = "More?" },
]"""


@pytest.fixture(scope="module")
def http(server):
    with signed_in(with_superuser(server)) as client:
        yield client


def open_study(server, payment=PAYMENT, **options):
    toml = crowd_study("link", payment=payment, **{"part": ROUNDS} | options)
    return server.open(toml if "bargaining" in toml else toml.replace('"random"', '"defector"'))


def pause(server, session, seconds):
    """As a researcher's pause that began that long ago, with all else as much earlier."""
    logs = "SELECT id FROM live_log WHERE session_id = ?"
    server.sql(f"UPDATE live_entry SET at = at - ? WHERE log_id IN ({logs})", seconds, session)
    query = "UPDATE live_session SET state = 'paused', paused_at = heartbeat - ?, "
    server.sql(f"{query} stood_still = stood_still - ? WHERE id = ?", seconds, seconds, session)


async def quote(socket: Wire):
    await socket.send(type="quote")
    return await socket.expect(lambda frame: frame["type"] == "quote")


async def after_one_round(me):
    await me.answer(await reach(me, "contribution"), 0)
    await reach(me, "contribution")


def amounts(page):
    return [cents(amount.removeprefix("£")) for _, amount in page["lines"]]


async def test_leaving_the_lobby_pays_as_if_its_time_had_run_out(server):
    session, link = open_study(server, people=2)
    async with join(f"{link}?id=ann") as me, wire(link, "ann") as socket:
        await enter_lobby(me)
        skip(server, session, 120)
        await asyncio.sleep(0.6)
        quoted = await quote(socket)
        await me.withdraw()
    assert (me.outcome, amounts(me.view["exit"])[0]) == ("withdrew", 200)
    assert quoted["exact"] and quoted["total"] in ("£2.20", "£2.21", me.view["exit"]["total"])


async def test_leaving_at_the_instructions_says_that_it_pays_nothing(server):
    _, link = open_study(server)
    async with join(f"{link}?id=ann") as me, wire(link, "ann") as socket:
        await reach(me, "instructions")
        assert (await quote(socket))["total"] == "£0.00"
        await me.withdraw()
    assert "There is no pay for leaving" in me.view["exit"]["text"]


async def test_leaving_a_pause_pays_as_a_society_cut_short_with_the_wait(server):
    session, link = open_study(server)
    async with join(f"{link}?id=ann") as me, wire(link, "ann") as socket:
        await after_one_round(me)
        playing = await quote(socket)
        pause(server, session, 600)
        await until(lambda: me.view["paused"])
        await socket.send(type="withdraw", terms=playing["terms"])
        changed = await socket.expect(lambda frame: frame["type"] == "quote")
        assert changed["changed"] and me.view["stage"] == "play"
        await socket.send(type="withdraw", terms=changed["terms"])
        debrief = await reach(me, "debrief")
        assert "You have left the game" in debrief.text
        await me.answer(debrief, True)
        base, waiting, bonus = amounts((await finish(me)).view["exit"])
    # Four rounds, at the 20 points that the first one earned.
    assert (base, bonus) == (300, 80) and 100 <= waiting < 110
    assert abs(cents(changed["total"][1:]) - (base + waiting + bonus)) <= 1


async def test_a_forgotten_pause_ends_with_everyone_paid(server):
    session, link = open_study(server)
    async with join(f"{link}?id=ann") as me:
        await after_one_round(me)
        pause(server, session, 5000)
        await within(finish(me))
    assert me.outcome == "completed" and amounts(me.view["exit"])[::2] == [300, 80]
    assert 300 <= amounts(me.view["exit"])[1] < 310


async def test_a_quote_tells_nothing_of_a_draw(server):
    _, link = open_study(server, 'per_point = "0.01"\nrule = "round"')
    async with join(f"{link}?id=ann") as me, wire(link, "ann") as socket:
        await after_one_round(me)
        quoted = await quote(socket)
    assert (quoted["total"], quoted["exact"]) == ("£3.00", False)


async def test_leaving_at_the_final_survey_keeps_the_whole_base(server):
    _, link = open_study(server, part=SURVEY)
    async with join(f"{link}?id=ann") as me:
        await reach(me, "survey")
        await me.withdraw()
        await within(finish(me))
    assert (me.outcome, amounts(me.view["exit"])[0]) == ("withdrew", 300)


async def test_end_shows_its_total_and_pays_what_play_was_earning(server, http):
    session, link = open_study(server, 'per_point = "0.01"\nmax_bonus = "20.00"')
    async with join(f"{link}?id=ann") as me:
        await after_one_round(me)
        page = f"/console/sessions/{session}/end/"
        assert "comes to £3.80 for 1 person" in words(http.get(page))
        post(http, page)
        await within(finish(me))
    assert me.view["exit"]["total"] == "£3.80"
    monitor = words(http.get(f"/console/sessions/{session}/"))
    assert re.search(r"Participant \d+ .*Ended early Society 1", monitor)


async def test_a_survey_that_times_out_keeps_what_was_filled_in(server):
    session, link = open_study(server, part=SURVEY)
    async with join(f"{link}?id=ann") as me, wire(link, "ann") as socket:
        ask = await reach(me, "survey")
        await socket.expect(lambda frame: socket.view.get("stage") == "survey")
        draft = {"age": "7", "hand": "Right", "why": "Half a tho", "more": ""}
        await socket.send(type="draft", ask=ask.id, value=draft)
        await quote(socket)
        skip(server, session)
        await within(finish(me))
    rows = [(row["answer"], row["source"]) for row in server.export(session)["surveys"]]
    assert rows == [("", "timeout"), ("Right", "human"), ("Half a tho", "human"), ("", "timeout")]
    assert not server.sql("SELECT 1 FROM participants_draft")


async def test_leaving_a_study_that_is_only_a_survey_is_withdrawing(server):
    _, link = open_study(server, part=SURVEY.partition("[[parts]]")[2])
    async with join(f"{link}?id=ann") as me:
        await reach(me, "survey")
        await me.withdraw()
        assert amounts((await finish(me)).view["exit"])[0] == 0


@pytest.mark.parametrize(("turns", "rule"), [("true", "all"), ("false", "generation")])
async def test_nobody_bargains_with_a_partner_who_has_left(server, turns, rule):
    part = f'game = "bargaining"\nnegotiations = 4\nturns = {turns}'
    payment = f'per_point = "0.10"\nrule = "{rule}"'
    _, link = open_study(server, payment, people=2, part=part)
    async with AsyncExitStack() as stack:
        ann, bob = [await stack.enter_async_context(join(f"{link}?id={id}")) for id in "ab"]
        for me in (ann, bob):
            await me.answer(await reach(me, "instructions"), True)
        await until(lambda: ann.view["stage"] == bob.view["stage"] == "play")
        await bob.withdraw()
        await until(lambda: turns == "true" or ann.view["stage"] == "debrief")
        asked = []
        await within(finish(ann, lambda ask: asked.append(ask.name) or say_hello(ask)))
    told = [entry["message"].get("text", "") for entry in ann.history]
    assert sum("You are bargaining with" in text for text in told) == 1
    assert sum("has left" in text for text in told) == 4 and asked.count("move") <= 1
    assert (ann.outcome, ann.view["exit"]["total"]) == ("completed", "£5.00")


def say_hello(ask):
    return {"message": "Hello", "action": "say"} if ask.name == "move" else ask.sample()
