"""Each kind of field and message, drawn from the engine's own frames."""

from decimal import Decimal

import msgspec
import pytest
from playwright.async_api import expect

from tests.browser.script import ask, told
from tests.support.browser import look
from tests.support.manual import ROOT, samples
from torbel.engine.fields import Amount, Boolean, Choice, Continue, Effect, Form, Integer, Text
from torbel.engine.lens import Lens
from torbel.engine.messages import Chain, Figures, Grid, Note, Rows, Said, Series
from torbel.engine.values import Seat

LENS = Lens(1, {1: "1", 2: "B"}, {}, {})
ME, OTHER = Seat(1), Seat(2)
MARKUP = "<img src=x onerror=alert(1)>"


def shown(field):
    return msgspec.json.decode(msgspec.json.encode(field.shown(LENS)))


def seen(message):
    return LENS.show(message.logged)


async def test_an_amount_starts_empty_and_previews_what_is_entered(script):
    field = Amount("How much?", 0, Decimal("12.5"), preview=[Effect("They hold", 10, 2)])
    await script.start(asks=[ask("a", shown(field))])
    page = script.page
    box, result = page.get_by_role("textbox"), page.locator(".preview dd")
    await expect(box).to_have_value("")
    await expect(page.get_by_role("slider")).to_have_attribute("aria-valuetext", "Nothing chosen")

    await page.get_by_role("slider").press("End")
    await expect(result).to_have_text("35")
    await box.fill("13")
    await expect(result).to_have_text("–")
    await box.fill("2,5")
    await expect(result).to_have_text("15")
    await box.press("Enter")
    assert await script.heard() == {"type": "answer", "ask": "a", "value": "2,5"}


@pytest.mark.parametrize(("share", "value"), [(0, "0"), (0.75, "15"), (1, "20")])
async def test_a_tap_that_moves_no_thumb_counts_where_it_lands(script, share, value):
    await script.start(asks=[ask("a", shown(Integer("?", 0, 20)))])
    slider = script.page.get_by_role("slider")
    box = await slider.bounding_box()
    place = {"clientX": box["x"] + 12 + share * (box["width"] - 24)}
    await slider.dispatch_event("click", place)
    await expect(script.page.get_by_role("textbox")).to_have_value(value)


@pytest.mark.parametrize(
    ("field", "offered"),
    [(Integer("?", 1, 7), "1234567"), (Integer("?", 0, 20), ""), (Amount("?", 0, 8), "")],
)
async def test_a_number_has_a_shortcut_for_every_value_or_for_none(script, field, offered):
    await script.start(asks=[ask("a", shown(field))])
    await expect(script.page.get_by_role("textbox")).to_be_visible()
    await expect(script.page.locator(".picks button")).to_have_text(list(offered))
    for value in offered:
        await script.page.get_by_role("button", name=value).click()
        await expect(script.page.get_by_role("textbox")).to_have_value(value)
    await look(script.page, f"shortcuts-{len(offered)}")


async def test_a_round_is_counted_without_a_total_that_is_not_announced(script):
    await script.start(place={"part": 1, "round": 3}, asks=[ask("a", shown(Integer("?", 0, 10)))])
    await expect(script.page.locator(".progress")).to_have_text("Round 3")
    await look(script.page, "open-ended")


async def test_a_number_with_one_possible_value_is_a_button(script):
    await script.start(asks=[ask("a", shown(Amount("How much?", 0, 0)))])
    await script.page.get_by_role("button", name="Continue with 0").click()
    assert (await script.heard())["value"] == "0"


async def test_a_form_keeps_its_order_and_names_the_part_that_is_wrong(script):
    scale = Choice("Mood", {"-1": "Bad", "0": "Fair", "1": "Good"})
    fields = {"7": Integer("Books", 0, 3), "2": scale, "final": Boolean("Final?")}
    await script.start(asks=[ask("a", shown(Form("Your offer", fields)))])
    page = script.page
    await expect(page.locator(".parts .prompt")).to_have_text(["Books", "Mood", "Final?"])
    await expect(page.locator(".option")).to_have_text(["Bad", "Fair", "Good", "Yes", "No"])

    books = page.get_by_role("textbox", name="Books")
    await books.fill("9")
    await books.press("Enter")
    await expect(page.locator(".error")).to_have_text("Mood – Choose one of the options.")
    await page.get_by_label("Fair").check()
    await page.get_by_label("No", exact=True).check()
    await page.get_by_role("button", name="Confirm").click()
    assert (await script.heard())["value"] == {"7": "9", "2": "0", "final": False}

    script.send("rejected", ask="a", code="invalid", message="7: Enter a number from 0 to 3.")
    await expect(page.locator(".error")).to_have_text("Books – Enter a number from 0 to 3.")
    await expect(books).to_be_focused()
    await look(page, "form")


