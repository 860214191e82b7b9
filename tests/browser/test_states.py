"""What the page does when the link, the clock or the person drops out."""

import re

from playwright.async_api import expect

from tests.browser.script import PLACE, ask, told
from tests.support.browser import look

NUMBER = {"kind": "integer", "prompt": "How many?", "low": 0, "high": 20}


def note(text):
    return {"kind": "note", "text": text}


async def test_an_answer_with_no_receipt_is_sent_again(script):
    await script.start(asks=[ask("a", NUMBER)], history=told(0, note("First.")))
    await script.page.get_by_role("textbox").fill("7")
    await script.page.keyboard.press("Enter")
    first = await script.heard()

    await script.socket.close()
    await script.connected(asks=[ask("a", NUMBER)], history=told(1, note("Second.")))
    assert re.search(r"/p/token/socket\?since=1&browser=\w+&again=1$", script.socket.url)
    assert await script.heard() == first
    await expect(script.page.locator(".history .note")).to_have_text(["First.", "Second."])


async def test_a_silent_link_is_replaced(script):
    await script.page.clock.install()
    await script.start()
    await expect(script.page.get_by_text("Waiting for the other players")).to_be_visible()
    script.socket.on_message(lambda _: None)
    await script.page.clock.run_for(13_000)
    await script.connected(asks=[ask("a", NUMBER)])
    await expect(script.page.get_by_role("textbox")).to_be_visible()


async def test_an_unknown_link_says_so(script):
    await script.start()
    await script.socket.close(code=4404)
    await expect(script.page.get_by_role("heading")).to_have_text(["This link does not work"])


async def test_a_pause_stops_the_countdown_and_the_lock(script):
    page = script.page
    await page.clock.install()
    await script.start(asks=[ask("a", NUMBER, seconds_left=42, locked_for=20)], paused=True)
    await expect(page.get_by_role("textbox")).to_be_disabled()
    await script.pass_time(10)
    await expect(page.get_by_role("timer")).to_have_text("0:42, paused")
    await expect(page.get_by_text("You can answer in 20 s.")).to_be_visible()
    await look(page, "paused")

    script.send("view", paused=False, asks=[ask("a", NUMBER, seconds_left=22)])
    await expect(page.get_by_text("The study is paused")).to_be_hidden()
    await page.get_by_role("textbox").fill("2")
    await page.keyboard.press("Enter")
    assert (await script.heard())["value"] == "2"


async def test_a_timeout_is_named_and_someone_away_can_come_back(script):
    page = script.page
    await script.start(asks=[ask("a", NUMBER, seconds_left=0.1)])
    await expect(page.get_by_role("timer")).to_have_text("Time is up")
    script.send("view", asks=[], away=True)
    await expect(page.get_by_text("Time ran out")).to_be_visible()
    await look(page, "away")
    await page.get_by_role("button", name="I’m back").click()
    assert await script.heard() == {"type": "back"}


async def test_news_is_what_came_after_the_last_answer(script):
    await script.start(asks=[ask("a", NUMBER)], history=told(0, note("Old.")))
    script.send("view", asks=[], history=told(1, note("You gave 3.")))
    script.send("view", asks=[ask("b", NUMBER)], history=told(2, note("You got 8.")))
    await expect(script.page.locator(".recent .note")).to_have_text(["You gave 3.", "You got 8."])
    await expect(script.page.get_by_text("Time ran out")).to_be_hidden()


async def test_a_hidden_tab_shows_a_new_ask_in_its_title(script):
    await script.start()
    await script.page.evaluate("Object.defineProperty(document, 'hidden', {value: true}) && 0")
    script.send("view", asks=[ask("a", NUMBER)])
    await expect(script.page).to_have_title("● Your turn – A study")


async def test_a_long_wait_shows_its_progress_and_alerts_when_it_ends(script):
    page = script.page
    await page.clock.install()
    await script.start(waiting={"seconds": 600, "seconds_left": 600})
    await expect(page.get_by_role("button", name="Leave the study")).to_be_visible()
    await page.get_by_role("heading", name="Waiting").click()  # Sound needs a gesture first.
    await page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        OscillatorNode.prototype.start = OscillatorNode.prototype.stop = () => (window.rang = true);
    }""")
    await script.pass_time(10)
    await expect(page.get_by_role("timer")).to_have_text(re.compile(r"At most 9:[2-5]\d more"))
    script.send("view", asks=[ask("a", NUMBER)], waiting=None)
    await expect(page).to_have_title("● The wait is over – A study")
    assert await page.evaluate("window.rang")


async def test_a_lobby_may_have_no_count_or_no_countdown(script):
    lobby = {"present": None, "needed": None, "held": False, "seconds": 600, "seconds_left": 600}
    await script.start(stage="lobby", you="", lobby=lobby)
    card = script.page.locator(".lobby")
    await expect(card.get_by_role("timer")).to_contain_text("At most")
    await expect(card).not_to_contain_text("are here")
    script.send("view", lobby=lobby | {"held": True})
    await expect(card.get_by_role("heading")).to_have_text("Waiting for the researcher to start")
    await expect(card.get_by_role("timer")).to_be_hidden()


async def test_an_answer_that_crosses_a_pause_is_kept(script):
    await script.start(asks=[ask("a", NUMBER)])
    box = script.page.get_by_role("textbox")
    await box.fill("7")
    await box.press("Enter")
    first = await script.heard()
    script.send("rejected", ask="a", code="paused", message="Please answer once it goes on.")
    script.send("view", paused=True)
    await expect(box).to_be_disabled()
    script.send("view", paused=False)
    await expect(box).to_be_enabled()
    await expect(box).not_to_have_attribute("aria-invalid", "true")
    await box.press("Enter")
    assert await script.heard() == first


async def test_earlier_rounds_are_folded_away(script):
    entries = [{"place": PLACE | {"round": n}, "message": note(f"{n}")} for n in range(1, 6)]
    await script.start(history={"from": 0, "entries": entries})
    shown = script.page.locator(".history .note").filter(visible=True)
    await expect(shown).to_have_text(["5", "4", "3"])
    await script.page.get_by_role("button", name="Show earlier rounds (2)").click()
    await expect(shown).to_have_text(["5", "4", "3", "2", "1"])
