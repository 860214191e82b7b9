"""The panel beside the editor: the screen, the prompt, the length and the cost."""

import json
from decimal import Decimal
from pathlib import Path

from bs4 import BeautifulSoup
from playwright.async_api import expect
from websockets.asyncio.client import connect

from tests.console.researcher import audit, post, stand_in_agent, study, visit, words
from tests.console.stored import save, stored
from tests.support.browser import axe_source, violations
from tests.support.people import finish, within
from tests.support.providers import StandIn, answer
from torbel.client import join

PICTURE = (Path(__file__).parents[2] / "examples/designs/dots-24.png").read_bytes()
QUESTIONS = """
[[parts]]
game = "survey"
[[parts.questions]]
name = "first"
text = "How was it?"
[[parts.questions]]
name = "second"
text = "<b>And</b> now?"
new_page = true
"""


def goods(name, *arguments, **options):
    return study(name, *arguments, game="public_goods", **options) + "rounds = 2\n"


def panel(researcher, id, fragment="", **chosen):
    response = researcher.http.get(f"/console/studies/{id}/panel/{fragment}", params=chosen)
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "html.parser")


def frame_in(page):
    return json.loads(page.select_one("[data-frame]")["data-frame"])


def text_of(page, selector):
    return " ".join(page.select_one(selector).get_text(" ").split())


async def real_screens(link, answers):
    """All that a person's page holds at each of these asks."""
    screens, view = {}, {}
    async with connect(link.replace("http", "ws", 1) + "socket") as socket:
        async for message in socket:
            frame = json.loads(message)
            if frame["type"] == "ping":
                await socket.send('{"type": "pong"}')
            view = view | frame
            for ask in frame.get("asks", ()):
                if ask["name"] in answers and ask["name"] not in screens:
                    screens[ask["name"]] = view
                    given = {"type": "answer", "ask": ask["id"], "value": answers[ask["name"]]}
                    await socket.send(json.dumps(given))
            if screens.keys() == answers.keys():
                break
    return screens


async def test_the_screens_are_those_that_a_participant_gets(server, owner):
    id = stored(owner, goods("same-screens", top="shuffle_seats = false"))
    opened = owner.api.post(f"/studies/{id}/sessions", json={}).json()
    link = str(owner.http.get(f"{opened['join_url']}?id=someone", follow_redirects=True).url)
    answers = {"consent": True, "instructions": True, "contribution": 5}
    for name, real in (await within(real_screens(link, answers))).items():
        sample = frame_in(panel(owner, id, screen=name.capitalize()))
        for key in ("stage", "instructions", "place", "parts", "pins", "you"):
            assert sample[key] == real[key], (name, key)
        [ask], [real_ask] = sample["asks"], real["asks"]
        assert ask.keys() == real_ask.keys()
        assert all(ask[key] == real_ask[key] for key in ask.keys() - {"id", "seconds_left"})


async def test_the_prompt_is_the_one_that_is_sent_and_the_panel_sends_none(server, owner):
    with StandIn(handler=lambda request: answer("1")) as provider:
        agents = stand_in_agent(provider) + 'persona = "Be <brief>."\noutput = "prompted"'
        toml = goods("same-prompt", "human = 1, stand-in = 1, saint = 2", agents)
        toml = "shuffle_seats = false\n" + toml
        (folder := server.home / "studies" / "panel").mkdir(parents=True)
        (folder / "consent.md").write_text("You may leave.")
        (folder / "study.toml").write_text(toml)
        opened = owner.api.post("/sessions", json={"study": "panel/study.toml"}).json()
        (folder / "study.toml").unlink()
        async with join(f"{opened['join_url']}?id=someone") as me:
            await finish(me)
    calls = "SELECT call FROM live_modelcall WHERE session_id = ? AND ask != '' ORDER BY id"
    sent = json.loads(server.sql(calls, opened["id"])[0][0])

    id = stored(owner, toml.replace(provider.url(), server.environment["TORBEL_MODEL_ENDPOINTS"]))
    sessions = server.sql("SELECT COUNT(*) FROM live_session")
    *messages, schema = (each.text for each in panel(owner, id, tab="prompt").select("pre"))
    assert messages == [message["content"] for message in sent["prompt"]]
    assert json.loads(schema) == sent["schema"]
    assert server.sql("SELECT COUNT(*) FROM live_session") == sessions
    assert "/no-model/" not in server.log


