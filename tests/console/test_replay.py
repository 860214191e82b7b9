"""Replays, against what a person was really sent and what the export says."""

import json
import re
from decimal import Decimal

import pytest
from playwright.async_api import expect

from tests.console.researcher import audit, play_until, stand_in_agent, study, visit, words
from tests.support.crowd import pay_by_hand
from tests.support.providers import Say, StandIn
from tests.support.server import read_tables
from torbel.client import join

SECRET = "<i>my own secret plan</i>"


def walk(owner, session, query=""):
    step = 1
    while step:
        moment = owner.get(f"/sessions/{session}/societies/1/replay?step={step}{query}")
        yield moment
        step = moment["next"]


def give_to_owner(server, session):
    server.sql(
        "INSERT INTO console_ownership (session_id, owner_id) "
        "SELECT ?, id FROM auth_user WHERE username = 'owner'",
        session,
    )


@pytest.fixture(scope="module")
def run(server):
    """A batch run, whose stand-in for a model needs a retry once and fails once."""
    unreadable = [Say("<b>No idea.</b>")] * 3

    def reply(request):
        asked_to_give = re.search("It is .*round", request.texts[1])
        return unreadable.pop() if asked_to_give and unreadable else None

    with StandIn(handler=reply) as provider:
        agents = stand_in_agent(provider).replace("attempts = 1", "attempts = 2")
        toml = study("replayed", "stand-in = 2, saint = 2", agents, "max_cost = 100")
        out = server.folder / "replayed"
        session = server.json("run", server.study(toml), "--out", out)["session"]
    give_to_owner(server, session)
    return session, read_tables(out)


def test_from_above_it_has_every_decision_call_and_point(owner, run):
    session, tables = run
    *steps, end = moments = list(walk(owner, session))
    decisions = {step["decision"]["decision"]: step["decision"] for step in steps}
    assert len(decisions) == len(steps) == len(tables["decisions"])
    assert end["ended"] and end["decision"] is None
    for row in tables["decisions"]:
        shown = decisions[row["decision"]]
        assert (shown["source"], str(shown["seat"])) == (row["source"], row["seat"])
        assert shown["who"] == f"Player {row['player']}"
        assert shown["defaulted"] == (shown["chosen"] is None)
        if row["name"] == "donation":
            assert Decimal(shown["applied"]) == Decimal(row["applied"])

    calls = [call for decision in decisions.values() for call in decision["calls"]]
    assert len(calls) == len([call for call in tables["model_calls"] if call["decision"]])
    assert [call["failure"] for call in calls if call["failure"]] == ["parse"] * 3
    assert "model_failure" in {decision["source"] for decision in decisions.values()}

    happenings = [row for moment in moments for row in moment["happenings"]]
    asked = {f"s1/{row['ask']}" for row in happenings if row["kind"] == "asked"}
    assert asked >= set(decisions)
    paid = sum(Decimal(row["points"]) for row in happenings if row["kind"] == "paid")
    assert paid == sum(Decimal(row["points"]) for row in tables["scores"])


def test_a_step_that_does_not_exist_is_refused(owner, run):
    session, _ = run
    for query, status in (
        ("step=999", 404),
        (f"step={10**30}", 404),
        ("seat=99", 404),
        ("decision=s2/0/0", 404),
        ("step=0", 422),
        ("round=two", 422),
    ):
        path = f"/sessions/{session}/societies/1/replay"
        assert owner.api.get(f"{path}?{query}").status_code == status, query
        page = owner.http.get(f"/console{path}/?{query}")
        assert page.status_code == {422: 400}.get(status, status), query
    empty, _ = owner.open(study("unplayed"))
    assert "has not started" in words(
        owner.http.get(f"/console/sessions/{empty}/societies/1/replay/")
    )


async def test_a_seat_sees_what_it_saw_in_play_until_its_words_are_erased(server, owner):
    session, link = owner.open(study("replayed-live"))
    society, seen = f"/sessions/{session}/societies/1", []
    async with join(f"{link}?id=ann") as me:
        async for ask in me:
            if ask.name in ("strategy", "donation"):
                seats = owner.get(f"{society}/replay")["seats"]
                [seat] = (row["seat"] for row in seats if row["occupant"]["kind"] == "person")
                seen.append(owner.get(f"{society}/seats/{seat}")["view"])
                # Following it live must leave the earlier steps as they were.
                assert not owner.get(f"{society}/replay?seat={seat}")["ended"]
            await me.answer(ask, SECRET if ask.name == "strategy" else ask.sample())

    own = [m for m in walk(owner, session, f"&seat={seat}") if m["decision"]]
    assert [moment["view"] for moment in own] == seen and len(seen) >= 3
    assert {moment["decision"]["source"] for moment in own} == {"human"}
    other = list(walk(owner, session, f"&seat={seat % 4 + 1}"))
    assert "human" not in {m["decision"]["source"] for m in other if m["decision"]}
    assert SECRET not in json.dumps(other[:2])

    page = f"/console{society}/replay/?step={own[0]['step']}"
    assert SECRET not in owner.http.get(page).text and SECRET in words(owner.http.get(page))
    [person] = owner.get(f"/sessions/{session}/participants")
    pay_by_hand(server, session)
    erased = owner.api.post(f"/sessions/{session}/participants/{person['id']}/erase")
    assert erased.status_code == 204, erased.text
    assert "[erased]" in words(owner.http.get(page))
    for query in ("", f"&seat={seat}"):
        assert "secret plan" not in json.dumps(list(walk(owner, session, query)))


