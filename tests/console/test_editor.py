"""The Design tab in Chromium."""

from decimal import Decimal

import pytest
from playwright.async_api import expect

from tests.console.researcher import study, visit
from tests.console.test_editor_saving import Page, data_of, stored
from tests.support.browser import PHONE, axe_source, look, violations
from tests.support.editor import Editor

TWO_PARTS = study(game="trust", agents='[agents.saint]\nbot = "random"')
TWO_PARTS += '[[parts]]\ngame = "dictator"\n'
SAVE = "**/edit/save/"
LISTEN = """() => {
    window.heard = [];
    for (const name of ["study-saved", "study-focus"])
        document.addEventListener(name, ({ detail }) => heard.push([name, detail.part]));
}"""


async def editing(browser, server, id, section="basics"):
    page = await visit(browser, server, "/console/studies/")
    # The panel has tests of its own, and would play the study after each edit.
    await page.context.route("**/panel.js", lambda r: r.fulfill(content_type="text/javascript"))
    await page.goto(f"{server.url}/console/studies/{id}/edit/?section={section}")
    await (editor := Editor(page)).saved()
    return editor


@pytest.fixture
def id(owner):
    return stored(owner, TWO_PARTS)


async def test_a_two_by_two_study_is_made_from_nothing(browser, server, owner):
    axe_source()
    editor = await editing(browser, server, id := stored(owner, 'name = "nothing"'), "parts")
    page = editor.page
    assert await editor.problems() == [
        "Parts Add at least one part.",
        "Treatments Add a treatment.",
    ]
    await editor.add("part", "public_goods")
    await expect(editor.field("parts[1].rounds")).to_be_focused()
    await editor.set("parts[1].rounds", 2)
    await editor.add("part", "survey")
    await editor.add("question", "choice", "Part 2")
    await editor.set("parts[2].questions[2].options", "Left\nRight")
    assert await violations(page) == []

    await editor.go("Players")
    await editor.add("treatment")
    await editor.add("model")
    await editor.set("treatments[1].players.model", 2)
    await editor.rename("agents.model", "claude")
    table = {"name": "people.csv", "mimeType": "text/csv", "buffer": b"id,age\n1,30\n2,40\n"}
    await page.get_by_label("Upload: Table of personas").set_input_files(table)
    await editor.set("agents.claude.persona", "You are {{ age }}.")

    await editor.go("Treatments")
    await editor.add("factor")
    await editor.rename("factors.factor", "pot")
    await editor.vary("pot", "parts", "public_goods", "return_per_token")
    await editor.set("factors.pot.second.parts.public_goods.return_per_token", "0.80")
    await editor.add("factor")
    await editor.vary("factor", "cover_story")
    await editor.set("factors.factor.second.cover_story", "You are at work.")
    await expect(page.get_by_text("The study has 2 × 2 = 4 treatments.")).to_be_visible()

    await page.get_by_text("2 things to fix").click()
    assert await violations(page) == []
    await page.set_viewport_size(PHONE)
    await look(page, "console-editor")
    await page.get_by_role("link", name="Consent form").click()
    await expect(editor.field("participants.consent")).to_be_focused()
    await editor.set("participants.consent", "# Welcome")
    await editor.go("Pay")
    await editor.set("payment.base", "3.50")
    await editor.go("Recruiting")
    await editor.set("participants.recruiter", "prolific")
    await expect(editor.group("Prolific")).to_be_visible()
    await editor.go("Analysis")
    await editor.press("Add: Planned analysis")
    await editor.add("outcome")
    await expect(page.locator("datalist [value=Contribution]")).to_be_attached()
    await editor.set("analysis.outcomes[1].name", "Contribution")
    await editor.set("analysis.outcomes[1].of", "people")
    await editor.add("interaction")
    await editor.set("analysis.interactions[1]", ["pot", "factor"])
    await expect(page.get_by_text("Nothing to fix.")).to_be_visible()
    assert await violations(page) == []

    await editor.go("Treatments")
    await editor.vary("Treatments", "instructions", "public_goods")
    await editor.press("Start from the game’s own")
    instructions = editor.field("treatments[1].instructions.public_goods")
    assert "2 rounds" in await instructions.input_value()
    await editor.set("treatments[1].instructions.public_goods", "")

    data, whole = data_of(owner, id), owner.get(f"/studies/{id}")
    assert whole["problems"] == []
    assert {"people.csv", "cover-story.md"} < set(whole["files"])
    assert data["treatments"] == [{"name": "treatment", "players": {"human": 2, "claude": 2}}]
    assert data["factors"]["pot"] == {
        "first": {},
        "second": {"parts": {"public_goods": {"return_per_token": Decimal("0.80")}}},
    }
    assert data["parts"][1]["questions"][1]["options"] == ["Left", "Right"]
    assert data["analysis"]["interactions"] == [["pot", "factor"]]


