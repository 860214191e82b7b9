"""What a real study asks of the page, against the real server."""

import asyncio
import json

import pytest
from playwright.async_api import expect

from tests.browser.partner import partner
from tests.browser.person import Person
from tests.browser.researcher import intervene, token_of
from tests.browser.test_mishaps import seconds_shown
from tests.browser.tour import Tour
from tests.support.browser import PHONE, look
from tests.support.people import study, until

GOODS = 'game = "public_goods"\nrounds = 5\nseconds = 300'
_LOOK_AWAY = "dispatchEvent(new Event('blur'))"
_NOTE_LONGEST_SLEEP = """() => {
    let last = Date.now();
    window.longestSleep = 0;
    setInterval(() => {
        longestSleep = Math.max(longestSleep, Date.now() - last);
        last = Date.now();
    }, 20);
}"""


async def seated(browser, link):
    me = Person(await browser.device(PHONE))
    await me.enter(f"{link}?id=me")
    return me


async def test_a_phone_shows_the_disclosure_and_the_input_together(server, browser):
    page = await browser.device(PHONE)

    async def stop(name):
        if name in ("strategy", "donation-chain", "contribution-after-chat", "guess"):
            wording = page.get_by_text("the number that are computer programs is 10")
            await expect(wording).to_be_in_viewport(ratio=1)
        if name == "contribution-after-chat":
            await expect(page.get_by_role("textbox")).to_be_in_viewport(ratio=1)
        if name == "quiz-explained":
            await expect(page.locator(".ask")).to_contain_text("That is not right.")
            await page.get_by_role("button", name="Rules").click()
            await expect(page.get_by_role("dialog")).to_contain_text("What a donor knows")
            await page.keyboard.press("Escape")
        if name == "survey":
            scale = page.get_by_role("group", name="How much did you trust").last
            await expect(scale.locator("label")).to_have_text([str(n) for n in range(11)])
        if name == "guess":
            await expect(page.get_by_role("radio")).to_have_count(6)
            assert (await page.locator(".checklist").bounding_box())["height"] < 500

    tour = Tour(page, stop)
    tables = server.export(await tour.take(server))
    assert {"contribution-after-chat", "quiz-explained", "survey", "guess"} <= set(tour.seen)
    answers = {(row["question"], row["answer"]) for row in tables["surveys"]}
    assert answers >= {("trust", "0"), ("age", "30"), ("ai", "Never"), ("comments", "30")}


async def test_the_last_round_and_the_input_fit_on_a_phone(server, browser):
    part = f"{GOODS}\npunishment = true"
    toml = study("human = 1, cooperator = 3", part, people="pace_seconds = 0.01")
    _, link = server.open(toml.replace('name = "only"', 'name = "only"\ndisclosure = "count"'))
    me = await seated(browser, link)
    await Tour(me.page).answer_until(".recent .figures")
    await expect(me.ask("contribution")).to_be_visible()
    for part in (me.page.locator(".disclosure"), me.page.locator(".recent tr.own"), me.box):
        await expect(part).to_be_in_viewport(ratio=1)
    await look(me.page, "contribution-with-news")


async def test_a_pause_a_message_and_a_move(server, browser):
    session, link = server.open(study("human = 1, cooperator = 3", GOODS))
    me = await seated(browser, link)
    page, text = me.page, "<b>One</b> minute, please."
    await me.type("17")
    await intervene(server, session, pause={}, message={"text": text})
    await expect(me.box).to_be_disabled()
    await expect(page.get_by_role("alert").get_by_text(text)).to_be_in_viewport()

    await intervene(server, session, resume={})
    await expect(me.box).to_be_focused()
    await expect(me.box).to_have_value("17")
    await me.press("Got it")
    await page.reload()
    await expect(me.box).to_have_value("17")
    await expect(page.get_by_text(text)).to_have_count(0)

    await me.press("Rules")
    await intervene(server, session, move={"person": token_of(page)})
    await expect(page.get_by_text("This link does not work")).to_be_visible()
    assert "Player" not in await page.content()
    assert await page.evaluate("sessionStorage.length") == 0


