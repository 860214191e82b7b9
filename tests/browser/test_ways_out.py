"""Leaving, and running out of time, as a person meets them on a phone."""

import pytest
from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import PHONE, look
from tests.support.clock import skip
from tests.support.crowd import crowd_study
from tests.support.people import until

TWO_PARTS = """game = "public_goods"\nrounds = 1\ngroup_size = 2\nchat = true\nchat_messages = 2
[[parts]]
game = "survey"
questions = [
  { name = "hand", text = "Hand?", options = ["Left", "Right"] },
  { name = "age", text = "Age?", low = 18, high = 99 },
]"""
SAFARI_ENTER = """box => box.dispatchEvent(new KeyboardEvent("keydown",
    { key: "Enter", keyCode: 229, bubbles: true, cancelable: true }))"""


@pytest.fixture
async def person(browser):
    return Person(await browser.device(PHONE))


async def test_the_way_out_of_the_lobby_shows_its_amount_first(server, person):
    payment = 'partial = { withdrew = "0.00", unmatched = "2.00" }'
    _, link = server.open(crowd_study("link", people=2, payment=payment))
    await person.enter(f"{link}?id=ann")
    await person.press("Stop waiting and be paid")
    await expect(person.page.get_by_role("dialog")).to_contain_text("you are paid £2.00")
    await look(person.page, "leaving")
    await person.press("Yes, leave")
    await expect(person.page.locator(".total")).to_contain_text("£2.00")


async def test_that_amount_grows_with_the_wait(server, person):
    _, link = server.open(crowd_study("link", people=2, payment='waiting_per_hour = "36.00"'))
    await person.enter(f"{link}?id=ann")
    await person.press("Stop waiting and be paid")
    amount = person.page.get_by_role("dialog").get_by_role("status")
    await expect(amount).to_contain_text("£")
    await expect(amount).not_to_have_text(await amount.inner_text(), timeout=30_000)


async def test_a_chat_counts_down_and_a_late_survey_keeps_its_answers(server, person):
    session, link = server.open(crowd_study("link", part=TWO_PARTS))
    page = person.page
    await person.enter(f"{link}?id=ann")
    await expect(person.ask("chat")).to_contain_text("Messages that you have left: 2")
    await expect(person.ask("chat")).not_to_contain_text("send nothing")
    await expect(page.get_by_text("Part 1 of 2")).to_be_visible()
    await person.type("ni hao")
    assert await person.box.evaluate(SAFARI_ENTER)
    await expect(person.box).to_have_value("ni hao")
    await look(page, "chat-count")
    await person.press("Leave the chat")
    await expect(person.ask("contribution")).to_be_visible()
    await person.type("1")
    await person.confirm()
    await expect(page.locator(".progress")).to_have_text("Part 2 of 2")
    await page.get_by_label("Right").check()
    await look(page, "survey-part")
    await until(lambda: server.sql("SELECT 1 FROM participants_draft"))
    skip(server, session)
    await expect(person.ask("debrief")).to_be_visible()
    assert [row["answer"] for row in server.export(session)["surveys"]] == ["Right", ""]


async def test_a_substitutes_choice_is_not_shown_as_ones_own(server, person):
    part = 'game = "public_goods"\nrounds = 1000\ngroup_size = 2\nseconds = 200'
    policy = 'dropout = "substitute"\ndropout_after = 1'
    session, link = server.open(crowd_study("link", people=2, part=part, participants=policy))
    partner = Person(await person.page.context.browser.new_page())
    for each, id in ((person, "ann"), (partner, "bob")):
        await each.enter(f"{link}?id={id}")
    for missed in (True, False):
        await expect(partner.ask("contribution")).to_be_visible()
        await partner.type("1")
        await partner.confirm()
        if missed:
            skip(server, session)
    latest = person.page.locator(".history > li").first
    await expect(latest).to_contain_text("a substitute chose for you")
    await expect(latest).to_contain_text("Your substitute")
    await look(person.page, "substitute")


async def test_a_long_german_title_stays_on_one_line(server, person):
    _, link = server.open(crowd_study("link", top='language = "de"'))
    await person.page.goto(f"{link}?id=ann")
    for step, label in (("consent", "Ich willige ein"), ("instructions", "Weiter")):
        await expect(person.ask(step)).to_be_visible()
        await person.confirm(label)
    await expect(person.ask("contribution")).to_be_visible()
    await look(person.page, "german-title")
    assert (await person.page.locator(".topbar h1").bounding_box())["height"] < 30