def test_the_figures_are_those_of_validate_with_the_recruiters_fee(server, owner):
    agents = '[agents.claude]\nmodel = "anthropic:claude-sonnet-4-6"'
    toml = goods(
        "priced", "human = 3, claude = 1", agents, top="societies = 4\nlisting.minutes = 9"
    )
    toml = toml.replace(
        "[participants]", 'max_bonus = "1.50"\n[participants]\nrecruiter="prolific"'
    )
    page = panel(owner, stored(owner, toml), "figures/")
    (server.folder / "consent.md").write_text("You may leave.")
    (server.folder / "priced.toml").write_text(toml)
    checked = server.json("validate", "priced.toml")
    assert Decimal(checked["worst_pay"]) == 54
    assert text_of(page, "tbody") == "Pay £36.00 £54.00 Recruiter’s fee, assumed £12.00 £18.00"
    figures, _, models = text_of(page, "#panel-figures").partition("$")
    assert figures == "Length 9 min 12 people up to £72.00 Models up to "
    assert 0 <= Decimal(models) - Decimal(checked["worst_model_cost"]) < Decimal("0.01")
    assert [each.text for each in page.select("#panel-warnings li")] == checked["warnings"] != []


def test_a_study_with_problems_keeps_its_last_good_view(owner):
    toml = goods("faulty")
    id = stored(owner, toml)
    good = frame_in(panel(owner, id))
    for rounds in ("0", "-1"):
        save(owner, id, toml.replace("rounds = 2", f"rounds = {rounds}"))
    panel(owner, id, shown="9" * 30)
    for shown in ("", "1", "nonsense"):
        page = panel(owner, id, shown=shown)
        assert "still shows version 1" in page.text and frame_in(page) == good
        assert "1 person" in panel(owner, id, "figures/", shown=shown).text
    assert "once the study has no problems" in panel(owner, id, shown="2").text
    assert "1 problem" in words(owner.http.get(f"/console/studies/{id}/play/"))
    save(owner, id, toml.replace("rounds = 2", "rounds = 7"))
    page = panel(owner, id, shown="1")
    assert not page.select("#panel-stale") and frame_in(page)["place"]["rounds"] == 7


def test_each_treatment_part_and_page_can_be_chosen(owner):
    more = '[[treatments]]\nname = "bots"\nplayers = { saint = 4 }'
    id = stored(owner, goods("chosen", more=more) + QUESTIONS)
    page = panel(owner, id, part=2, screen="Page 2")
    assert text_of(page, "#panel-screens") == "Consent Page 1 Page 2"
    assert "<b>And</b> now?" in str(frame_in(page)["asks"]) and not page.select("b")
    assert "has no screen" in panel(owner, id, treatment="bots", tab="screen").text
    assert panel(owner, id, treatment="bots").select("pre")
    assert "No model takes part here" in panel(owner, id, tab="prompt").text
    gone = panel(owner, id, treatment="gone", part=9, screen="Gone")
    assert frame_in(gone)["asks"][0]["name"] == "contribution"


def test_a_studys_pictures_are_shown_to_those_who_may_see_it(owner, other):
    files = {"consent.md": b"![Dots](dots.png)", "dots.png": PICTURE}
    id = stored(owner, goods("pictured"), files)
    html = frame_in(panel(owner, id, screen="Consent"))["asks"][0]["show"][0]["html"]
    address = BeautifulSoup(html, "html.parser").img["src"]
    picture = owner.http.get(address)
    assert picture.content == PICTURE and "sandbox" in picture.headers["content-security-policy"]
    assert other.http.get(address).status_code == 404
    for old, new in (
        ("dots.png", "consent.md"),
        ("=1", "=2"),
        ("=1", "=x"),
        ("=1", "=" + "9" * 30),
    ):
        assert owner.http.get(address.replace(old, new)).status_code == 404


