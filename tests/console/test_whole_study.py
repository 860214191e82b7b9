"""From an empty home to a report, in Chromium, with no file and no command.

The provider and Prolific are stand-ins. The server has no keys of its own.
"""

import asyncio
import csv
import re
import zipfile
from collections import Counter
from decimal import Decimal
from io import StringIO

import pytest
from playwright.async_api import expect

from tests.browser.person import Person, number_in
from tests.console.researcher import PASSWORD, USERNAME
from tests.support.crowd import cents, play
from tests.support.editor import Editor
from tests.support.people import until
from tests.support.providers import KEY, StandIn
from tests.support.server import Torbel
from torbel.rehearsal.stand_in.prolific import Prolific

NAME = "Pots and stories"
JOB_MS = 180_000


@pytest.fixture
def prolific():
    with Prolific(currency="USD") as running:
        yield running


@pytest.fixture
def site(tmp_path, prolific):
    with StandIn() as provider:
        addresses = {"PROLIFIC_API_URL": prolific.url, "OPENAI_BASE_URL": provider.url("openai")}
        with Torbel(tmp_path, **addresses) as running:
            yield running
    assert "Traceback" not in running.log


async def press(page, name, role="button"):
    await page.get_by_role(role, name=name, exact=True).click()


async def follow(page, name):
    await page.locator("main").get_by_role("link", name=name, exact=True).click()


async def first_visit(browser, site, keys):
    page = await browser.device()
    await page.goto(f"{site.url}/console/")
    await page.get_by_label("Username").fill(USERNAME)
    for field in await page.locator("[type=password]").all():
        await field.fill(PASSWORD)
    await press(page, "Make the account")
    await page.locator("[href='/console/account/']").first.click()
    for service, key in keys.items():
        await page.get_by_role("textbox", name=f"{service} key").fill(key)
        await press(page, f"Save the {service} key")
        await expect(page.get_by_label(f"Remove the {service} key")).to_be_visible()
    return page


async def design(page, recruiter):
    """Two by two: what the pot returns, and a cover story. A person plays with a model."""
    await press(page, "Gallery", "link")
    await page.locator("[name=start][value$=public_goods]").dblclick()
    await (editor := Editor(page)).saved()
    await editor.go("Basics")
    await editor.set("name", NAME)
    await editor.go("Parts")
    await editor.set("parts[1].rounds", 1)
    await editor.set("parts[1].group_size", 2)
    await editor.set("parts[1].return_per_token", "0.6")
    await editor.set("parts[1].punishment", False)
    await editor.add("part", "survey")
    await editor.go("Players")
    await editor.add("model")
    await editor.set("agents.model.model", "openai-chat:gpt-4o-mini")
    await editor.set("treatments[1].players.human", 1)
    await editor.set("treatments[1].players.model", 1)
    await editor.go("Treatments")
    await editor.set("societies", 1)
    await editor.add("factor")
    await editor.rename("factors.factor", "pot")
    await editor.vary("pot", "parts", "public_goods", "return_per_token")
    await editor.set("factors.pot.second.parts.public_goods.return_per_token", "0.8")
    await editor.add("factor")
    await editor.rename("factors.factor", "story")
    await editor.vary("story", "cover_story")
    await editor.set("factors.story.second.cover_story", "You are at work.")
    await editor.go("Consent")
    await editor.set("participants.consent", "# Taking part\n\nYou may leave at any time.")
    await editor.go("Recruiting")
    await editor.set("participants.recruiter", recruiter)
    assert await editor.problems() == []


async def find_again_and_open(page):
    """Returns the frozen study's hash."""
    await follow(page, "Studies")
    await page.get_by_role("searchbox").fill("stories")
    await page.keyboard.press("Enter")
    await follow(page, NAME)
    await press(page, "Run", "link")
    await press(page, "Rehearse")
    await expect(page.locator("#step-rehearse")).to_have_class(re.compile("working|done"))
    await press(page, "Freeze")
    await expect(page.locator("#rehearsed")).to_contain_text("Nobody", timeout=JOB_MS)
    await expect(page.locator("#hash")).to_be_visible(timeout=JOB_MS)
    sha256 = await page.locator("#hash").inner_text()
    await follow(page, "Open a session…")
    await press(page, "Open the session")
    await expect(page.locator("#step-open")).to_contain_text(f"registered as {sha256[:12]}")
    return sha256