async def test_a_chat_keeps_typing_and_focus_from_one_id_to_the_next(script):
    field = shown(Text("Write to your group.", 300, True))
    await script.start(asks=[ask("1", field, live=True)])
    page = script.page
    box = page.get_by_role("textbox")
    await box.press("Enter")
    await page.keyboard.type("Hello\nAll")
    assert await script.heard() == {"type": "answer", "ask": "1", "value": "Hello"}

    script.send("view", asks=[])
    lines = told(0, seen(Said(ME, "Hello")), seen(Said(OTHER, "Hi")))
    script.send("view", asks=[ask("2", field, live=True)], history=lines)
    script.send("receipt", ask="1", receipt="r")
    await expect(page.get_by_role("log").locator(".words")).to_have_text(["Hello", "Hi"])
    await look(page, "chat")
    await page.keyboard.type(" in?\nYes\n")
    assert await script.heard() == {"type": "answer", "ask": "2", "value": "All in?"}

    script.send("view", asks=[ask("3", field, live=True)])
    assert await script.heard() == {"type": "answer", "ask": "3", "value": "Yes"}
    script.send("view", asks=[ask("4", field, live=True)])
    await page.get_by_role("button", name="Leave the chat").click()
    assert await script.heard() == {"type": "answer", "ask": "4", "value": ""}


async def test_every_message_is_drawn_and_stays_text(script):
    messages = [
        Note("{text}", text=MARKUP),
        Said(OTHER, MARKUP),
        Figures((MARKUP, 1200)),
        Rows(MARKUP, {ME: [4, 20], OTHER: [12, 14]}, ["Gave", "Earned"]),
        Series(MARKUP, [4, -3, 20]),
        Grid(MARKUP, ["..A", ".#."], {"A": "apple", "#": "wall"}),
        Chain(MARKUP, [("Round 2", OTHER, "gave 50%", ME), ("Round 1", ME, "gave 0%", OTHER)]),
    ]
    await script.start(asks=[ask("a", shown(Continue("Go on")), show=list(map(seen, messages)))])
    card = script.page.locator(".ask")
    await expect(card.get_by_text(MARKUP)).to_have_count(len(messages))
    await expect(card.locator("img")).to_have_count(0)
    await expect(card.locator(".figures dd")).to_have_text("1,200")
    await expect(card.locator("tr.own > *")).to_have_text(["You", "4", "20"])
    await expect(card.locator(".series li")).to_have_text(["4", "−3", "20"])
    await expect(card.get_by_role("cell", name="apple")).to_have_text("A")
    await expect(card.locator(".chain .name")).to_have_text(["Player B", "You", "Player B"])
    await look(script.page, "messages")


async def test_a_widget_that_fails_gives_way_to_the_plain_form(browser, script):
    browser.allow_error("TypeError")
    field = {"kind": "integer", "prompt": "How many?", "low": 0, "high": 50}
    note = {"kind": "note", "text": "A hint."}
    # The donor's widget needs a form.
    await script.start(asks=[ask("a", field, widget="donation", show=[note])])
    await expect(script.page.get_by_text("A hint.")).to_be_visible()
    await script.page.get_by_role("textbox", name="How many?").fill("7")
    await script.page.get_by_role("button", name="Confirm").click()
    assert (await script.heard())["value"] == "7"


async def test_a_treatments_words_reach_the_list_of_steps(script):
    await script.start(stage="debrief", wording={"Game": "Task"})
    await expect(script.page.locator(".steps")).to_contain_text("Task")


async def test_the_manuals_widget_works_as_written(script):
    [code] = [s.code for s in samples(ROOT / "docs/packages.md") if s.language == "js"]
    await script.start()
    await script.page.route(
        "**/games/dial/*", lambda route: route.fulfill(body=code, content_type="text/javascript")
    )
    await script.page.evaluate("import('/games/dial/widgets.js')")
    field = {"kind": "integer", "prompt": "How many?", "low": 0, "high": 50}
    note = {"kind": "note", "text": "A hint."}
    script.send("view", asks=[ask("a", field, widget="dial", show=[note])])
    await script.page.get_by_role("spinbutton", name="How many?").fill("7")
    await expect(script.page.locator(".ask")).to_contain_text("A hint.")
    await expect(script.page.locator(".ask")).to_contain_text("from 0 to 50")
    await script.page.get_by_role("button", name="Confirm").click()
    assert (await script.heard())["value"] == "7"


async def test_the_manuals_module_answers_with_a_reaction_time(script):
    [code] = [s.code for s in samples(ROOT / "docs/widgets.md") if s.language == "js"]
    await script.start()
    await script.page.route(
        "**/dial.js", lambda route: route.fulfill(body=code, content_type="text/javascript")
    )
    field = {"kind": "integer", "prompt": "How many?", "low": 0, "high": 50}
    script.send("view", asks=[ask("a", field, widget="dial.js", module="/dial.js")])
    await script.page.get_by_role("button", name="25").click()
    heard = await script.heard()
    assert heard["value"] == 25 and heard["reaction"] > 0


async def test_a_module_that_does_not_load_leaves_the_plain_form(script, browser):
    browser.allow_error("SyntaxError")
    await script.start()
    await script.page.route(
        "**/dial.js", lambda route: route.fulfill(body="export {{", content_type="text/javascript")
    )
    field = {"kind": "integer", "prompt": "How many?", "low": 0, "high": 50}
    script.send("view", asks=[ask("a", field, widget="dial.js", module="/dial.js")])
    await script.page.get_by_role("textbox").fill("7")
    await script.page.get_by_role("button", name="Confirm").click()
    assert (await script.heard())["value"] == "7"