async def test_a_lost_connection_a_reload_and_back_lose_no_edit(browser, server, owner, id):
    browser.allow_error("ERR_FAILED")
    editor = await editing(browser, server, id, "parts")
    page = editor.page

    async def lose_the_answer(route):
        await route.fetch()
        await route.abort()

    await page.context.route(SAVE, lose_the_answer)
    await page.get_by_role("button", name="Add part").dblclick()
    await expect(editor.status).to_contain_text("Not saved")
    await page.context.route(SAVE, lambda route: route.abort())
    await (await editor.unfold("parts[1].endowment")).fill("17")
    await page.reload()
    await expect(editor.status).to_contain_text("Not saved")
    await page.context.unroute(SAVE)
    await page.reload()
    await editor.saved()
    await expect(editor.field("parts[1].endowment")).to_have_value("17")
    parts = data_of(owner, id)["parts"]
    assert [part["game"] for part in parts] == ["trust", "dictator", "survey"]
    assert parts[0]["endowment"] == 17

    await editor.go("Players")
    await (await editor.unfold("agents.saint:name")).fill("angel")
    await page.reload()
    await expect(editor.field("agents.angel:name")).to_be_attached()
    await editor.field("max_cost").fill("4")
    await page.go_back()
    await expect(editor.field("parts[1].endowment")).to_be_attached()
    await editor.go("Basics")
    await editor.field("name").fill("In a hurry")
    await page.get_by_role("link", name="Versions").click()
    await expect(page.get_by_role("heading", level=1)).to_have_text("In a hurry")
    await page.go_back()
    await expect(editor.field("name")).to_have_value("In a hurry")
    assert data_of(owner, id)["max_cost"] == 4


async def test_two_people_meet_only_in_the_same_field(browser, server, owner, id):
    editor = await editing(browser, server, id)
    other = Page(owner, id)
    other.do("set", "title", value="Theirs")
    other.do("set", "language", value="de")
    await editor.field("title").fill("Mine")
    conflict = editor.page.get_by_role("alert").filter(has_text="Title was not saved")
    await expect(conflict.get_by_label("Theirs")).to_have_value("Theirs")
    await expect(editor.field("language")).to_have_value("de")
    await editor.field("title").fill("Mine, longer")
    await expect(conflict.get_by_label("Yours")).to_have_value("Mine, longer")
    await editor.page.reload()
    await expect(editor.status).to_have_text("Not saved.")
    assert data_of(owner, id)["title"] == "Theirs"
    await look(editor.page, "console-editor-conflict")
    await conflict.get_by_role("button", name="Keep mine").click()
    await editor.saved()
    assert data_of(owner, id)["title"] == "Mine, longer"

    other.do("set", "name", value="their name", seen="trust")
    await editor.field("name").fill("my name")
    await editor.page.get_by_role("button", name="Keep theirs").click()
    await editor.saved()
    await expect(editor.field("name")).to_have_value("their name")


async def test_typing_goes_on_in_a_part_that_someone_else_moves(browser, server, owner, id):
    editor = await editing(browser, server, id, "parts")
    page, keys = editor.page, editor.page.keyboard
    await page.evaluate(LISTEN)
    await (await editor.unfold("parts[2].pie")).focus()
    await keys.type("0 ")
    await keys.press("ArrowLeft")
    await editor.saved()
    await keys.type("1")
    await editor.saved()
    Page(owner, id).do("move", "parts", 1, value="up")
    await keys.type("2")
    await expect(editor.field("parts[1].pie")).to_be_focused()
    await keys.type("3")
    await editor.saved()
    await expect(editor.field("parts[1].pie")).to_have_value("0123 ")
    await expect(editor.field("parts[2].pie")).to_have_count(0)
    assert data_of(owner, id)["parts"][0] == {"game": "dictator", "pie": 123}
    heard = await page.evaluate("heard")
    assert heard[:2] == [["study-focus", 2], ["study-saved", 2]]
    assert heard[-1] == ["study-saved", 1]

    await page.get_by_role("button", name="Move Part 1 down").press("Enter")
    await expect(page.get_by_role("button", name="Move Part 2 down")).to_be_focused()
    await page.get_by_role("button", name="Remove Part 1").dblclick()
    await editor.saved()
    assert [part["game"] for part in data_of(owner, id)["parts"]] == ["dictator"]
    await expect(page.get_by_role("button", name="Undo")).to_be_focused()
    await keys.press("Enter")
    await editor.saved()
    assert [part["game"] for part in data_of(owner, id)["parts"]] == ["trust", "dictator"]


async def test_a_mistake_in_the_files_text_is_kept_until_it_is_mended(browser, server, owner, id):
    editor = await editing(browser, server, id, "files")
    text = await editor.unfold("study.toml")
    await text.fill(f"title = Mine{TWO_PARTS}")
    await text.blur()
    await expect(editor.page.locator("#held")).to_contain_text("line 1, column 9")
    await editor.page.reload()
    await expect(text).to_have_value(f"title = Mine{TWO_PARTS}")
    await editor.set("study.toml", f'title = "Mine"{TWO_PARTS}')
    await expect(editor.page.locator("#held")).to_be_empty()
    assert data_of(owner, id)["title"] == "Mine"


async def test_a_file_that_is_too_large_holds_up_no_other(browser, server, owner, id, tmp_path):
    browser.allow_error("Failed to load resource")
    editor = await editing(browser, server, id, "files")
    (large := tmp_path / "large.png").write_bytes(bytes(12 * 2**20))
    (small := tmp_path / "small.csv").write_text("id")
    await editor.page.get_by_label("Upload files").set_input_files([large, small])
    await expect(editor.page.locator("#held")).to_contain_text("large.png was not saved. It is too")
    await editor.page.get_by_role("button", name="Dismiss").click()
    await editor.press("Remove consent.md")
    assert owner.get(f"/studies/{id}")["files"] == ["small.csv"]
