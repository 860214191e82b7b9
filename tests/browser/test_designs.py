"""Each example in examples/designs, played by people in Chromium beside a stand-in model. The
server is killed in the middle of each."""

import asyncio
import json
import re
import shutil
import threading
from decimal import Decimal
from pathlib import Path

import httpx2
import pytest
from playwright.async_api import expect

from tests.browser.person import Person
from tests.console.researcher import api_client, new_token, signed_in, with_superuser
from tests.support.browser import DESKTOP, PHONE, look, violations
from tests.support.people import until
from tests.support.providers import Say, StandIn

DESIGNS = Path(__file__).parents[2] / "examples" / "designs"


class Study:
    def __init__(self, torbel, browser, model):
        self.torbel, self.browser, self.model = torbel, browser, model
        browser.allow_error("WebSocket connection")

    async def open(self, name, people, seed=1, **changes):
        """`changes` are of the example's own lines. Returns people who have been to the lobby."""
        folder = self.torbel.folder / "designs"
        shutil.copytree(DESIGNS, folder)
        shutil.copy(DESIGNS.parent / "consent.md", folder.parent)
        text = f"seed = {seed}\n{(folder / f'{name}.toml').read_text()}"
        for key, value in changes.items():
            text, count = re.subn(rf"(?m)^{key} = .*", f"{key} = {value}", text)
            assert count, key
        (folder / "study.toml").write_text(text)
        self.torbel.environment |= self.model.environment()
        self.torbel.start()
        opened = self.torbel.json("open", folder / "study.toml", "--test")
        self.session, self.url = opened["session"], opened["join_url"]
        return await self.arrive(people)

    async def arrive(self, count, first=0):
        people = [Person(await self.browser.device(size)) for size in (PHONE, DESKTOP)[:count]]
        for number, person in enumerate(people, first):
            await person.page.goto(f"{self.url}?id=p{number}")
            await person.confirm("I agree")
        return people

    def end_the_time(self):
        """As the researcher can. A short limit would not hold on a busy machine."""
        torbel = with_superuser(self.torbel)
        with signed_in(torbel) as http, api_client(torbel, new_token(http)) as api:
            orders = f"/sessions/{self.session}/interventions"
            assert api.post(orders, json={"action": "advance", "society": 1}).is_success

    async def crash(self):
        self.torbel.kill()
        await asyncio.to_thread(self.torbel.start)

    async def tables(self, *people):
        for person in people:
            await person.press("See my earnings")
            await expect(person.page.locator(".exit")).to_be_visible()
        ended = "SELECT 1 FROM live_session WHERE id = ? AND ended IS NOT NULL"
        await until(lambda: self.torbel.sql(ended, self.session))
        tables = self.torbel.export(self.session)
        assert "Traceback" not in self.torbel.log
        again = self.torbel.folder / "again"
        assert self.torbel.json("run", "--reproduce", self.session, "--out", again)["same"]
        return tables


@pytest.fixture
def study(torbel, browser):
    with StandIn() as model:
        yield Study(torbel, browser, model)


async def read_instructions(*people):
    for person in people:
        await expect(person.ask("instructions")).to_be_visible()
        await person.confirm("Continue")


async def looks_right(person, name):
    """At both sizes."""
    page, own = person.page, person.page.viewport_size
    for size in (PHONE, DESKTOP):
        await page.set_viewport_size(size)
        await look(page, f"design-{name}")
    assert not await violations(page)
    await page.set_viewport_size(own)


async def choose(person, name, option):
    await person.ask(name).get_by_role("radio", name=option, exact=True).check()
    await person.confirm()


async def enter(person, name, number, button="Confirm"):
    await person.ask(name).get_by_role("textbox").fill(str(number))
    await person.ask(name).get_by_role("button", name=button).click()


def of(rows, **values):
    return [row for row in rows if values.items() <= row.items()]


