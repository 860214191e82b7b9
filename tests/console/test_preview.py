"""Playing a treatment among bots, and the prompt beside each seat."""

import asyncio
import json
import re
from html import unescape
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.console.researcher import (
    BOTS,
    as_stranger,
    audit,
    post,
    stand_in_agent,
    study,
    visit,
    words,
)
from tests.support.browser import axe_source
from tests.support.people import finish, reach, within
from tests.support.providers import StandIn, answer
from torbel.client import join
from torbel.studies.design import Design
from torbel.studies.preview import able_bots, preview_design
from torbel.studies.reader import read_study

EXAMPLES = sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
# The server has no key for it, so a preview that called it would not open.
KEYLESS = f'{BOTS}\n[agents.claude]\nmodel = "anthropic:claude-sonnet-4-6"\npersona = "<b>Shy</b>"'


def in_folder(server, name, toml):
    folder = server.home / "studies" / "previewed"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "consent.md").write_text("You may leave.")
    (folder / f"{name}.toml").write_text(toml)
    return f"/console/preview/?study=previewed/{name}.toml"


@pytest.fixture(autouse=True)
def leave_the_folder_as_it_was(server):
    yield
    for file in server.home.glob("studies/previewed/*"):
        file.unlink()


def start(server, http, path, seats, bot="cooperator"):
    """The preview's id, and each seat's page with the address of its prompt."""
    started = post(http, path, treatment="mixed", seats=seats, bot=bot)
    assert started.status_code == 302, words(started)
    page = http.get(started.headers["location"]).text
    links = [server.url + link for link in re.findall('<iframe src="(.*?)"', page)]
    prompts = re.findall('data-source="(.*?)"', page)
    return started.headers["location"].split("/")[-3], list(zip(links, prompts, strict=True))


def shown(http, source, model):
    page = http.get(source, params={"model": model}).text
    return [unescape(text) for text in re.findall("<pre>(.*?)</pre>", page, re.DOTALL)]


async def test_a_preview_calls_no_model_owes_nothing_and_is_its_owners_alone(server, owner, other):
    toml = study("keyless", "human = 2, claude = 2", KEYLESS, top="societies = 5")
    toml = toml.replace("[participants]", '[participants]\nrecruiter = "prolific"')
    id, [(link, prompt)] = start(server, owner.http, in_folder(server, "keyless", toml), 1)
    async with join(link) as me:
        assert (await reach(me, "strategy")).seconds_left > 1200
        assert shown(owner.http, prompt, "claude")[0].endswith("<b>Shy</b>")
        assert "<b>" not in owner.http.get(prompt, params={"model": "claude"}).text
    async with join(link) as me:
        assert (await finish(me)).outcome == "completed"
    kept = "SELECT name, test, series FROM live_session WHERE id = ?"
    assert server.sql(kept, id) == [("keyless (preview)", 1, "")]
    assert server.sql("SELECT COUNT(*) FROM live_society WHERE session_id = ?", id) == [(1,)]
    assert server.sql("SELECT COUNT(*) FROM live_modelcall WHERE session_id = ?", id) == [(0,)]
    assert "Nothing owed" in words(owner.http.get(f"/console/sessions/{id}/payments/"))
    assert "Join link" not in words(owner.http.get(f"/console/sessions/{id}/"))
    assert owner.http.get(prompt, params={"model": "nobody"}).status_code == 404
    for path in (f"/console/sessions/{id}/play/", f"{prompt}?model=claude"):
        assert other.http.get(path).status_code == 404


def test_only_a_previews_pages_may_be_framed_and_only_by_this_site(server, owner):
    id, real = owner.open(study("framed"))
    _, [(link, _)] = start(server, owner.http, f"/console/sessions/{id}/preview/", 1)
    framed = as_stranger("GET", link).headers
    assert framed["content-security-policy"].endswith("frame-ancestors 'self'")
    assert "x-frame-options" not in framed
    usual = as_stranger("GET", f"{real}?id=someone", follow_redirects=True).headers
    assert usual["content-security-policy"].endswith("frame-ancestors 'none'")
    assert usual["x-frame-options"] == "DENY"