async def test_lines_entered_within_the_lock_are_sent_in_order(server, browser):
    _, link = server.open(study("human = 1, cooperator = 3", f"{GOODS}\nchat = true"))
    me = await seated(browser, link)
    await me.type("One\nTwo\nThree\nand st")
    await expect(me.page.locator(".talk .own .words")).to_have_text(["One", "Two", "Three"])
    await me.page.keyboard.type("ill typing")
    await expect(me.box).to_have_value("and still typing")
    await expect(me.page.locator(".error")).to_be_empty()


async def test_a_phone_wakes_after_missing_a_deadline(server, browser):
    browser.allow_error("WebSocket connection to")
    part = GOODS.replace("300", "12")
    session, link = server.open(
        study("human = 2, cooperator = 2", part, people="dropout_after = 1")
    )
    async with partner(link, stops_at="contribution", in_round=2) as go_on:
        # The partner has time to hold the round open while the phone sleeps.
        query = "SELECT token FROM participants_participant WHERE session_id = ?"
        [(token,)] = await until(lambda: server.sql(query, session))
        await intervene(server, session, extra_time={"person": token, "amount": 10})
        me = await seated(browser, link)
        page, phone = me.page, await me.page.context.new_cdp_session(me.page)
        await me.type("3")
        await me.confirm()
        await me.type("5")
        await page.evaluate(_NOTE_LONGEST_SLEEP)

        await page.context.set_offline(True)
        # Under Playwright a page ignores the lifecycle's freeze. The debugger does stop it.
        await phone.send("Debugger.enable")
        await phone.send("Debugger.pause")
        await asyncio.sleep(13)
        await phone.send("Debugger.disable")
        # Frames that queued during the sleep carry old times. A new socket brings the true ones.
        views = []
        page.on("websocket", lambda new: new.on("framereceived", lambda text: views.append(text)))
        await page.context.set_offline(False)
        await until(lambda: views)

        await expect(page.get_by_text("Time ran out")).to_be_visible()
        assert await page.evaluate("longestSleep") > 12_000, "The page was not frozen."
        assert 76 < await seconds_shown(page) <= 107  # What is left of the partner's 120 seconds.
        await me.press("I\u2019m back")
        await expect(page.get_by_role("button", name="m back")).to_be_hidden()
        go_on.set()
        await expect(page.locator(".progress")).to_contain_text("Round 3 of 5")
        await expect(me.box).to_have_value("")
        assert 0 < await seconds_shown(page) <= 12
        await me.type("7")
        await me.confirm()
        await expect(page.locator(".recent tr.own td")).to_have_text("7")


@pytest.mark.parametrize("consented", [True, False])
async def test_pastes_and_leaving_are_flagged_once_and_only_with_consent(
    server, browser, consented
):
    people = f"signals = {json.dumps(consented)}"
    _, link = server.open(study("human = 1, cooperator = 3", GOODS, people=people))
    me, sent = Person(page := await browser.device(PHONE)), []
    page.on("websocket", lambda socket: socket.on("framesent", lambda text: sent.append(text)))
    await page.goto(f"{link}?id=me")
    for label in ("I agree", "Continue"):
        await page.get_by_role("button", name=label).wait_for()
        await page.evaluate(_LOOK_AWAY)
        await me.confirm(label)
    for _ in range(2):
        await me.type("12")
        for key in "acv":
            await page.keyboard.press(f"ControlOrMeta+{key}")
        await page.evaluate(_LOOK_AWAY)
        await page.reload()
    id = await me.ask("contribution").get_attribute("data-ask")
    await me.confirm()
    flags = [frame for frame in map(json.loads, sent) if frame["type"] == "signal"]
    both = [{"type": "signal", "ask": id, "signal": signal} for signal in ("paste", "blur")]
    assert flags == (both if consented else [])
