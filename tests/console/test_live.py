"""The console in Chromium, while people play."""

import asyncio

from playwright.async_api import expect

from tests.console.researcher import look_twice, play_until, stand_in_agent, study, visit
from tests.support import people
from tests.support.clock import LIMIT, miss
from tests.support.providers import Say, StandIn
from torbel.client import join

BROKEN_GAME = """
from torbel.engine import GameSettings, Integer, game


@game(settings=GameSettings, instructions="consent.md")
async def broken(table, settings):
    picks = await table.ask_all("pick", Integer("Pick.", 0, 1000, default=0))
    if 777 in picks.values():
        raise ValueError("<b>an unlucky number</b>")
"""


async def test_the_page_follows_play_and_steers_it(server, browser):
    session, link = server.open(study("people-among-bots", top="societies = 3"))
    page = await visit(browser, server, f"/console/sessions/{session}/")
    await page.evaluate("window.neverReloaded = true")
    await expect(page.locator("#join")).to_contain_text(link)
    first, second = page.locator("#society-1"), page.locator("#society-2")
    await expect(first).to_contain_text("1 person from the lobby")
    await first.get_by_role("link").focus()

    async with join(f"{link}?id=ann") as ann, join(f"{link}?id=bo") as bo:
        await expect(page.locator("#people")).to_contain_text("At consent2")
        await play_until(ann)
        await expect(first).to_contain_text("Completed")
        ask = await play_until(bo, "donation")
        await expect(second).to_contain_text(f"round {ask.round} of 2")
        await expect(second).to_contain_text("Participant")
        await expect(page.locator("#owed")).to_contain_text(ann.view["exit"]["total"])
        await expect(first.get_by_role("link")).to_be_focused()
        assert await page.evaluate("window.neverReloaded")
        await look_twice(page, "session")

        await page.get_by_role("button", name="Pause").click()
        await expect(second).to_contain_text("Paused")
        await look_twice(page, "paused")
        await page.get_by_role("button", name="Resume").click()
        await expect(second).to_contain_text("Playing")
        await bo.answer(ask, ask.sample())
        await play_until(bo, "donation")

        await second.get_by_role("link").click()
        await expect(page.locator("#seats")).to_contain_text("To answer: donation")
        await look_twice(page, "society")
        await page.go_back()

        await page.get_by_role("link", name="End session").click()
        await look_twice(page, "end")
        await page.get_by_role("button", name="End the session").click()
        await expect(second).to_contain_text("Ended early")
        await play_until(bo)

    assert bo.outcome == "completed" and bo.view["exit"]["lines"][0] == ["For taking part", "£3.00"]
    total = sum(float(me.view["exit"]["total"].lstrip("£")) for me in (ann, bo))
    await expect(page.locator("#owed")).to_contain_text(f"£{total:.2f} to 2 people")
    await look_twice(page, "ended")


async def test_an_alarm_is_loud_and_a_higher_cap_lets_play_go_on(server, browser):
    with StandIn() as provider:
        players, agents = "human = 1, stand-in = 2, saint = 1", stand_in_agent(provider)
        # Each call costs its worst case of 11 cents.
        prices = "input_price = 0\noutput_price = 1100\nmax_tokens = 100"
        agents = agents.replace("input_price = 100\noutput_price = 100", prices)
        session, link = server.open(study("capped", players, agents, top='max_cost = "0.30"'))
        provider.script.append(Say("<i>Not JSON</i>"))
        page = await visit(browser, server, f"/console/sessions/{session}/")
        async with join(f"{link}?id=cy") as cy:
            playing = asyncio.create_task(play_until(cy))
            await expect(page.locator("#alarm")).to_contain_text("the cap is $0.3")
            await expect(page.locator("#society-1")).to_contain_text("stand-in (model)")
            await expect(page.locator("#answers")).to_contain_text("Model failure")
            await expect(page.locator(".failures")).to_contain_text("parse 1 call to stand-in")

            cap = page.get_by_label("New spending cap")
            for typed, error in (("lots", "Enter an amount"), ("", "above $0.30")):
                await cap.fill(typed)
                await cap.press("Enter")
                await expect(page.locator("#resume")).to_contain_text(error)
                await expect(cap).to_have_value(typed)
            await look_twice(page, "alarm")

            await cap.fill("2")
            async with join(f"{link}?id=late"):
                await expect(page.locator("#people")).to_contain_text("2 arrived")
            await page.keyboard.type("5\n")
            await expect(page.locator("#spending")).to_contain_text("of $25.00")
            await playing

        assert cy.outcome == "completed"
        await expect(page.locator("#alarm")).to_have_count(0)
        spent = f"${0.11 * len(provider.requests):.2f}"
        await expect(page.locator("#spending")).to_contain_text(spent)
        await page.get_by_role("link", name="Society 1", exact=True).click()
        failure = page.get_by_role("row").filter(has_text="Model failure: parse")
        await expect(failure).to_contain_text("No choice")
        await look_twice(page, "society-with-models")


