"""One person is one participant, and one participant is one person."""

import httpx2
import pytest
from playwright.async_api import expect

from tests.browser.person import Person
from tests.support.browser import PHONE, look
from tests.support.crowd import crowd_study, pay, play
from torbel.recruiters.placeholders import is_placeholder

UNFILLED = ["{id}", "undefined", "null", "[%RID%]", "${e://Field/id}", "##id##", "<ID>", "YOUR_ID"]


def test_an_unfilled_id_gets_the_page_for_an_incomplete_link(server):
    _, link = server.open(crowd_study("link"))
    for id in UNFILLED:
        assert httpx2.get(link, params={"id": id}, timeout=60).status_code == 400, id


@pytest.mark.parametrize(
    "id", ["ab12", "-NxQ7pLk2", "+447700900123", "a.b@c.de", "R_1x", "0", "李明"]
)
def test_a_real_id_is_no_placeholder(id):
    assert not is_placeholder(id, ["id"])


async def test_ids_that_differ_only_in_case_are_flagged(server):
    session, link = server.open(crowd_study("link", societies=3))
    for id in ("ab12", "AB12", "cd34"):
        await play(f"{link}?id={id}")
    flags = {id: row["flag"] for id, row in pay(server, session)["people"].items()}
    assert "only in case" in flags["ab12"] and "only in case" in flags["AB12"] and not flags["cd34"]


async def test_one_browser_never_holds_two_seats_in_a_society(server, browser):
    session, link = server.open(crowd_study("link", people=2))
    first = Person(await browser.device())
    second = Person(await first.page.context.new_page())
    await first.enter(f"{link}?id=one")
    await second.enter(f"{link}?id=two")
    await expect(second.page.get_by_text("1 of 2 people are here")).to_be_visible()
    other = Person(await browser.device())
    await other.enter(f"{link}?id=three")
    for person in (first, other):
        await expect(person.ask("contribution")).to_be_visible()
    people = pay(server, session)["people"]
    assert "same browser" in people["two"]["flag"] and not people["three"]["flag"]


async def test_another_browser_takes_over_only_with_leave(server, browser):
    session, link = server.open(crowd_study("link"))
    owner, other = Person(await browser.device(PHONE)), Person(await browser.device(PHONE))
    await owner.enter(f"{link}?id=7")
    await other.page.goto(f"{link}?id=7")
    await expect(other.page.get_by_text("open in another browser")).to_be_visible()
    await expect(owner.page.get_by_text("Is that you?")).to_be_visible()
    await look(owner.page, "takeover-asked")
    await look(other.page, "takeover-waiting")
    await owner.press("No, stay here")
    await expect(other.page.get_by_text("The study goes on there")).to_be_visible()

    third = Person(await browser.device(PHONE))
    await third.page.goto(f"{link}?id=7")
    await owner.press("Yes, go on there")
    await expect(third.ask("contribution")).to_be_visible()
    await expect(owner.page.get_by_text("goes on in another browser")).to_be_visible()
    [change] = server.export(session)["interventions"]
    assert (change["action"], change["author"]) == ("move", "participant")
