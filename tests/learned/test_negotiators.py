"""Tiny negotiators, really trained: one bargains with a person in Chromium, and all are rated."""

import json

from playwright.async_api import expect

from tests.browser.test_bargaining import Bargainer
from tests.learned.studies import said, study
from tests.support.browser import PHONE, look
from torbel_experiments.bargaining.bots import BOTS

OWN_WORDS = "Hello! I'd love the hats, if that's OK? 🎩"


def agent(name, folder, rollouts=""):
    return f"{name} = {{ learned = {json.dumps(str(folder))}{rollouts and ', '}{rollouts} }}"


async def test_a_person_bargains_with_rl_and_rollouts(server, browser, negotiators):
    pusher = agent("pusher", negotiators / "rl", "rollouts = { candidates = 10, playouts = 5 }")
    text = study("human = 1, pusher = 1", pusher, part="seconds = 120", top="shuffle_seats = false")
    session, url = server.open(text, "--test")
    person = Bargainer(await browser.device(PHONE))
    await person.enter(f"{url}?id=a")
    await person.sees("Programs that were trained to play this game")
    await expect(person.ask("move")).to_be_visible()
    await person.type(OWN_WORDS)
    await look(person.page, "learned-talk")
    await person.confirm("Send message")
    await expect(person.ask("move").or_(person.ask("selection"))).to_be_visible()
    await look(person.page, "learned-reply")
    if await person.ask("move").count():
        await person.confirm("End the talk")
    await expect(person.ask("selection")).to_be_visible()
    await person.take(hats=1)
    await person.confirm("Confirm what I take")
    await person.sees("(trained program)", ".recent")
    await look(person.page, "learned-result")

    tables = server.export(session)
    assert ("human", OWN_WORDS) in said(tables, "human")
    own = [row for row in tables["decisions"] if row["agent"] == "pusher"]
    assert {(row["name"], row["source"]) for row in own} == {
        ("move", "learned"),
        ("selection", "learned"),
    }


def test_the_ratings_rank_all_four_among_the_bots(torbel, negotiators):
    plans = "rollouts = { candidates = 2, playouts = 1 }"
    learned = {
        f"{name}{suffix}": agent(f"{name}{suffix}", negotiators / name, rollouts)
        for name in ("likelihood", "rl")
        for suffix, rollouts in (("", ""), ("-rollouts", plans))
    }
    bots = {name: f'{name} = {{ bot = "{name}" }}' for name in BOTS}
    agents = learned | bots
    pool, part = f"pool = {json.dumps([*agents])}", "max_turns = 6\nno_deal_after = 4"
    text = study("pool = 2", *agents.values(), treatment=pool, part=part, top="societies = 21")
    session = torbel.json("run", torbel.study(text), "--out", "out")["session"]
    ratings = torbel.json("ratings", session)
    kinds = dict.fromkeys(learned, "learned") | dict.fromkeys(bots, "bot")
    assert {row["agent"]: row["kind"] for row in ratings} == kinds
    assert all(row["games"] for row in ratings)
    assert len({row["definition"] for row in ratings}) == len(agents)