async def test_a_seat_keeps_its_private_labels_and_its_long_history(owner):
    toml = study("shuffled", game="public_goods") + "rounds = 40\npunishment = true"
    session, link = owner.open(toml)
    async with join(f"{link}?id=cy") as me:
        await play_until(me)
    society = f"/sessions/{session}/societies/1"
    end = owner.get(f"{society}/replay")["steps"]
    above = owner.get(f"{society}/replay?step={end - 1}")["decision"]
    seat = above["seat"]
    own = owner.get(f"{society}/replay?decision={above['decision']}&seat={seat}")["decision"]
    assert own["name"] == "punishment" and own["chosen"] == above["chosen"]
    assert "Player A" in own["in_words"] and "Player A" not in above["in_words"]

    whole = owner.get(f"{society}/seats/{seat}")["view"]
    last = f"{society}/replay?step={end}&seat={seat}"
    assert owner.get(f"{last}&history=all")["view"] == whole
    latest = owner.get(last)
    assert latest["earlier"] and latest["view"]["history"] == whole["history"][latest["earlier"] :]


async def test_stepping_in_a_browser(server, owner, run, browser):
    session, tables = run
    last = len(tables["decisions"]) + 1
    page = await visit(browser, server, f"/console/sessions/{session}/societies/1/")
    failed = next(row for row in tables["decisions"] if row["source"] == "model_failure")
    await page.get_by_title(f"Replay decision {failed['decision']}", exact=True).click()
    decision, position = page.locator("#decision"), page.locator("#position")
    for text in (failed["decision"], "No choice. Default", "Failed: parse", "<b>No idea.</b>"):
        await expect(decision).to_contain_text(text)
    await expect(page.get_by_role("button", name="Play")).to_be_visible()
    await page.evaluate("window.neverReloaded = true")
    await audit(page, "replay-above")

    await page.get_by_label("Seen from").select_option(failed["seat"])
    await expect(page.locator("#asks")).to_contain_text("A number from")
    await decision.get_by_text("Prompt", exact=True).first.click()
    await audit(page, "replay-seat")
    await page.go_back()
    await expect(page.locator("#seats")).to_be_visible()

    await page.get_by_role("link", name="First").click()
    await page.wait_for_url("**/replay/?step=1")
    for _ in range(3):  # With no wait between them.
        await page.keyboard.press("ArrowRight")
    await expect(position).to_contain_text(f"Step 4 of {last}")
    await page.keyboard.press("ArrowLeft")
    await page.wait_for_url("**/replay/?step=3")
    await expect(position).to_contain_text(f"Step 3 of {last}")
    await page.get_by_label("Generation").fill("2")
    await page.get_by_label("Round").fill("9")
    await page.get_by_role("button", name="Go").click()
    await expect(page.locator("#missed")).to_contain_text("generation 2, round 9")
    await page.get_by_label("Generation").fill("2")
    await page.get_by_label("Round").fill("2")
    await page.get_by_role("button", name="Go").click()
    await expect(position).to_contain_text("Generation 2 of 2, round 2 of 2")

    await page.get_by_role("slider").fill(str(last - 2))
    await expect(position).to_contain_text(f"Step {last - 2} ")
    await page.get_by_label("Play at").select_option("200")
    await page.get_by_role("button", name="Play").click()
    await expect(position).to_contain_text("The end")
    await expect(page.get_by_role("button", name="Play")).to_be_visible()
    await expect(page.get_by_role("slider")).to_have_value(str(last))
    assert await page.evaluate("window.neverReloaded")
    await audit(page, "replay-end")

    live, link = owner.open(study("followed"))
    async with join(f"{link}?id=bo") as me:
        ask = await play_until(me, "donation")
        await page.goto(f"{server.url}/console/sessions/{live}/societies/1/replay/")
        await page.get_by_role("link", name="Last").click()
        await expect(position).to_contain_text("The latest so far")
        await page.get_by_label("Play at").select_option("200")
        await page.get_by_role("button", name="Play").click()
        await me.answer(ask, ask.sample())
        await play_until(me)
    await expect(position).to_contain_text("The end")


def test_a_change_of_rules_is_not_a_new_part(server, owner):
    toml = """
    name = "changed"
    societies = 1
    agents.saint.bot = "cooperator"
    treatments = [{ name = "only", players = { saint = 2 } }]

    [[parts]]
    game = "donor"
    generations = 2
    strategies = false
    plays = 1
    rounds = 1
    schedule = [{ generation = 2, set = { multiplier = 3 } }]
    """
    session = server.json("run", server.study(toml), "--out", server.folder / "changed")["session"]
    give_to_owner(server, session)
    told = json.dumps(list(walk(owner, session)))
    assert told.count("Part 1 began") == told.count("The rules of part 1 changed.") == 1