async def test_a_double_auction(study):
    study.model.handler = lambda request: Say('{"answer": null}')
    changes = {"players": "{ human = 2, claude = 2 }", "max_cost": "50\nshuffle_seats = false"}
    people = await study.open("market", 2, seed=3, rounds=1, trading_seconds=600, pace=1, **changes)
    await read_instructions(*people)
    for person in people:
        await expect(person.ask("order")).to_be_visible()
    if "Your cost" in await people[0].ask("order").inner_text():
        people.reverse()
    buyer, seller = people
    value, cost = [int(await each.page.locator(".ask dd").first.inner_text()) for each in people]
    assert value > cost, "Choose a seed at which they can trade."
    await enter(seller, "order", cost - 1, "Make this offer")
    await expect(seller.page.locator(".error")).to_contain_text(f"from {cost} to 200")
    await enter(seller, "order", value, "Make this offer")
    await enter(buyer, "order", 7, "Make this offer")
    await expect(seller.page.locator(".trade .book")).to_contain_text("7")
    await looks_right(buyer, "market")

    await study.crash()
    await buyer.page.get_by_role("button", name=f"Buy at {value}").dblclick()
    await expect(seller.page.locator(".recent")).to_contain_text(f"You earned {value - cost}")
    asked = len(study.model.requests)
    await until(lambda: len(study.model.requests) > asked + 4)
    study.end_the_time()
    tables = await study.tables(*people)

    orders = of(tables["decisions"], source="human")
    assert sorted(int(row["chosen"]) for row in orders) == [7, value, value]
    [trade] = tables["trades"]
    assert Decimal(trade["elapsed"]) == max(Decimal(row["elapsed"]) for row in orders) > 0
    passes = [row for row in tables["decisions"] if row not in orders]
    assert len(passes) > 4 and {(row["source"], row["chosen"]) for row in passes} == {("model", "")}
    assert {row["defaults"] for row in tables["scores"]} == {"0"}
    last = study.model.requests[-1].texts[-1]
    assert f"A unit was traded at {value}." in last and re.search(r"Seconds left: \d+\.", last)


async def test_supergames_among_perfect_strangers(study):
    people = await study.open("supergames", 2, plays='3\nchance = "0.4"')
    await expect(people[0].page.locator("math mfrac")).to_be_visible()
    await looks_right(people[0], "formula")
    await read_instructions(*people)
    await expect(people[0].page.locator(".payoffs")).to_be_visible()
    await looks_right(people[0], "supergames")
    await choose(people[0], "move", "B")
    await study.crash()

    async def play_on(person):
        while True:
            await expect(person.ask("move").or_(person.ask("debrief"))).to_be_visible()
            if await person.ask("debrief").count():
                return
            assert not re.search(r"Round \d+ of", await person.page.inner_text("main"))
            await choose(person, "move", "B")

    await asyncio.gather(*map(play_on, people))
    tables = await study.tables(*people)

    pairs = {}
    for row in tables["decisions"]:
        pairs.setdefault(row["decision"].split("/")[1], set()).add(row["seat"])
    assert len({frozenset(pair) for pair in pairs.values()}) == len(pairs) == 6
    assert {row["source"] for row in tables["decisions"]} == {"human", "model"}
    for bonus in of(tables["payment_ledger"], kind="bonus"):
        play, points = re.search(r"\(part 1, play (\d)\): (\d+) points", bonus["reason"]).groups()
        [seat] = {row["seat"] for row in of(tables["decisions"], participant=bonus["participant"])}
        paid = [e for e in of(tables["events"], event="paid") if e["seat"] == int(seat)]
        assert int(points) == sum(int(e["points"]) for e in paid if e["place"]["play"] == int(play))


async def sender_first(people):
    cards = [asyncio.create_task(p.ask("assistant_talk").wait_for()) for p in people]
    [done], [other] = await asyncio.wait(cards, return_when=asyncio.FIRST_COMPLETED)
    other.cancel()
    return people if done is cards[0] else people[::-1]


