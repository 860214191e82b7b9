"""A person plays Cleanup and Harvest in goals mode, beside bots and a second, simulated person."""

import asyncio

import pytest
from playwright.async_api import expect

from tests.browser.person import Person
from tests.browser.script import ask
from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations
from tests.support.people import finish, reach, study
from torbel.client import join

BOTS = '[agents.greedy]\nbot = "greedy"\n[agents.oracle]\nbot = "oracle"'
FAST = "world = 3\ntrials = 1\nticks_per_second = 50\npause = 0\nlongest_pause = 300\nseconds = 300"


class Game:
    """The partner holds each pause open, so that the test never races the page."""

    def __init__(self, page, partner):
        self.page, self.partner = page, partner
        self.next = page.locator(".plan dd").last
        self.pitch = page.get_by_role("application")

    async def paused(self, step):
        await expect(self.page.locator(".standing")).to_contain_text(f"Step {step} of")
        await expect(self.page.locator(".phase")).to_have_text("Waiting for everyone’s goals")

    async def play_on(self):
        ask = await reach(self.partner, "goal")
        await self.partner.answer(ask, ask.field.fallback())

    async def audit(self, name):
        own = self.page.viewport_size
        for viewport in (DESKTOP, PHONE) if own == PHONE else (PHONE, DESKTOP):
            await self.page.set_viewport_size(viewport)
            await look(self.page, name)
        assert await violations(self.page) == []

    async def finish(self):
        rest = asyncio.create_task(finish(self.partner))
        await expect(self.page.locator(".arena")).to_be_hidden()
        await expect(self.page.locator(".ask")).to_be_visible()
        await expect(self.page.locator(".ask legend").first).to_be_in_viewport()
        await look(self.page, "commons-quiz")
        for group in await self.page.locator(".ask .options, .ask .segments").all():
            await group.get_by_role("radio").first.check()
        await Person(self.page).confirm()
        await Person(self.page).confirm("See my earnings")
        await expect(self.page.locator(".receipt")).to_be_visible()
        await rest


@pytest.fixture
async def begin(server, browser):
    axe_source()
    partners = []

    async def begin(game, viewport, steps, settings=FAST):
        part = f'game = "{game}"\nsteps = {steps}\n{settings}'
        session, link = server.open(study("human = 2, greedy = 1, oracle = 2", part, more=BOTS))
        partners.append(joined := join(f"{link}?id=partner"))
        partner = await joined.__aenter__()
        page = await browser.device(viewport)
        first, _ = await asyncio.gather(reach(partner, "goal"), Person(page).enter(f"{link}?id=me"))
        await expect(page.locator(".phase")).to_have_text("Choose your first goal")
        letter = await page.locator("[data-player]").first.get_attribute("data-player")

        def own(table):
            return [row for row in server.export(session)[table] if row["letter"] == letter]

        return Game(page, partner), first, own

    yield begin
    for joined in partners:
        await joined.__aexit__(None, None, None)


async def test_cleanup_by_keyboard(begin):
    game, first, own = await begin("cleanup", DESKTOP, 60)
    page = game.page
    await game.pitch.focus()
    await page.keyboard.type("21")
    await expect(game.next).to_contain_text("2 → 1")
    await page.keyboard.press("Enter")
    await game.partner.answer(first, first.field.fallback())

    await game.paused(15)
    await expect(game.pitch).to_be_focused()
    await page.keyboard.press("e")
    await page.get_by_role("textbox").fill("<b>2 then 1</b>")
    await page.get_by_role("textbox").press("Enter")
    await page.get_by_role("textbox").fill("Half a thou")
    await game.play_on()

    await game.paused(30)
    await game.play_on()

    await game.paused(45)
    await expect(page.get_by_role("button", name="Delete note 1")).to_be_visible()
    await expect(page.get_by_role("textbox")).to_have_value("Half a thou")
    await expect(page.locator(".notes")).to_contain_text("<b>2 then 1</b>")
    await game.audit("cleanup")
    await game.finish()
    assert [(row["chosen"], row["applied"], row["source"]) for row in own("commons_goals")] == [
        ("craft 2 1", "craft 2 1", "human"),
        ("", "craft 2 1", "human"),
        ("eat", "eat", "human"),
        ("", "eat", "human"),
    ]


