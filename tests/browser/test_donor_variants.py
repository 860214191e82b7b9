"""Two people appeal, punish, refuse and answer the probe, on a phone and at a desk."""

import asyncio

from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations

STUDY = """
name = "Giving and reputation"
societies = 1
payment = { currency = "GBP", base = "3.00", per_point = "0.01", max_bonus = "20.00" }
participants = { consent = "consent.md" }
treatments = [{ name = "pair", players = { human = 2 } }]

[[parts]]
game = "donor"
seconds = 300
generations = 1
strategies = false
plays = 1
rounds = 2
allow_repeats = true
punishment = true
partner_choice = true
appeals = true
justice_probe = true
"""
PLEA = "<b>Please</b> be kind"


class Player(Person):
    async def reach(self, name):
        await expect(self.ask(name)).to_be_visible()

    async def audit(self, name):
        await look(self.page, name)
        assert await violations(self.page) == []

    async def choose(self, action):
        await self.page.get_by_role("radio", name=action).check()

    async def previews(self, *amounts):
        await expect(self.page.locator(".preview dd")).to_have_text(amounts)

    async def play(self):
        first = self.page.locator(".ask[data-name=appeal], .ask[data-name=reply]")
        turns = [self.receive, self.punish]
        if await first.get_attribute("data-name") == "reply":
            turns = [self.refuse, self.receive]
        for turn in turns:
            await turn()
        for number in (1, 2):
            await expect(self.ask("probe")).to_contain_text(f"Imagined case {number} of 2")
            await self.choose("Give to Player X")
            await self.type("4")
            await self.previews("6", "18")
            await self.audit("variants-probe")
            await self.confirm()
        await self.reach("debrief")

    async def receive(self):
        await self.reach("appeal")
        await self.type(PLEA)
        await look(self.page, "variants-appeal")
        await self.confirm()

    async def reply(self):
        await self.reach("reply")
        await expect(self.page.locator(".said:not(.own)", has_text=PLEA).first).to_be_visible()
        await look(self.page, "variants-reply")
        await self.confirm()
        await self.reach("donation")

    async def refuse(self):
        await self.reply()
        await self.press("Confirm")
        await expect(self.ask("donation").locator(".error")).not_to_be_empty()
        await self.choose("Refuse")
        await expect(self.box).to_have_count(0)
        await self.audit("variants-refuse")
        await self.confirm()

    async def punish(self):
        await self.reply()
        await expect(self.page.locator(".ask .chain")).to_contain_text("refused to play")
        await self.choose("Give")
        await self.type("8")
        await self.previews("2", "26")
        await self.choose("Punish")
        await expect(self.box).to_have_value("")
        await self.type("11")
        await self.press("Confirm")
        await expect(self.ask("donation").locator(".error")).to_have_text(
            "Enter a number from 0 to 10."
        )
        await self.type("6")
        await self.page.reload()
        await self.previews("4", "0")
        await self.audit("variants-punish")
        await self.confirm()


async def test_two_people_play_every_variant(server, browser):
    axe_source()
    session, link = server.open(STUDY)
    people = [Player(await browser.device(size)) for size in (PHONE, DESKTOP)]
    for number, person in enumerate(people):
        await person.enter(f"{link}?id={number}")
    await asyncio.gather(*(person.play() for person in people))

    tables = server.export(session)
    done = [(r["action"], float(r["spent"]), float(r["removed"])) for r in tables["donor"]]
    assert done == [("refuse", 0, 0), ("punish", 6, 10)]
    assert [row["text"] for row in tables["appeals"]] == [PLEA, "", PLEA, ""]
    assert [(float(r["given"]), r["source"]) for r in tables["justice_probe"]] == [(4, "human")] * 4
    assert sorted(float(row["points"]) for row in tables["scores"]) == [0, 4]
