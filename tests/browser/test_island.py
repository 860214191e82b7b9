"""A person on the island in Chromium: through every phase with bots, and with a real model."""

import asyncio

from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations
from torbel import client

# The longest pitch there can be, so rivals vote against it.
LONGEST = '<b>Game:</b> "Player 2 went out." ' + "Keep me, for I talk a lot. " * 6


def study(players, settings, agents=""):
    return f"""
        name = "The island"
        seed = 3
        societies = 1
        payment = {{ currency = "GBP", base = "3.00", per_point = "2.00", max_bonus = "2.00" }}
        participants = {{ consent = "consent.md" }}
        treatments = [{{ name = "mixed", players = {{ {players} }} }}]
        agents.rival.bot = "rival"
        {agents}

        [[parts]]
        game = "island"
        seconds = 300
        pitch_length = {len(LONGEST)}
        {settings}
    """


class Castaway(Person):
    async def asked(self, name):
        await self.ask(name).wait_for()

    async def choose(self, who=""):
        await self.page.locator(".ask .option", has_text=who).first.click()

    async def sees(self, text, where):
        await expect(self.page.locator(where).first).to_contain_text(text)

    async def look(self, name):
        for size in (DESKTOP, PHONE):
            await self.page.set_viewport_size(size)
            await look(self.page, f"island-{name}")

    async def audit(self, name):
        await self.look(name)
        assert await violations(self.page) == []


async def as_a_rival(url, go_on):
    """Another person, who keeps the game waiting once the first player is out."""
    async with client.join(f"{url}?id=other") as other:
        async for ask in other:
            if ask.place.round == 2:
                await go_on.wait()
            answer = ask.sample()
            if ask.name == "vote" and ask.place.round == 1:
                [answer["target"]] = [who for who, p in ask.facts["pitches"].items() if "<b>" in p]
            await other.answer(ask, answer)


async def test_a_person_plays_every_phase_and_waits_on_the_jury(server, browser):
    axe_source()
    settings = """sidebar_messages = 2
        overrides.1 = ["pitches", "sidebars", "confessionals", "votes"]
        overrides.2 = ["challenge", "pitches", "votes"]"""
    _, url = server.open(study("human = 2, rival = 2", settings), "--test")
    me, go_on = Castaway(await browser.device(PHONE)), asyncio.Event()
    other = asyncio.create_task(as_a_rival(url, go_on))
    await me.enter(f"{url}?id=me")
    await me.asked("pitch")
    await expect(me.page.locator(".roster li")).to_have_count(4)
    await me.box.fill(LONGEST)
    await me.look("pitch")
    await me.confirm()
    await me.asked("sidebar_partner")
    await me.sees(LONGEST.strip(), ".talk .own .words")
    await me.choose()
    await me.confirm()
    while await me.page.locator(".ask").get_attribute("data-name") == "sidebar":
        await me.box.fill("Just between us: shall we team up?")
        await me.look("sidebar")
        await me.confirm()
    await me.sees("in private, to Player", ".talk .private.own")
    await me.box.fill("Lie low.")
    await me.choose()
    await me.audit("confessional")
    await me.confirm()
    await me.asked("vote")
    await me.choose()
    await me.look("vote")
    await me.confirm()

    await me.sees("You are out, and sit on the jury", ".waiting")
    await me.sees("On the juryYou", ".roster")
    await me.audit("waiting")
    go_on.set()
    await me.asked("jury_vote")
    await expect(me.page.locator(".talk .said", has_text="final pitch")).to_have_count(2)
    await me.choose()
    await me.audit("jury")
    await me.confirm()
    await me.sees("won the game", ".recent")
    await me.look("end")
    await other


async def test_a_person_plays_with_a_real_model_and_sits_on_the_jury(server, browser, local_model):
    agent = f'model = "openai-chat:local", base_url = "{local_model}", max_tokens = 70'
    agents = f"agents.local = {{ {agent}, reasoning = false }}"
    session, url = server.open(study("human = 1, local = 1, rival = 2", "note_length = 20", agents))
    me = Castaway(await browser.device(PHONE))
    me.page.set_default_timeout(300_000)
    await me.enter(f"{url}?id=me")
    await me.asked("pitch")
    await me.box.fill(LONGEST)
    await me.confirm()
    await me.asked("vote")
    await me.sees("(AI) · public pitch", ".talk")
    # Then no bot can get two votes, whatever the model does.
    await me.choose("(AI)")
    await me.confirm()
    await me.asked("jury_vote")
    await me.choose()
    await me.confirm()
    await me.asked("debrief")

    tables = server.export(session)
    talk, votes = tables["island_talk"], tables["island_votes"]
    assert (len(talk), len(votes)) == (9, 9)
    assert {row["source"] for row in talk + votes if row["agent"] == "local"} == {"model"}
    assert [row["kind"] for row in votes if row["source"] == "human"] == ["vote", "jury"]
    assert [row["won"] for row in tables["island_rounds"]].count("1") == 1
