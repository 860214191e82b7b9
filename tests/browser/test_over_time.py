"""Booking a time, and a result that comes later, as a person sees them."""

import asyncio
import re
from datetime import UTC, datetime, timedelta

import httpx2
import icalendar
import pytest
from playwright.async_api import expect

from tests.support.browser import DESKTOP, PHONE, look, violations
from tests.support.people import enter_lobby, study, take_part, until
from torbel.client import JoinError, join

PAIR = 'game = "public_goods"\nrounds = 1\ngroup_size = 2'


async def at_both_sizes(page, name):
    for size in (DESKTOP, PHONE):
        await page.set_viewport_size(size)
        await look(page, name)
    assert await violations(page) == []


def book(url, id, time):
    page = str(httpx2.get(f"{url}?id={id}").next_request.url)
    return page, httpx2.post(f"{page}book", data={"time": time.isoformat()}).next_request.url.query


async def test_people_book_are_let_in_together_and_the_spare_one_is_paid(server, browser):
    soon = datetime.now(UTC).replace(microsecond=0) + timedelta(seconds=16)
    later = soon + timedelta(days=2)
    times = f"times = [{soon.isoformat()}, {later.isoformat()}]"
    more = f"[appointments]\n{times}\nspare = 0.5\nearly_minutes = 0.1\nlate_minutes = 0.15"
    toml = study("human = 2", PAIR, "societies = 2", more=more)
    session, url = server.open(toml.replace("[payment]", '[payment]\npartial.unmatched = "1.50"'))
    page = await browser.device()
    await page.goto(f"{url}?id=browser")
    await expect(page.get_by_text("you are paid £1.50")).to_be_visible()
    await look(page, "booking")
    await page.locator(".slot").last.dblclick()
    await expect(page.get_by_role("timer")).to_contain_text(re.compile(r"2 days, 00:00:\d\d"))
    await page.locator(".slot").click()
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"00:00:\d\d"))
    pages = [book(url, id, soon)[0] for id in "ab"]
    assert book(url, "one too many", soon)[1] == b"taken"
    early, _ = book(url, "later", later)
    [event] = icalendar.Calendar.from_ical(httpx2.get(f"{early}appointment.ics").text).events
    assert event.start == later - timedelta(seconds=6) and event["url"] == early
    with pytest.raises(JoinError):
        async with join(early):
            pass
    await page.get_by_role("button", name="I agree").click()
    await page.get_by_role("button", name="Continue").click()
    async with join(pages[0]) as a, join(pages[1]) as b:
        await asyncio.gather(enter_lobby(a), enter_lobby(b))
        await until(lambda: "play" in (a.view["stage"], b.view["stage"]))
        assert datetime.now(UTC) >= soon
        seated = "SELECT COUNT(*) FROM participants_participant WHERE society_id IS NOT NULL"
        assert server.sql(f"{seated} AND session_id = ?", session) == [(2,)]
        await until(lambda: "1.50" in str(server.export(session)["payments"]))
    rows = server.export(session)
    [spare] = [row for row in rows["payments"] if row["outcome"] == "unmatched"]
    assert spare["total"] == "1.50"
    assert [row["appointment"] for row in rows["participants"]].count(soon.isoformat()) == 3
    await page.goto(early)
    await at_both_sizes(page, "booked")
    await page.get_by_role("button", name="Cancel my booking").click()
    await expect(page.get_by_role("heading", name="Choose a time")).to_be_visible()
    await at_both_sizes(page, "booking")


async def test_the_same_link_later_shows_the_result(server, browser):
    session, url = server.open(study("human = 2", f'{PAIR}\nmatch = "afterwards"'))
    page = await browser.device()
    await page.goto(f"{url}?id=first")
    await expect(page.get_by_text("are used for the empty seat")).to_be_visible()
    await at_both_sizes(page, "afterwards-consent")
    for button in ("I agree", "Continue"):
        await page.get_by_role("button", name=button).click()
    await page.get_by_role("textbox").fill("5")
    await page.keyboard.press("Enter")
    await page.get_by_role("button", name="See my earnings").click()
    await expect(page.get_by_text("to follow")).to_be_visible()
    await at_both_sizes(page, "afterwards-waiting")
    await take_part(url, "second")
    await until(lambda: server.export(session)["scores"])
    await page.reload()
    await expect(page.get_by_role("heading", name="How your game went")).to_be_visible()
    await at_both_sizes(page, "afterwards-result")
