"""Making a study in a form."""

import re
import tomllib
from html import unescape

import pytest
from bs4 import BeautifulSoup
from playwright.async_api import expect

from tests.console.researcher import audit, post, visit, words
from tests.support.browser import axe_source
from torbel.studies.games import registered
from torbel.studies.reader import read_study
from torbel.studies.warnings import warnings

PLAYERS = "treatments[1].players"


def boxes(http, game):
    page = BeautifulSoup(http.get(f"/console/make/{game}/").text, "html.parser")
    form = page.select_one("main form")
    given = {box["name"]: box.get("value", box.text) for box in form.select("input, textarea")}
    return given | {o.parent["name"]: o["value"] for o in form.select("option[selected]")}


def submit(http, game, changes=None, action="download"):
    """Sends every box, as a browser would."""
    given = boxes(http, game)
    assert (changes or {}).keys() <= given.keys()
    return post(http, f"/console/make/{game}/", **given | (changes or {}), action=action)


def saved(http, download, folder):
    assert "attachment" in download.headers.get("content-disposition", ""), words(download)
    (folder / "consent.md").write_bytes(http.get("/console/make/consent.md").content)
    (folder / "study.toml").write_bytes(download.content)
    return folder / "study.toml"


def beside(response, key):
    page = BeautifulSoup(response.text, "html.parser")
    box = page.find(attrs={"name": key, "aria-invalid": "true"})
    return page.find(id=box["aria-describedby"]).select_one(".error").text


@pytest.mark.parametrize("game", sorted(registered()))
def test_the_download_for_each_game_is_valid_and_is_what_the_form_shows(http, tmp_path, game):
    file = saved(http, submit(http, game), tmp_path)
    assert "generations" not in file.read_text()
    design = read_study(file)
    assert design.study.treatment("main").people == 1 and not list(warnings(design))
    [part] = design.plan("main", 1, ()).parts
    shown = boxes(http, game)
    for name, value in part.settings:
        if text := shown.get(f"parts[1].{name}"):
            assert str(value).lower() in (text.lower(), f"{text}.0"), name


def test_what_is_typed_arrives_as_it_was_and_text_stays_text(http, tmp_path):
    name, stakes = 'a"\\ <b>é', '"""\n[agents.x]\nbot = "{{ 7 * 7 }}" # \x1b 你好'
    changes = {
        "name": name,
        "title": "12",
        "societies": "3",
        "payment.per_point": "0.013",
        f"{PLAYERS}.bot": "2",
        f"{PLAYERS}.model": "2",
        "agents.model.model": "anthropic:claude-sonnet-4-6",
        "parts[1].stakes": stakes.replace("\n", "\r\n"),
        "parts[1].may_instruct": "true",
    }
    design = read_study(saved(http, submit(http, "island", changes), tmp_path))
    study, [part] = design.study, design.cells["main"]
    assert (study.name, study.title, study.societies, study.max_cost) == (name, "12", 3, 5)
    assert str(study.payment.per_point) == "0.013"
    assert study.treatments[0].players == {"human": 1, "bot": 2, "model": 2}
    assert list(study.agents) == ["bot", "model"]
    assert (part.settings["stakes"], part.settings["may_instruct"]) == (stakes, True)
    assert "<b>" not in submit(http, "island", changes, "check").text


def test_a_setting_whose_default_varies_is_written_out(http):
    bots = {f"{PLAYERS}.human": "0", f"{PLAYERS}.bot": "5", "parts[1].trials": "5"}
    study = tomllib.loads(submit(http, "harvest", bots).text)
    stated = {"mode": "goals", "trials": 5, "steps": 150}
    assert study["parts"] == [{"game": "harvest", "seconds": 60, **stated}]
    assert "payment" not in study