async def test_a_fault_is_loud_and_text_stays_text(server, browser):
    name = "<script>document.title = 'ran'</script>"
    (server.folder / "broken.py").write_text(BROKEN_GAME)
    session, link = server.open(study(name, "human = 2", "", game="broken.py:broken"))
    page = await visit(browser, server, f"/console/sessions/{session}/")
    async with join(f"{link}?id=di") as di, join(f"{link}?id=ed") as ed:
        asks = await asyncio.gather(play_until(di, "pick"), play_until(ed, "pick"))
        await asyncio.gather(di.answer(asks[0], 777), ed.answer(asks[1], 1))
    await expect(page.get_by_role("alert")).to_contain_text("<b>an unlucky number</b>")
    await expect(page.get_by_role("heading", level=1)).to_have_text(name)
    await look_twice(page, "fault")

    await page.get_by_role("alert").get_by_role("link").click()
    await expect(page).to_have_title(f"Society 1 of {name} · Torbel")
    await expect(page.get_by_role("alert")).to_contain_text("<b>an unlucky number</b>")
    await page.get_by_label("Breadcrumb").get_by_role("link", name="Sessions").click()
    await expect(page.get_by_role("row").filter(has_text=name)).to_contain_text("1 fault")
    await look_twice(page, "sessions")

    await page.get_by_role("button", name="Sign out").click()
    await expect(page.get_by_role("heading")).to_have_text(["Sign in to Torbel"])
    await look_twice(page, "sign-in")


async def test_the_page_says_when_it_is_out_of_date(torbel, browser):
    browser.allow_error("Failed to load resource")
    link = torbel.start("demo")["console_url"]
    page = await browser.device()
    await page.goto(link)
    connection = page.locator("#connection")
    torbel.kill()
    await expect(connection).to_contain_text("Connection lost")
    await look_twice(page, "lost")
    torbel.start()
    await expect(connection).to_be_empty()
    await page.context.clear_cookies()
    await expect(connection).to_contain_text("You are signed out")
    await page.goto(link)
    await expect(page.get_by_role("heading")).to_have_text("This link no longer works")
    await look_twice(page, "spent-link")


async def test_keeping_quiet_in_a_chat_is_counted_apart_from_time_outs(server, browser):
    part = 'game = "public_goods"\nrounds = 2\ngroup_size = 2\nchat = true\nchat_messages = 1\n'
    toml = people.study("human = 1, defector = 1", f"{part}seconds = {LIMIT}")
    session, link = server.open(toml)
    async with join(f"{link}?id=ann") as ann:
        for name in ("chat", "contribution"):
            await people.reach(ann, name)
            await miss(server, session, "ann")
        page = await visit(browser, server, f"/console/sessions/{session}/")
        await expect(page.locator("#answers .silence")).to_have_text("Quiet in a chat 1")
        await expect(page.locator("#answers .timeout")).to_have_text("Timed out 1")
        await look_twice(page, "quiet")
        await ann.withdraw()
