"""People bargain in Chromium: with each other, and with a real model."""

import asyncio

from playwright.async_api import expect

from tests.browser.person import Person
from tests.experiments.bargaining.play import HEADER, SCENARIO
from tests.support.browser import DESKTOP, PATIENCE_MS, PHONE, look

HOSTILE = "<b>hats</b> {for} me?"


def study(server, settings, players="human = 2", agents="", scenario=SCENARIO):
    (server.folder / "scenarios.csv").write_text(scenario)
    return f"""
        name = "Dividing a pool"
        seed = 3
        societies = 1
        payment = {{ currency = "GBP", base = "3.00", per_point = "0.10", max_bonus = "5.00" }}
        participants = {{ consent = "consent.md" }}
        treatments = [{{ name = "pair", players = {{ {players} }} }}]
        {agents}

        [[parts]]
        game = "bargaining"
        scenarios = "scenarios.csv"
        seconds = 120
        {settings}
    """


class Bargainer(Person):
    async def take(self, **counts):
        for kind, count in counts.items():
            for _ in range(count):
                await self.press(f"{kind.capitalize()}: take one more")

    async def sees(self, text, where="main"):
        await expect(self.page.locator(where)).to_contain_text(text)


async def two_people(browser, url):
    """One on a phone, and one at a keyboard."""
    people = [
        Bargainer(await browser.device(PHONE)),
        Bargainer(await browser.device(DESKTOP), keyboard=True),
    ]
    for number, person in enumerate(people):
        await person.enter(f"{url}?id=p{number}")
    for person in people:
        await person.sees("The pool, and your values", ".pins")
    return people


async def in_speaking_order(people):
    async with asyncio.timeout(PATIENCE_MS / 1000):
        while True:
            for order in (people, people[::-1]):
                if await order[0].ask("move").count():
                    return order
            await asyncio.sleep(0.05)


async def test_two_people_talk_and_select(server, browser):
    session, url = server.open(study(server, ""))
    first, second = await in_speaking_order(await two_people(browser, url))
    await expect(first.page.locator(".ask .pictures svg")).to_have_count(6)
    await first.press("Send message")
    await first.sees("Write something first.", ".ask")
    await first.type(HOSTILE)
    await first.page.reload()
    await expect(first.box).to_have_value(HOSTILE)
    await look(first.page, "bargaining-talk")
    await first.confirm("Send message")
    await look(first.page, "bargaining-waiting")

    await second.sees(HOSTILE, ".talk")
    await expect(second.page.get_by_role("button", name="No deal")).to_be_hidden()
    await second.type("Yes, and I take the rest.")
    await look(second.page, "bargaining-talk")
    await second.confirm("End the talk")
    for person, counts in ((first, {"hats": 4}), (second, {"books": 1, "balls": 1})):
        await expect(person.ask("selection")).to_be_visible()
        await person.take(**counts)
        await look(person.page, "bargaining-selection")
    previews = [await p.page.locator(".take .worth strong").inner_text() for p in (first, second)]
    for person in (first, second):
        await person.confirm("Confirm what I take")
    points = [preview.split()[0] for preview in previews]
    for person, scored in zip((first, second), points, strict=True):
        await person.sees(f"and score {scored} points", ".recent")
    await look(first.page, "bargaining-result")

    tables = server.export(session)
    assert sorted(row["score"] for row in tables["bargaining"]) == sorted(points)
    assert tables["bargaining_turns"][0]["message"] == HOSTILE


async def test_offers_without_turns_arrive_while_one_is_typing(server, browser):
    settings = "offers = true\nturns = false\nnegotiations = 2\nno_deal_after = 1"
    session, url = server.open(study(server, settings, scenario=SCENARIO + SCENARIO[len(HEADER) :]))
    phone, desk = await two_people(browser, url)
    await phone.press("Send offer")
    await phone.sees("choose what you take", ".ask")
    await desk.type("I would like")
    await phone.take(hats=4, balls=1)
    await phone.type("The book is yours.")
    await phone.page.keyboard.press("Enter")
    await desk.sees("Books: 1", ".offer")
    await desk.page.keyboard.type(" the ball too.")
    await expect(desk.box).to_have_value("I would like the ball too.")
    await desk.take(books=1, balls=1)
    await look(desk.page, "bargaining-offer")
    await desk.press("Send offer")
    await phone.sees("Hats: 4", ".offer")
    await look(phone.page, "bargaining-offer")
    await phone.type("Half a thou")
    await phone.press("Accept")
    for person, own in ((phone, "4 hats"), (desk, "1 book and 1 ball")):
        await person.sees(f"Deal. You get {own}", ".recent")
        await expect(person.page.get_by_text("Half a thou")).to_have_count(0)
        await look(person.page, "bargaining-next")
        await person.confirm("Next negotiation")

    await expect(desk.ask("move")).to_be_visible()
    await expect(desk.page.locator(".offer")).to_have_count(0)
    await desk.type("Nothing for you.")
    await desk.page.keyboard.press("Enter")
    await expect(desk.page.get_by_role("button", name="No deal")).to_be_visible()
    await desk.press("No deal")
    await phone.sees("declared no deal, so you both score 0", ".recent")
    rows = server.export(session)["bargaining"]
    assert [row["outcome"] for row in rows] == ["deal", "deal", "no_deal", "no_deal"]


async def test_a_person_bargains_with_a_real_model(server, browser, local_model):
    agent = f'{{ model = "openai-chat:local", base_url = "{local_model}", max_tokens = 120 }}'
    settings = 'max_turns = 3\noffer_reader = "local"'
    toml = study(server, settings, "human = 1, local = 1", f"agents.local = {agent}")
    session, url = server.open(toml)
    me = Bargainer(await browser.device(PHONE))
    me.page.set_default_timeout(130_000)
    await me.enter(f"{url}?id=me")
    while await me.page.locator(".ask").get_attribute("data-name") == "move":
        await me.type("I take the hats. You get the rest.")
        await me.confirm("Send message")
    await me.take(hats=4)
    await look(me.page, "bargaining-model")
    shown = await me.page.locator(".talk .words").all_text_contents()
    await me.confirm("Confirm what I take")
    await me.ask("debrief").wait_for()

    tables = server.export(session)
    turns = tables["bargaining_turns"]
    assert {turn["source"] for turn in turns if turn["kind"] == "model"} == {"model"}
    said = [turn for turn in turns if turn["message"]]
    assert len(shown) == len(said)
    assert {turn["labelled"] for turn in said} == {"model-labelled"}
    assert {row["selection_source"] for row in tables["bargaining"]} == {"human", "model"}