async def test_the_prompts_shown_are_those_logged_for_a_model_in_that_seat(server, owner):
    """Seats are hidden, so that a person in the model's place changes nothing that is told."""

    def choose(ask):
        return {"strategy": "Give <all> & more.", "donation": "1"}.get(ask.name, ask.sample())

    def reply(request):
        return answer("Give <all> & more." if "your strategy in" in request.texts[-1] else "1")

    with StandIn(handler=reply) as provider:
        agents = (
            stand_in_agent(provider) + 'persona = "Be brief."\noutput = "prompted"\nmemory = "full"'
        )
        toml = study("alike", "human = 1, stand-in = 1, saint = 2", agents)
        toml = toml.replace("[[parts]]", 'disclosure = "maybe"\n[[parts]]')
        toml = toml.replace("[participants]", "[participants]\npace_seconds = 0.01")
        path = in_folder(server, "alike", toml.replace("generations = 2", "generations = 1"))
        opened = owner.api.post("/sessions", json={"study": "previewed/alike.toml"}).json()
        async with join(f"{opened['join_url']}?id=someone") as me:
            await finish(me, choose)
    calls = "SELECT call FROM live_modelcall WHERE session_id = ? AND ask != '' ORDER BY id"
    logged = [json.loads(call) for (call,) in server.sql(calls, opened["id"])]

    async def play(link, source):
        seen = []
        async with join(link) as me:
            async for ask in me:
                if texts := await asyncio.to_thread(shown, owner.http, source, "stand-in"):
                    seen.append([*texts[:-1], json.loads(texts[-1])])
                await me.answer(ask, choose(ask))
        return seen

    _, seats = start(server, owner.http, path, 2)
    seen = await within(asyncio.gather(*(play(*seat) for seat in seats)), 120)
    assert len(logged) >= 2 and "What you have seen so far" in str(logged[-1])
    assert [[*(m["content"] for m in call["prompt"]), call["schema"]] for call in logged] in seen


async def test_a_page_that_only_people_turn_has_no_prompt(server, owner):
    short = "trials = 1\nsteps = 5\nticks_per_second = 100\npause = 0\nlongest_pause = 600"
    toml = study("watched", "human = 1, dice = 1", '[agents.dice]\nbot = "random"', game="cleanup")
    path = in_folder(server, "watched", toml + short)
    _, [(link, prompt)] = start(server, owner.http, path, 1, "random")
    async with join(link) as me:
        goal = await reach(me, "goal")
        assert shown(owner.http, prompt, "defaults")
        await me.answer(goal, goal.sample())
        await reach(me, "watch")
        assert not shown(owner.http, prompt, "defaults")


def test_what_cannot_be_previewed_is_explained(server, owner):
    invasion = "schedule = [{ generation = 2, invaders = { saint = 2 } }]"
    path = in_folder(server, "invaded", study("invaded") + invasion)
    for given, said in (
        ({"seats": 3}, "Take fewer seats"),
        ({"seats": 5}, "Select a valid choice"),
        ({"treatment": "other"}, "Select a valid choice"),
        ({"bot": "nobody"}, "Select a valid choice"),
    ):
        usual = {"treatment": "mixed", "seats": 1, "bot": "random"}
        assert said in words(post(owner.http, path, **usual | given))
    assert "no such study file" in words(owner.http.get("/console/preview/?study=../secret_key"))
    assert "is required" in words(owner.http.get(in_folder(server, "empty", "")))


@pytest.mark.parametrize("file", EXAMPLES, ids=lambda file: file.stem)
def test_every_treatment_of_the_examples_has_a_preview_with_no_model(file):
    design = read_study(file)
    for arm in design.study.treatments:
        stored = preview_design(design, arm.name, 1, able_bots(design)[0]).model_dump_json()
        preview = Design.model_validate_json(stored)
        lineup = preview.lineup(arm.name, 1, [7])
        assert sorted(each.kind for each in lineup) == ["bot"] * (arm.size - 1) + ["person"]
        assert not preview.models
        assert len(preview.plan(arm.name, 1, lineup).parts) == len(design.study.parts)


async def test_two_seats_side_by_side_in_a_browser(server, http, browser):
    axe_source()
    path = in_folder(server, "seen", study("seen", "human = 1, claude = 3", KEYLESS))
    page = await visit(browser, server, "/console/preview/")
    await page.goto(server.url + path)
    await audit(page, "preview-choose")
    await page.get_by_label("Seats for you").select_option("2")
    await page.get_by_role("button", name="Start the preview").click()
    frames = [page.frame_locator("iframe").nth(number) for number in (0, 1)]
    for frame in frames:
        await frame.get_by_role("button", name="I agree").click()
        await frame.get_by_role("button", name="Continue").click()
    for frame in frames:
        await expect(frame.get_by_role("textbox")).to_be_visible()
    await frames[0].get_by_role("textbox").fill("A draft")
    await page.get_by_role("button", name="Model’s prompt").first.click()
    await expect(page.locator("#prompt-1")).to_contain_text("Write your strategy")
    await expect(frames[0].get_by_role("textbox")).to_have_value("A draft")
    await audit(page, "preview-play")

    await page.get_by_label("Prompts for").focus()
    session = page.url.split("/")[-3]
    assert post(http, f"/console/sessions/{session}/end/").is_redirect
    for frame in frames:
        await expect(frame.get_by_role("button", name="See my earnings")).to_be_visible()
    await expect(page.get_by_label("Prompts for")).to_be_focused()