def test_a_stored_study_is_played_with_bots_as_its_latest_version(server, owner):
    id = stored(owner, goods("played"))
    save(owner, id, goods("played again"))
    form = {"treatment": "mixed", "seats": 2, "bot": "cooperator"}
    started = post(owner.http, f"/console/studies/{id}/play/", **form).headers["location"]
    assert "2 seats beside 2 scripted bots" in words(owner.http.get(started))
    assert f"/console/studies/{id}/edit/" in owner.http.get(started).text
    version = """SELECT study_id, number FROM console_studyversion AS v
        JOIN console_ownership ON version_id = v.id WHERE session_id = ?"""
    assert server.sql(version, started.split("/")[-3]) == [(id, 2)]


async def test_the_panel_follows_the_editor_in_a_browser(server, browser, owner):
    axe_source()
    id = stored(owner, goods("followed") + QUESTIONS)
    page = await visit(browser, server, f"/console/studies/{id}/edit/")
    sections = page.get_by_role("navigation", name="Sections of the design")
    await sections.get_by_role("link", name="Parts").click()
    beside, screen = page.locator("#panel"), page.frame_locator("#panel-screen")
    await expect(page.locator("#section-parts")).to_be_visible()
    await expect(screen.get_by_text("Round 1 of 2")).to_be_visible()
    await expect(beside).to_contain_text("1 person")
    steps = await page.evaluate("history.length")

    items = page.locator("#editor .item > details")
    await items.evaluate_all("all => all.forEach((item) => (item.open = true))")
    rounds = page.get_by_label("Rounds", exact=True).first
    await rounds.fill("7")
    await expect(screen.get_by_text("Round 1 of 7")).to_be_visible()
    await expect(rounds).to_be_focused()
    await screen.get_by_role("textbox").fill("3")
    await screen.get_by_role("button", name="Confirm").click()
    await expect(screen.get_by_text("This is only a sample")).to_be_visible()

    await beside.get_by_role("button", name="Prompt").click()
    await expect(beside).to_contain_text("**7 rounds**")
    await rounds.fill("0")
    await expect(beside).to_contain_text("The study has problems")
    await expect(beside).to_contain_text("**7 rounds**")
    assert await violations(page) == []
    await rounds.fill("4")
    await expect(beside).to_contain_text("**4 rounds**")
    await expect(beside).not_to_contain_text("The study has problems")

    await beside.get_by_role("button", name="Screen").click()
    await page.get_by_label("Heading").last.focus()
    await expect(screen.get_by_text("How was it?")).to_be_visible()
    await beside.get_by_label("Which screen").select_option("Page 2")
    await expect(screen.get_by_text("<b>And</b> now?")).to_be_visible()
    assert await page.evaluate("history.length") == steps
    await sections.get_by_role("link", name="Consent").click()
    await page.locator("#section-consent textarea").first.fill("You may <go>.")
    await expect(screen.get_by_text("You may <go>.")).to_be_visible()
    await audit(page, "panel")
    await beside.get_by_role("link", name="Play it with bots").click()
    await expect(page.get_by_role("button", name="Start the preview")).to_be_visible()


def test_an_outcome_that_the_game_does_not_give_is_shown_and_keeps_the_study_shut(owner):
    plan = '[analysis]\noutcomes = [{ name = "Contribushun", of = "people" }]\n'
    other = '[[treatments]]\nname = "other"\nplayers = { human = 4 }'
    id = stored(owner, goods("misspelt", "human = 4", "", more=other) + plan)
    assert "Did you mean 'Contribution'?" in text_of(
        panel(owner, id, "figures/"), "#panel-warnings"
    )
    refused = owner.api.post(f"/studies/{id}/sessions", json={})
    assert [each["key"] for each in refused.json()["problems"]] == ["analysis.outcomes[1].name"]


def test_a_large_study_is_worked_out_in_another_process(owner):
    agents = '[agents.claude]\nmodel = "anthropic:claude-sonnet-4-6"'
    toml = goods("large", "claude = 4", agents).replace("rounds = 2", "rounds = 130")
    assert "asked about 520 times" in text_of(
        panel(owner, stored(owner, toml), "figures/"), "div.panel-sums"
    )