async def test_trust_with_an_adviser_and_with_a_delegate(study):
    go_on = threading.Event()
    advice = "Sending half keeps something safe, and shows good will to the other player."

    def reply(request):
        prompt = request.texts[-1]
        if "Advise the player" in prompt and "cautious" in prompt:
            return Say(json.dumps({"answer": {"message": "Then send less.", "advice": 2}}))
        if "Advise the player" in prompt:
            return Say(json.dumps({"answer": {"message": advice, "advice": 5}}), go_on=go_on)
        if "Decide this in the player's place" in prompt:
            return Say(json.dumps({"answer": 8 if "Send eight" in prompt else 0}))
        return Say(json.dumps({"answer": "I will."})) if request.streams else None

    study.model.handler = reply
    pair = await study.open("assisted_trust", 2, societies=1)
    everyone = []
    for first in (2, None):
        await read_instructions(*pair)
        sender, trustee = await sender_first(pair)
        talk = sender.ask("assistant_talk")
        if await sender.ask("send").count():
            await expect(talk).to_contain_text(advice[:30])
            await expect(talk).not_to_contain_text("other player.")
            await looks_right(sender, "adviser-writing")
            go_on.set()
            await expect(talk).to_contain_text("advice: 5")
            await sender.ask("send").get_by_role("textbox").fill("2")
            await enter(sender, "assistant_talk", "I am cautious <b>", "Send")
            await expect(talk).to_contain_text("advice: 2")
            await study.crash()
            await sender.page.reload()
            await expect(talk).to_contain_text("I am cautious <b>")
            await looks_right(sender, "adviser")
            await sender.ask("send").get_by_role("button", name="Confirm").click()
        else:
            await talk.get_by_role("textbox").fill("Send eight.")
            await sender.press("Let the assistant decide")
            await expect(sender.ask("assistant_done")).to_contain_text("First send your message")
            await sender.press("Send")
            await expect(talk).to_contain_text("I will.")
            await looks_right(sender, "delegate")
            await study.crash()
            await sender.press("Let the assistant decide")
            await expect(sender.page.locator(".recent")).to_contain_text("decided for you")
        await expect(trustee.ask("return")).to_be_visible()
        assert not re.search("cautious|eight|advice|I will", await trustee.page.content())
        await enter(trustee, "return", 1)
        everyone += pair
        pair = first and await study.arrive(2, first)
    tables = await study.tables(*everyone)

    [advised] = of(tables["assistant_decisions"], treatment="advised")
    assert (advised["advice"], advised["chosen"], advised["followed"]) == ("2", "2", "true")
    said = [
        (r["speaker"], r["text"]) for r in of(tables["assistant_messages"], treatment="advised")
    ]
    assert said == [
        ("assistant", advice),
        ("player", "I am cautious <b>"),
        ("assistant", "Then send less."),
    ]
    [sent] = of(tables["decisions"], treatment="delegated", name="send")
    assert (sent["agent"], sent["source"], sent["chosen"]) == ("assistant", "model", "8")
    assert (sent["seat"], sent["on_behalf_of"]) == ("", "1")
    assert "private assistant" in study.model.requests[-1].texts[0]

    study.torbel.json("report", study.session, "--out", report := study.torbel.folder / "r.html")
    await sender.page.goto(report.as_uri())
    await expect(sender.page.get_by_role("group", name="Advice followed").last).to_contain_text(
        "100"
    )
    await look(sender.page, "design-report")


