"""The charts, and the pages that a researcher goes through to open and steer a session."""

import asyncio
from collections import defaultdict
from statistics import mean

from playwright.async_api import expect

from tests.console.researcher import look_twice, study, visit
from tests.support.people import finish, reach, until
from torbel.client import join

AGENTS = '[agents.saint]\nbot = "cooperator"\n[agents.dice]\nbot = "random"'
SECOND_ARM = '[[treatments]]\nname = "among-dice"\nplayers = { human = 1, dice = 3 }'
TOML = study("two-arms", agents=AGENTS, top="societies = 2", game="public_goods", more=SECOND_ARM)
TOML += "rounds = 6"


def upload(toml):
    files = {"two-arms.toml": toml, "consent.md": "You may leave."}
    return [{"name": n, "mimeType": "text/plain", "buffer": t.encode()} for n, t in files.items()]


async def test_a_session_is_opened_watched_and_steered_in_the_browser(server, browser):
    (server.home / "studies").mkdir(exist_ok=True)
    (server.home / "studies" / "two-arms.toml").write_text(TOML)
    page = await visit(browser, server, "/console/open/")
    form = page.locator("#from-upload")
    await form.get_by_label("Test session").check()
    await form.get_by_label("Files").set_input_files(
        upload(TOML.replace("dice = 3", "dise = 3") + "\nrouds = 2")
    )
    await form.get_by_role("button", name="Upload").click()
    await expect(page.get_by_role("alert")).to_contain_text("treatments[2].players.dise")
    await expect(page.get_by_role("alert")).to_contain_text("parts[1].rouds")
    await look_twice(page, "open")
    await form.get_by_label("Files").set_input_files(upload(TOML))
    await form.get_by_role("button", name="Upload").click()
    await expect(page.locator("#state")).to_contain_text("Test")
    session, link = page.url.split("/")[-2], await page.locator("#join code").inner_text()

    for id in "ab":
        async with join(f"{link}?id={id}") as me:
            await finish(me)
    chart = page.locator("figure", has_text="Mean contribution, people")
    await chart.get_by_text("As a table").click()
    async with join(f"{link}?id=c") as c, join(f"{link}?id=d") as d:
        await c.answer(await reach(c, "contribution"), 7)
        await reach(d, "contribution")
        third, fourth = (page.locator("#participants tbody tr").nth(n) for n in (2, 3))
        await expect(fourth).to_contain_text("To answer")
        await expect(fourth).to_contain_text("Connected")
        await expect(chart.get_by_role("table")).to_be_visible()

        await fourth.get_by_role("link", name="Remove").click()
        await look_twice(page, "remove")
        await page.get_by_role("button", name="Remove").click()
        await finish(d)
        await expect(page.locator("#balance")).to_contain_text("1 (50%)")

        await third.get_by_role("link", name="Message").click()
        await page.get_by_label("Message").fill("x" * 1001)
        await page.get_by_role("button", name="Send").click()
        await expect(page.get_by_role("alert")).to_contain_text("at most 1000 characters")
        await page.get_by_label("Message").fill("<i>Take your time</i>")
        await look_twice(page, "message")
        await page.get_by_role("button", name="Send").click()
        await until(lambda: c.view["messages"])
        await expect(page.locator("#interventions")).to_contain_text("<i>Take your time</i>")
        await look_twice(page, "steered")

        await third.get_by_role("link", name="seat").click()
        ask = await reach(c, "contribution")
        await expect(page.locator("#asks")).to_contain_text(ask.field.prompt)
        await c.answer(ask, 3)
        await expect(page.locator("#asks")).to_contain_text("Round 3 of 6", ignore_case=True)
        await look_twice(page, "seat")
        await page.go_back()
        await finish(c)

    # The removed person's defaults are in the export, and must not be in the means.
    chosen = defaultdict(list)
    for row in (await asyncio.to_thread(server.export, session))["decisions"]:
        if row["source"] == "human":
            chosen[int(row["round"]), row["treatment"]].append(int(row["chosen"]))
    means = [f"{mean(chosen[n, arm]):g}" for n in range(1, 7) for arm in ("mixed", "among-dice")]
    await expect(chart.locator("td")).to_have_text(means)
    await expect(page.locator("#arrivals td").last).to_have_text("4")


async def test_an_account_a_share_and_a_token_are_made_in_the_browser(server, browser):
    session, _ = server.open(study("to-share"))
    page = await visit(browser, server, "/console/researchers/")
    await page.get_by_label("Username").fill("colleague")
    await page.get_by_role("button", name="Make the link").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("colleague")

    await page.goto(f"{server.url}/console/sessions/{session}/")
    await page.get_by_role("link", name="Sharing").click()
    await page.get_by_label("Username").fill("colleague")
    await page.get_by_role("button", name="Share").click()
    await expect(page.get_by_role("button", name="Take back from colleague")).to_be_visible()
    await look_twice(page, "sharing")

    await page.get_by_role("link", name="Account").click()
    await page.get_by_label("What it is for").fill("Nightly check")
    await page.get_by_role("button", name="Make a token").click()
    await expect(page.locator("#secret")).to_contain_text("torbel_")
