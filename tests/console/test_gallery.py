"""Starting from the gallery, and playing what it offers."""

import re
from base64 import b64decode
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from playwright.async_api import expect

from tests.console.researcher import audit, new_researcher, post, visit, words
from tests.support.browser import axe_source
from tests.support.people import within
from torbel.client import join
from torbel.studies.games import registered
from torbel.web.console.gallery.cards import read_card
from torbel_experiments.designs import DESIGNS

GALLERY = "/console/make/"
ENTRIES = [f"design/library/{folder.name}" for folder in DESIGNS]
ENTRIES += [f"game/{name}" for name in sorted(registered())]
BEFORE_PLAY = ("consent", "instructions", "quiz", "explanation")


@pytest.fixture(scope="module")
def newcomer(server, http):
    """With no key and no allowance."""
    with new_researcher(server, http, "keyless") as researcher:
        yield researcher


def page_of(response):
    assert response.status_code == 200, response.text
    return BeautifulSoup(response.text, "html.parser")


def id_in(response, pattern):
    assert response.status_code == 302, words(response)
    return re.fullmatch(pattern, response.headers["location"])[1]


def start(researcher, entry):
    return id_in(post(researcher.http, GALLERY, start=entry), r"/console/studies/(\w+)/edit/")


async def first_in_play(me):
    async for ask in me:
        if ask.name not in BEFORE_PLAY:
            return ask.name
        await me.answer(ask, True if ask.name == "consent" else ask.sample())
    return None


def test_designs_come_first_and_each_entry_has_a_card_of_its_own(server, newcomer):
    offers = page_of(newcomer.http.get(GALLERY)).select(".offer")
    keys = [offer.select_one("[name=start]")["value"] for offer in offers]
    assert keys[: len(DESIGNS)] == ENTRIES[: len(DESIGNS)] and sorted(keys) == sorted(ENTRIES)
    for offer in offers:
        svg = b64decode(offer.img["src"].partition(",")[2]).decode()
        assert f"<title>{offer.h3.text}</title>" in svg and f"<desc>{offer.p.text}</desc>" in svg
    listed = server.json("games")["games"]
    assert [game["name"] for game in listed] == sorted(registered())
    assert all(game["summary"] for game in listed)


def test_a_game_without_a_card_gets_a_general_one():
    card = read_card(Path("nowhere.svg"), "coin_toss", "Heads or tails.")
    assert (card.title, card.summary) == ("Coin toss", "Heads or tails.")
    assert b"<svg" in b64decode(card.picture.partition(",")[2])


@pytest.mark.parametrize("entry", ENTRIES)
async def test_each_entry_starts_valid_and_plays_without_a_key(server, newcomer, entry):
    id = start(newcomer, entry)
    stored = newcomer.get(f"/studies/{id}")
    assert stored["problems"] == [] and "\n# " in stored["toml"]
    has_people, panel = "consent.md" in stored["files"], f"/console/studies/{id}/panel/"
    shown = page_of(newcomer.http.get(panel))
    assert shown.select("[data-frame]" if has_people else "pre") and not shown.select(".error")
    warnings = page_of(newcomer.http.get(f"{panel}figures/")).select("#panel-warnings li")
    warned = [each.text.partition(".")[0] for each in warnings]
    assert warned == ["The consent form is not finished"] * has_people

    played = post(newcomer.http, GALLERY, play=entry)
    session = id_in(played, r"/console/sessions/(\w+)/play/")
    page = page_of(newcomer.http.get(played.headers["location"]))
    assert ("Scripted bots stand in for claude" in page.text) == ("claude" in stored["toml"])
    async with join(server.url + page.iframe["src"]) as me:
        assert await within(first_in_play(me)) not in (None, "debrief")
    ended = newcomer.api.post(f"/sessions/{session}/interventions", json={"action": "end"})
    assert ended.status_code == 201


def test_a_form_sent_twice_makes_one_study_and_the_next_gets_another_name(server, http):
    with new_researcher(server, http, "hurried") as hurried:
        token = page_of(hurried.http.get(GALLERY)).select_one("[name=csrfmiddlewaretoken]")["value"]
        sent = {"csrfmiddlewaretoken": token, "start": "game/trust"}
        first, again = (hurried.http.post(GALLERY, data=sent) for _ in range(2))
        assert first.headers["location"] == again.headers["location"]
        start(hurried, "game/trust")
        assert [each["name"] for each in hurried.get("/studies?stored=true")] == [
            "Trust 2",
            "Trust",
        ]


@pytest.mark.parametrize("action", ["start", "play"])
def test_only_what_is_listed_can_be_had(newcomer, action):
    refused = post(newcomer.http, GALLERY, **{action: "game/game.py:guess"})
    assert "It is no longer in the gallery." in words(refused)


async def test_finding_and_playing_in_a_browser(server, browser):
    axe_source()
    page = await visit(browser, server, GALLERY)
    await audit(page, "gallery")
    box, cards = page.get_by_label("Filter the gallery"), page.locator(".offer:visible h3")
    await box.fill("prisoners dil")
    await expect(cards).to_have_text(["Models only", "Prisoner’s dilemma"])
    await box.fill("zebra")
    await expect(page.get_by_role("status")).to_contain_text("Nothing matches")
    await box.fill("adviser")
    await page.get_by_role("button", name="Play it now").click()
    seat = page.frame_locator("iframe")
    await seat.get_by_role("button", name="I agree").click()
    await seat.get_by_role("button", name="Continue").click()
    await expect(seat.get_by_role("heading", name="Your assistant")).to_be_visible()
    await expect(page.get_by_text("No model plays or advises here")).to_be_visible()
    await audit(page, "gallery-adviser")
