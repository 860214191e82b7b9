"""Things that go wrong for a person, against the real server."""

import asyncio
import re
from datetime import UTC, datetime

import pytest
from playwright.async_api import expect

from tests.browser.person import Person, donor_study
from tests.support.browser import DESKTOP, PHONE, look

ALONE = donor_study(people=1, bots=11)


def gifts_by_people(tables):
    donations = [row for row in tables["decisions"] if row["name"] == "donation"]
    return [row["applied"] for row in donations if row["source"] == "human"]


async def seconds_shown(page):
    minutes, seconds = re.findall(r"\d+", await page.get_by_role("timer").inner_text())
    return 60 * int(minutes) + int(seconds)


async def test_a_restart_is_visible_and_keeps_the_draft(torbel, browser):
    browser.allow_error("WebSocket connection to")
    torbel.start()
    session, link = torbel.open(ALONE)
    person = Person(await browser.device(PHONE))
    await person.reach_donation(f"{link}?id=ann")
    await person.type("2,5")

    torbel.kill()
    banner = person.page.get_by_text("Reconnecting")
    await expect(banner).to_be_in_viewport()
    await look(person.page, "reconnecting")
    await asyncio.to_thread(torbel.start)
    await expect(banner).to_be_hidden()
    await expect(person.box).to_have_value("2,5")
    await expect(person.box).to_be_focused()
    await person.confirm()
    assert gifts_by_people(torbel.export(session)) == ["2.5"]


async def test_a_wrong_device_clock_leaves_the_countdown_right(server, browser):
    _, link = server.open(donor_study(people=1, bots=11, seconds=600))
    page = await browser.device()
    await page.clock.install(time=datetime(2001, 1, 1, tzinfo=UTC))
    await Person(page).reach_donation(f"{link}?id=ann")
    first = await seconds_shown(page)
    assert 540 < first <= 600

    await page.clock.set_system_time(datetime(2090, 1, 1, tzinfo=UTC))
    timer = page.get_by_role("timer")
    await expect(timer).not_to_have_text(await timer.inner_text())
    assert 480 < await seconds_shown(page) < first


async def test_an_invalid_entry_is_explained_and_changes_nothing(server, browser):
    session, link = server.open(ALONE)
    person = Person(await browser.device(PHONE), keyboard=True)
    await person.reach_donation(f"{link}?id=ann")
    page, history = person.page, await person.page.locator(".history").text_content()
    for typed, message in (
        ("9999", "Enter a number from 0 to"),
        ("lots", "Enter a number."),
        ("0.125", "Use at most two decimals."),
    ):
        await person.type(typed)
        await page.keyboard.press("Enter")
        await expect(page.locator(".error")).to_contain_text(message)
        await expect(person.box).to_have_value(typed)
        await expect(person.box).to_have_attribute("aria-invalid", "true")
    await look(page, "invalid")
    assert await page.locator(".history").text_content() == history
    assert gifts_by_people(server.export(session)) == []

    await person.type("1")
    await person.confirm()
    assert gifts_by_people(server.export(session)) == ["1"]


async def test_a_strategy_with_markup_stays_text(server, browser):
    strategy = "<script>document.title = 'run'</script>\n<b>Give</b> &amp; take"
    _, link = server.open(ALONE)
    person = Person(await browser.device())
    await person.reach_donation(f"{link}?id=ann", strategy)
    pinned = person.page.locator(".pins .words")
    assert await pinned.inner_text() == strategy
    await expect(pinned.locator("*")).to_have_count(0)


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
async def test_someone_reads_the_rules_and_leaves(server, browser, viewport):
    _, link = server.open(ALONE)
    person = Person(await browser.device(viewport), keyboard=True)
    page = person.page
    await page.goto(link)
    await look(page, "enter")
    await person.press("Start")
    await page.wait_for_url("**/p/*/")
    await person.reach_donation(page.url)

    await person.press("Rules")
    await expect(page.get_by_role("dialog")).to_contain_text("What a donor knows")
    await look(page, "rules")
    await page.keyboard.press("Escape")
    await person.press("Leave the study")
    await look(page, "leave")
    await person.press("Stay")
    await expect(person.ask("donation")).to_be_visible()
    await person.press("Leave the study")
    await person.press("Yes, leave")
    await person.press("See my earnings")
    await expect(page.get_by_role("heading", name="You have left the study")).to_be_visible()
    await expect(page.locator(".total dd")).to_have_text("£3.00")