@pytest.mark.parametrize(
    ("key", "text", "said"),
    [
        ("name", " ", "required"),
        ("parts[1].rounds", "0", "greater than or equal to 1"),
        ("parts[1].rounds", "many", "valid integer"),
        ("parts[1].return_per_token", "NaN", "finite"),
        ("parts[1].mediator", "nobody", "There is no [agents.nobody]"),
        ("payment.currency", "pounds", "not a currency code"),
        (f"{PLAYERS}.human", "-1", "greater than or equal to 0"),
        ("agents.bot.bot", "saint", "has no bot"),
        ("societies", "2501", "An upload may have at most 2,500"),
    ],
)
def test_the_readers_problem_stands_beside_its_box(http, key, text, said):
    assert said in beside(submit(http, "public_goods", {key: text}), key)


def test_an_uploads_limits_and_rules_hold(http):
    for changes, said in (
        ({f"{PLAYERS}.bot": "199"}, "at most 100 players"),
        ({f"{PLAYERS}.bot": "4"}, "do not split into groups"),
        ({"parts[1].cost_to_giver": "1e999999999"}, "too large or too small"),
        ({"title": "a\0b"}, "NUL"),
        ({"title": "long" * 30_000}, "larger than 100 KB"),
        ({"parts[1].mediator": "model", "agents.model.model": "google:../x"}, "part of an address"),
    ):
        assert said in words(submit(http, "public_goods", changes))
    assert http.get("/console/make/game.py:guess/").status_code == 404


def test_a_local_model_needs_an_address_that_uploads_may_name(server, http):
    allowed = server.environment["TORBEL_MODEL_ENDPOINTS"]
    local = {f"{PLAYERS}.bot": "2", f"{PLAYERS}.model": "1", "agents.model.model": "openai-chat:x"}
    key = "agents.model.base_url"
    study = tomllib.loads(submit(http, "public_goods", local | {key: allowed}).text)
    assert study["agents"]["model"] == {"model": "openai-chat:x", "base_url": allowed}
    refused = submit(http, "public_goods", local | {key: f"{allowed}/other"})
    assert "TORBEL_MODEL_ENDPOINTS does not allow" in beside(refused, key)


def test_the_form_has_the_settings_own_words_and_names_what_it_cannot_hold(http):
    page = unescape(re.sub(r"</?code>", "", http.get("/console/make/public_goods/").text))
    assert "Rounds in a generation. At least 1, at most 1,000." in page
    assert "Too complex for this form: endowments, returns, pots." in page


def test_a_made_study_can_be_previewed_at_once(owner):
    started = submit(owner.http, "bargaining", action="preview")
    assert "1 seat beside 3 scripted bots" in words(owner.http.get(started.headers["location"]))


async def test_making_a_study_in_a_browser(server, browser):
    axe_source()
    page = await visit(browser, server, "/console/make/")
    await audit(page, "make-games")
    await page.get_by_role("link", name="Public goods").click()
    await page.get_by_label("Rounds", exact=True).fill("0")
    await page.get_by_role("link", name="Open a session").click()
    await page.wait_for_url("**/open/")
    await page.go_back()
    await expect(page.get_by_label("Rounds", exact=True)).to_have_value("0")
    await page.get_by_role("button", name="Check").click()
    await expect(page.get_by_role("alert")).to_contain_text("1 problem")
    await audit(page, "make-problem")
    await page.get_by_label("Rounds", exact=True).fill("3")
    async with page.expect_download() as download:
        await page.get_by_role("button", name="Download the study file").click()
    assert (await download.value).suggested_filename == "my-public_goods.toml"


async def test_a_game_that_is_listed_can_be_played_from_the_gallery(server, browser):
    listed = server.json("games")["games"]
    assert [game["name"] for game in listed] == sorted(registered())
    assert all(game["summary"] for game in listed)
    page = await visit(browser, server, "/console/make/")
    await page.get_by_role("button", name="Play Bomb risk").click()
    await page.get_by_role("button", name="I agree").click()
    await expect(page.get_by_text("There are 100 boxes").first).to_be_attached()
