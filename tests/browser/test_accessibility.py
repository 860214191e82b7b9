"""axe-core finds no WCAG 2.2 AA violation on any participant's page, on a phone or a desktop."""

import pytest
from playwright.async_api import expect

from tests.browser import test_bargaining as bargaining
from tests.browser.partner import partner
from tests.browser.person import Person
from tests.browser.researcher import intervene, token_of
from tests.browser.tour import Tour
from tests.support.browser import DESKTOP, PHONE, axe_source, look, violations
from tests.support.people import study, take_part

GOODS = 'game = "public_goods"\nrounds = 3\nseconds = 300\npunishment = true\nvote = true'


@pytest.fixture
def audit():
    """Checks a page at both widths. The test then fails with all that was found."""
    axe_source()
    found = []

    async def check(page, name):
        own = page.viewport_size
        for viewport in (DESKTOP, PHONE) if own == PHONE else (PHONE, DESKTOP):
            await page.set_viewport_size(viewport)
            await look(page, name)
            found.extend(f"{name}, {viewport['width']}: {each}" for each in await violations(page))

    yield check
    assert not found, "\n".join(found)


async def test_the_audit_notices_a_fault(script):
    axe_source()
    await script.start()
    await script.page.locator(".waiting h2").evaluate("node => node.style.color = '#ccc'")
    [fault] = await violations(script.page)
    assert fault.startswith("color-contrast")


async def test_every_stage_of_a_study(audit, server, browser):
    page = await browser.device(PHONE)
    tour = Tour(page, lambda name: audit(page, name))
    await tour.take(server)
    stages = """enter consent instructions quiz quiz-explained lobby strategy waiting donation-chain
        instructions-in-play quiz-in-play chat contribution punishment contribution-after-chat
        survey survey-filled guess guess-filled debrief completed"""
    assert set(tour.seen) >= set(stages.split())


async def test_bargaining(audit, server, browser):
    _, link = server.open(bargaining.study(server, "offers = true"))
    first, second = await bargaining.in_speaking_order(await bargaining.two_people(browser, link))
    await first.take(hats=3)
    await first.type("The hats for me?")
    await audit(first.page, "bargaining-move")
    await first.confirm("Send offer")
    await second.sees("Hats: 1", ".offer")
    await audit(second.page, "bargaining-offer")
    await second.confirm("End the talk")
    await expect(first.ask("selection")).to_be_visible()
    await audit(first.page, "bargaining-selection")


async def test_every_interruption(audit, torbel, browser):
    browser.allow_error("WebSocket connection to")
    torbel.start()
    people = "dropout_after = 1"
    session, link = torbel.open(study("human = 2, cooperator = 2", GOODS, people=people))
    me = Person(page := await browser.device(PHONE))
    await page.goto(f"{link}?id=me")
    for label in ("I agree", "Continue"):
        await me.confirm(label)
    async with partner(link, stops_at="contribution"):
        await expect(me.ask("vote")).to_be_visible()
        await audit(page, "vote")
        await me.confirm("Allow it")
        await me.type("99")
        await me.press("Confirm")
        await expect(page.locator(".error")).to_contain_text("from 0 to 20")
        await audit(page, "invalid")
        for opener, closer in (("Rules", "Close"), ("Leave the study", "Stay")):
            await me.press(opener)
            await audit(page, f"dialog-{opener.split()[0].lower()}")
            await me.press(closer)

        await intervene(torbel, session, pause={}, message={"text": "We go on in a minute."})
        await expect(page.locator(".message")).to_be_visible()
        await expect(me.box).to_be_disabled()
        await audit(page, "paused-with-message")
        await me.press("Got it")
        await intervene(torbel, session, resume={}, advance={"person": token_of(page)})
        await expect(page.get_by_role("button", name="I’m back")).to_be_visible()
        await audit(page, "away")

    torbel.kill()
    await expect(page.get_by_text("Reconnecting")).to_be_visible()
    await audit(page, "reconnecting")
    await intervene(torbel, session, move={"person": token_of(page)})
    torbel.start()
    await expect(page.get_by_text("This link does not work")).to_be_visible()
    await audit(page, "moved")


async def test_every_early_exit(audit, server, browser):
    browser.allow_error("400 (Bad Request)")
    me = Person(page := await browser.device(PHONE))

    async def exits_as(name, heading):
        await Tour(page).answer_until(".exit")
        await expect(page.locator(".exit h2")).to_have_text(heading)
        await audit(page, name)

    session, link = server.open(study("human = 2, cooperator = 2", people='recruiter = "lab"'))
    await page.goto(f"{link}?id=")
    await audit(page, "notice")
    await page.goto(f"{link}?id=no")
    await me.confirm("I do not agree")
    await exits_as("declined", "You chose not to take part")

    await page.goto(f"{link}?id=leaves")
    for label in ("I agree", "Continue"):
        await me.confirm(label)
    await expect(page.get_by_text("Waiting for the researcher")).to_be_visible()
    await audit(page, "lobby-held")
    await me.press("Stop waiting and be paid")
    await me.press("Yes, leave")
    await exits_as("withdrew", "You have left the study")

    await page.goto(f"{link}?id=removed")
    await me.confirm("I agree")
    await intervene(server, session, remove={"person": token_of(page)})
    await page.locator(".exit").wait_for()
    await exits_as("dropped", "The study went on without you")

    for name, people, heading in (
        ("failed-quiz", "quiz = true", "You cannot go on to the game"),
        ("unmatched", "lobby_seconds = 1", "Not enough people arrived"),
    ):
        _, link = server.open(study("human = 2, cooperator = 2", people=people))
        await page.goto(f"{link}?id=me")
        await exits_as(name, heading)

    _, link = server.open(study("human = 1, cooperator = 3", top="societies = 1"))
    await take_part(link, "first")
    await page.goto(f"{link}?id=late")
    await page.locator(".exit").wait_for()
    await exits_as("full", "This study is full")