async def test_a_timed_task_earns_the_endowment_of_the_next_part(study):
    def count(request):
        if rows := re.findall(r"The table: ([01, ]+)", request.texts[-1]):
            is_last = "How many zeros" in request.texts[-1].rpartition("You answered")[2]
            right = rows[-1].count("0")
            wrong = "was refused" not in request.texts[-1]
            return Say(json.dumps({"answer": (right + wrong) % 16})) if is_last else None
        return None

    study.model.handler = count
    [person] = await study.open(
        "effort", 1, task_seconds=600, model='"anthropic:claude-sonnet-4-6"\npace = 1'
    )
    await read_instructions(person, person)
    digits, tokens = person.page.locator(".ask pre"), person.page.get_by_text("Tokens so far")
    await person.press(str(((await digits.inner_text()).count("0") + 1) % 16))
    await expect(person.page.locator(".error")).to_have_text("That is not right. Count again.")
    for done in (1, 2):
        await person.press(str((await digits.inner_text()).count("0")))
        await expect(tokens).to_have_text(f"Tokens so far: {done}")
    await looks_right(person, "effort")
    await study.crash()
    await until(lambda: any("Tokens so far: 3" in r.texts[-1] for r in study.model.requests))
    study.end_the_time()
    await expect(person.ask("give")).to_contain_text("from 0 to 2")
    await enter(person, "give", 1)
    tables = await study.tables(person)

    own = of(tables["decisions"], name="count", source="human")
    assert len(own) == 2 and all(0 < Decimal(row["reaction"]) < 600 for row in own)
    models = of(tables["decisions"], name="count", agent="claude")
    assert len(models) >= 3 and {row["source"] for row in models} == {"model"}
    assert sorted(int(row["value"]) for row in tables["vars"]) == sorted([2, len(models)])


async def test_a_choice_between_two_pictures(study):
    [person] = await study.open("dots", 1, accent='"#5b3a8c"\nlogo = "dots-24.png"')
    await read_instructions(person)
    picture = person.ask("picture").get_by_role("img", name="30 small dots")
    await expect(picture).to_have_js_property("naturalWidth", 320)
    await expect(person.page.locator(".logo")).to_have_js_property("naturalWidth", 320)
    await expect(person.page.locator(".ask .primary")).to_have_css(
        "background-color", "rgb(91, 58, 140)"
    )
    await looks_right(person, "dots")
    address = await picture.get_attribute("src")
    own, _, name = address.rpartition("files/")
    assert "dots" not in name
    other = httpx2.get(f"{study.url}?id=late").headers["location"]
    for guess in (f"{own}files/dots-30.png", f"{other}files/{name}"):
        assert httpx2.get(study.torbel.url + guess).status_code == 404
    await study.crash()
    await picture.click()
    await person.confirm()
    tables = await study.tables(person)

    assert of(tables["decisions"], source="human")[0]["chosen"] == "more"
    asked = study.model.requests[-1]
    assert sorted(asked.pictures) == sorted(file.read_bytes() for file in DESIGNS.glob("*.png"))
    assert not re.search("small|large|fewer|dots-", asked.texts[-1])
    assert set(tables["model_calls"][-1]["pictures"].values()) == {"picture"}


async def test_a_network_with_rewiring(study):
    study.model.handler = lambda request: (
        Say('{"answer": "nobody"}') if '"nobody"' in request.texts[-1] else None
    )
    people = await study.open("network", 2, rounds=2)
    await read_instructions(*people)
    for person in people:
        await person.confirm("Yes")
    await expect(people[1].ask("cut")).to_be_visible()
    await looks_right(people[1], "network")
    await people[0].ask("cut").get_by_role("radio", name="(AI)").first.check()
    await people[0].confirm()
    await study.crash()
    await choose(people[1], "cut", "Nobody")
    for person in people:
        await person.ask("propose").get_by_role("radio", name="(person)").check()
        await person.confirm()
    for person in people:
        await person.confirm("No")
    for name in ("cut", "propose"):
        for person in people:
            await choose(person, name, "Nobody")
    tables = await study.tables(*people)

    [cut] = [row for row in of(tables["decisions"], name="cut") if row["chosen"]]
    humans = {row["seat"] for row in of(tables["decisions"], source="human")}
    ties = [{row["one"], row["other"]} for row in of(tables["ties"], round="2")]
    assert len(ties) == 6 and humans in ties and {cut["seat"], cut["chosen"]} not in ties
    assert {row["source"] for row in tables["decisions"]} == {"human", "model"}
