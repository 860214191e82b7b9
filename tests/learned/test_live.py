"""People play against learned agents on a real server."""

import asyncio
import json

import pytest

from tests.console.researcher import (
    Researcher,
    api_client,
    new_token,
    signed_in,
    with_superuser,
    words,
)
from tests.learned.fake import write
from tests.learned.studies import RL, said, study
from tests.support.people import finish, reach, take_part, until
from tests.support.server import read_tables
from torbel.client import join


def talking(ask):
    return {"message": "I want the hats", "action": "say"} if ask.name == "move" else ask.sample()


@pytest.fixture(scope="module")
def database(migrated_postgresql):
    """Weights are the only binary column, so the other database gets its turn here."""
    return migrated_postgresql


async def test_a_slow_move_holds_up_no_other_society_and_outlives_the_server(torbel):
    gate = torbel.folder / "gate"
    write(torbel.folder / "slow", gate=str(gate))
    write(torbel.folder / "rl")
    torbel.start()
    slow, slow_url = torbel.open(study("human = 1, rl = 1", 'rl = { learned = "slow" }'))
    _, quick_url = torbel.open(study("human = 1, rl = 1", RL))
    write(torbel.folder / "slow", "changed")
    waiting = asyncio.create_task(take_part(slow_url, "a", talking))
    await until(lambda: list(torbel.folder.glob("gate.*")))
    async with join(f"{quick_url}?id=b") as me:
        seen = []
        await finish(me, lambda ask: seen.append(json.dumps(me.view)) or talking(ask))
    assert me.outcome == "completed" and not waiting.done()
    assert all(words in "".join(seen) for words in ("(trained program)", "were trained to play"))
    torbel.kill()
    gate.touch()
    await asyncio.to_thread(torbel.start)
    assert (await waiting).outcome == "completed"
    tables = torbel.export(slow)
    assert {(source, words[:5]) for source, words in said(tables, "rl")} == {("learned", "alpha")}

    first = next(row["decision"] for row in tables["decisions"] if row["name"] == "move")
    change = "--decision", first, "--answer", json.dumps({"message": "Hi", "action": "say"})
    torbel.json("fork", slow, *change, "--stand-in", "rl", "--out", "fork")
    sources = {row["source"] for row in read_tables(torbel.folder / "fork")["decisions"]}
    assert sources == {"fork", "learned", "substitute"}


async def test_people_play_on_past_a_failure_which_is_no_choice(server):
    write(server.folder / "broken", raises=True)
    session, url = server.open(study("human = 1, rl = 1", 'rl = { learned = "broken" }'))
    assert (await take_part(url, "a", talking)).outcome == "completed"
    rows = server.export(session)["decisions"]
    moves = [row for row in rows if (row["agent"], row["name"]) == ("rl", "move")]
    found = {(row["source"], row["failure"], row["chosen"]) for row in moves}
    assert found == {("model_failure", "policy", "")}
    assert "not a number" in server.log

    with signed_in(with_superuser(server)) as http, api_client(server, new_token(http)) as api:
        page = words(http.get(f"/console/sessions/{session}/societies/1/"))
        assert "rl (learned policy)" in page and "Learned policy" in page
        assert "scripted" not in page.lower()
        refused = Researcher("", http, api).upload(study("rl = 2", 'rl = { learned = "broken" }'))
        assert "An upload cannot have a learned policy" in refused.text


async def test_it_substitutes_with_hidden_seats(server):
    people = 'dropout = "substitute"\nsubstitute = "rl"\ndropout_after = 1\npace_seconds = 0.01'
    part, hidden = "seconds = 0.5\nmax_turns = 10", 'disclosure = "maybe"'
    write(server.folder / "rl", action="say")
    text = study("human = 1, rl = 1", RL, people=people, part=part, treatment=hidden)
    session, url = server.open(text)
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "instructions"), True)
        await until(lambda: me.view["stage"] not in ("consent", "instructions", "lobby"))
    assert "trained" not in json.dumps(me.view)
    ended = "SELECT 1 FROM live_log l JOIN live_society s ON s.log_id = l.id WHERE outcome != ''"
    await until(lambda: server.sql(f"{ended} AND s.session_id = ?", session))
    rows = server.export(session)["decisions"]
    assert {"learned", "substitute"} <= {row["source"] for row in rows if row["agent"] == "rl"}