async def test_harvest_by_pointer(begin):
    game, first, own = await begin("harvest", PHONE, 45)
    page = game.page
    await page.get_by_label("To eat: the stage").select_option("unripe")
    await page.reload()
    await expect(game.next).to_contain_text("unripe", ignore_case=True)
    await expect(page.locator(".progress", has_text="Round")).to_have_count(0)
    pictures = await page.locator(".key svg").evaluate_all("all => all.map((svg) => svg.innerHTML)")
    assert len(set(pictures)) == len(pictures)
    await page.get_by_role("button", name="Start").click()
    await game.partner.answer(first, first.field.fallback())

    await game.paused(15)
    box = await page.locator("[data-code]").nth(8 * 22 + 11).bounding_box()
    await page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    await expect(game.next).to_contain_text("Go to row 8, column 11")
    await game.play_on()

    await game.paused(30)
    await page.get_by_text("The board in words").click()
    await expect(page.locator("details")).to_contain_text("You are at (")
    await game.audit("harvest")
    await game.finish()
    assert [row["chosen"] for row in own("commons_goals")] == ["eat any unripe 0", "", "go 8 11"]


async def test_talk_by_keyboard_moves_nothing_and_is_sent_once(begin):
    talk = "trials = 2\ntalk_during = true\ntalk_between = 1\nbeliefs = true"
    game, first, own = await begin("cleanup", PHONE, 45, FAST.replace("trials = 1", talk))
    page, person = game.page, Person(game.page)
    lines, box = page.locator(".board-talk .said"), page.get_by_label("A message to all players")
    await game.pitch.focus()
    await page.keyboard.type("twe eat <b>21</b>")
    await page.keyboard.press("ArrowLeft")
    await page.keyboard.press("Enter")
    await expect(game.next).to_have_text("Nothing chosen")
    await page.keyboard.press("Escape")
    await page.keyboard.press("Enter")
    await game.paused(0)
    await page.reload()
    await game.partner.answer(first, first.field.fallback() | {"say": "I will clean"})

    await game.paused(15)
    await expect(lines).to_have_count(2)
    await expect(lines.filter(has_text="I will clean")).to_contain_text("after step 0")
    await expect(page.locator(".newest")).to_contain_text("I will clean")
    await box.fill("Thank you")
    await page.get_by_role("button", name="Send").click()
    await box.fill("Half a thou")
    await game.audit("commons-talk")
    await game.play_on()
    await game.paused(30)
    await expect(box).to_have_value("Half a thou")

    rest = asyncio.create_task(reach(game.partner, "trial_chat"))
    for name in ("rule", "beliefs"):
        await expect(person.ask(name)).to_be_visible()
        await page.locator(".options label:last-child input").evaluate_all(
            "all => all.forEach((each) => each.click())"
        )
        await look(page, f"commons-{name}")
        await person.confirm()
    await game.partner.answer(await rest, "Shall we take turns?")
    await expect(page.get_by_role("log")).to_contain_text("Shall we take turns?")
    await look(page, "commons-chat")
    # The page's time stands still, so the key after the chat's end belongs to the same sentence.
    await page.evaluate("{ const now = performance.now(); performance.now = () => now; }")
    await person.type("Yes")
    await page.keyboard.press("Enter")
    await expect(lines.filter(has_text="Shall we take turns?")).to_be_visible()
    await game.pitch.press("e")
    await expect(game.next).to_have_text("Nothing chosen")
    await look(page, "commons-after-chat")
    assert [(row["step"], row["text"]) for row in own("commons_talk")] == [
        ("0", "we eat <b>21</b>"),
        ("30", "Thank you"),
    ]


async def test_the_page_answers_for_a_watcher_until_they_have_gone(script):
    text = {"kind": "text", "max_length": 200}
    fields = {
        "goal": {"kind": "choice", "options": {"eat": "Eat"}, "default": "none"},
        "note": {"kind": "form", "fields": {"text": text}},
    }
    frames = [{"sight": [0, 0, 0, 1], "players": [["A", 0, n, "east", False]]} for n in (0, 1)]
    film = {"world": "cleanup", "rows": ["...."], "frames": frames, "step": 0, "steps": 9}
    facts = film | {"seconds": 3, "tick_seconds": 1, "goal": "Wait", "notebook": [], "records": 0}

    def window(id):
        form = {"kind": "form", "fields": fields}
        return [ask(id, form, widget="board", facts=facts, locked_for=3)]

    page = script.page
    await page.clock.install()
    await script.start(asks=window("watched"))
    await expect(page.locator(".arena")).to_be_visible()
    await script.pass_time(4)
    heard = await script.heard()
    assert (heard["ask"], heard["value"]["goal"]) == ("watched", "none")
    script.send("receipt", ask="watched")

    await script.pass_time(90)
    for id in ("missed", "returned"):
        script.send("view", asks=window(id))
        await expect(page.locator(".arena")).to_have_attribute("data-ask", id)
        await script.pass_time(4)
    await page.get_by_text("Are you still there?").wait_for()
    await page.keyboard.press("Shift")
    await script.pass_time(1)
    assert (await script.heard())["ask"] == "returned"