async def take_part(browser, link):
    """Returns the person, at their last page."""
    person = Person(await browser.device())
    await person.enter(link)
    await expect(person.ask("contribution")).to_be_visible()
    await person.type("7")
    await person.confirm()
    await person.page.get_by_role("radio", name="Somewhat").check()
    await person.confirm()
    await person.press("See my earnings")
    return person


async def read_results(page, sha256):
    await follow(page, "Read the report")
    await expect(page.locator("body")).to_contain_text(sha256)
    await page.go_back()
    async with page.expect_download() as download:
        await follow(page, "Download the data")
    with zipfile.ZipFile(await (await download.value).path()) as data:
        decisions, surveys = (
            list(csv.DictReader(StringIO(data.read(f"{name}.csv").decode("utf-8-sig"))))
            for name in ("decisions", "surveys")
        )
    given = [row for row in decisions if row["name"] == "contribution"]
    assert Counter(row["source"] for row in given) == {"human": 4, "model": 4}
    assert len({row["treatment"] for row in given}) == 4
    assert sum(row["source"] == "human" for row in surveys) == 4


def earned(site):
    [(session,)] = site.sql("SELECT id FROM live_session")
    return [Decimal(row["total"]) for row in site.export(session)["payments"]]


# The browser comes last, so that its pages are closed before their server stops.
async def test_a_study_on_prolific(site, prolific, browser):
    page = await first_visit(browser, site, {"OpenAI": KEY, "Prolific": prolific.TOKEN})
    await design(page, "prolific")
    sha256, run_tab = await find_again_and_open(page), page.url
    await follow(page, "Recruit on Prolific…")
    await page.get_by_role("button", name="Publish on Prolific").dblclick()
    await expect(page.locator(".button.primary")).to_have_text("Watch the session")

    [listed] = prolific.studies
    first, *others = submissions = [prolific.start(listed) for _ in range(4)]
    person, *exits = await asyncio.gather(
        take_part(browser, first.link), *(play(each.link) for each in others)
    )
    shown = number_in(await person.page.locator(".receipt .total").inner_text())
    for submission in submissions:
        submission.complete(exits[0]["code"])

    await follow(page, "Pay participants")
    await press(page, "Check with Prolific now")
    # A preview that is overtaken by news from Prolific is rightly refused.
    submitted = "SELECT 1 FROM recruiters_submission WHERE status = 'AWAITING REVIEW'"
    await until(lambda: len(site.sql(submitted)) == 4)
    await follow(page, "Preview payment…")
    await page.get_by_role("button", name=re.compile(r"^Pay \$")).dblclick()
    await page.wait_for_url("**/payments/")
    await page.goto(run_tab)
    await expect(page.locator("#step-pay")).to_have_class("done")
    await read_results(page, sha256)
    reward = prolific.studies[listed]["reward"]
    received = [reward + sum(each.bonuses) for each in submissions]
    assert sorted(received) == sorted(map(cents, earned(site))) and received[0] == cents(shown)
    assert {each.status for each in submissions} == {"APPROVED"}


async def test_a_study_in_the_lab(site, browser):
    page = await first_visit(browser, site, {"OpenAI": KEY})
    await design(page, "lab")
    sha256, run_tab = await find_again_and_open(page), page.url
    await follow(page, "Choose a lab room")
    await page.get_by_label("Name", exact=True).fill("Basement")
    await page.get_by_label("Number of seats").fill("4")
    await press(page, "Make the room")
    await page.get_by_label("Next session").select_option(index=0)
    listed = await (await page.request.get(f"{page.url}links.csv")).text()
    first, *others = (row["url"] for row in csv.DictReader(listed.splitlines()))
    await press(page, "Put it in this room")

    playing = asyncio.gather(take_part(browser, first), *map(play, others))
    await expect(page.locator("#next")).to_contain_text("fill 4 of 4 societies")
    await follow(page, "Start together…")
    await press(page, "Start")
    person, *_ = await playing
    shown = number_in(await person.page.locator(".receipt .total").inner_text())

    await page.goto(run_tab)
    await follow(page, "Pay participants")
    await page.get_by_text("Mark everyone as paid…").click()
    await press(page, "Mark all as paid")
    await page.goto(run_tab)
    await expect(page.locator("#step-pay")).to_have_class("done")
    await read_results(page, sha256)
    assert shown in earned(site)
