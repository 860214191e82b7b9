"""With hidden seats, nothing but play itself tells a person who holds the others."""

import asyncio
import json
import re
import time
from random import Random

import pytest

from tests.support.clock import LIMIT, skip
from tests.support.people import finish, reach, study, until, wire
from tests.support.providers import StandIn
from tests.support.server import eventually
from torbel.client import join


def hidden(toml, disclosure="maybe", more=""):
    return toml.replace('name = "only"', f'name = "only"\ndisclosure = "{disclosure}"\n{more}')


def shape(value):
    """The value's structure and wording, with its numbers left out."""
    if isinstance(value, dict):
        return {key: shape(item) for key, item in value.items() if key != "id"}
    if isinstance(value, list):
        return [shape(item) for item in value]
    return re.sub(r"[\d.,]+", "#", json.dumps(value))


async def watch(url, id, waits):
    """Play by a bare socket, and return every view frame that came. `waits` gets an item
    each time that the page has begun to wait for the others."""
    async with wire(url, id) as me:
        while not me.view.get("exit"):
            frame = await me.expect(lambda frame: True)
            if frame["type"] == "ping":
                await me.send(type="pong")
            if frame.get("waiting") and frame.get("asks") == []:
                waits.append(frame)
            for ask in frame.get("asks", ()):
                guess = dict.fromkeys(ask["field"].get("fields", ()), True)
                value = {"contribution": 5, "guess": guess}.get(ask["name"], True)
                await me.send(type="answer", ask=ask["id"], value=value)
        return [frame for frame in me.frames if frame["type"] == "view"]


async def test_frames_have_the_same_shape_whoever_holds_the_other_seats(server):
    part = 'game = "public_goods"\nrounds = 3\nshuffle_labels = false'

    # By the number of other people. They answer after the watcher, who else would not wait at all.
    waits = {3: [], 0: [], 1: []}

    def after_the_watcher(request):
        if round := re.search(r"It is round (\d)", request.texts[-1]):
            eventually(lambda: len(waits[0]) >= int(round[1]))

    async def follow(url, id, seen):
        async with join(f"{url}?id={id}") as me, asyncio.timeout(120):
            async for ask in me:
                if ask.name == "contribution":
                    await until(lambda ask=ask: len(seen) >= ask.round)
                await me.answer(ask, ask.sample())

    async def watch_among(url, others):
        following = (follow(url, n, waits[others]) for n in range(others))
        frames, *_ = await asyncio.gather(watch(url, "me", waits[others]), *following)
        return frames

    sessions = []
    with StandIn(handler=after_the_watcher) as provider:
        agents = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\n'
        # Each session is of a study that also has the other kinds, as a real one would be.
        agents += '[[treatments]]\nname = "unused"\nplayers = { m = 2, random = 2 }'
        for players, others in (
            ("human = 4", 3),
            ("human = 1, m = 3", 0),
            ("human = 2, random = 2", 1),
        ):
            _, url = server.open(
                hidden(study(players, part, people="pace_seconds = 0.2", more=agents))
            )
            sessions.append((url, others))
        seen = await asyncio.gather(*(watch_among(*session) for session in sessions))

    def in_play(frames):
        stages, stage = [], None
        for frame in frames:
            stage = frame.get("stage", stage)
            stages += [shape(frame)] if stage == "play" and "stage" not in frame else []
        return stages

    assert len(in_play(seen[0])) >= 4
    assert in_play(seen[0]) == in_play(seen[1]) == in_play(seen[2])
    for frames in seen:
        before_debrief = frames[
            : next(n for n, f in enumerate(frames) if f.get("stage") == "debrief")
        ]
        assert not re.search(
            r"\((AI|bot|person)\)|human|model|random",
            json.dumps(before_debrief).replace("at random", ""),
        )
        assert all(frame["lobby"]["needed"] is None for frame in frames if frame.get("lobby"))


async def test_agents_seem_to_take_a_survey_in_the_middle_of_a_study_too(server):
    parts = 'game = "survey"\nquestions = [{ name = "a", text = "?" }, { name = "b", text = "?" }]'
    parts += f'\n[[parts]]\ngame = "public_goods"\nrounds = 1\nseconds = {LIMIT}'
    toml = hidden(study("human = 1, random = 3", parts, people="pace_seconds = 60"))
    session, url = server.open(toml)
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "survey")
        await me.answer(ask, ask.sample())
        waiting = await until(lambda: me.view["waiting"])
        assert 100 < waiting["seconds_left"] <= 120
        skip(server, session)
        await me.answer(await reach(me, "contribution"), 0)
        skip(server, session)
        assert (await finish(me)).outcome == "completed"


TURNS = """
from torbel.engine import *

@game(group=2)
async def turns(table, settings):
    "Take turns to pick a number."
    for _ in table.rounds(12):
        for seat in table.seats:
            number = await table.ask(seat, "pick", Integer("Pick.", 0, 9, default=0))
            table.tell(table.seats, Note("{who} picked {n}.", who=seat, n=number))
"""


async def partner_times(server, disclosure, pairs):
    """How long each watcher waited for each of their partner's turns, by the kind of partner."""
    (server.folder / "turns.py").write_text(TURNS)
    bots = '[[treatments]]\nname = "bot"\nplayers = { human = 1, random = 1 }\n'
    bots += f'disclosure = "{disclosure}"'
    toml = study(
        "human = 2", 'game = "turns.py:turns"', f"societies = {pairs}", "pace_seconds = 0.15", bots
    )
    session, url = server.open(hidden(toml, disclosure))

    async def simulated_person(id):
        random, waits, answered = Random(id), [], None
        async with join(f"{url}?id={id}") as me:
            async for ask in me:
                if ask.name == "pick":
                    waits += [time.monotonic() - answered] if answered else []
                    await asyncio.sleep(0.3 + random.lognormvariate(-1.5, 0.6))
                await me.answer(ask, ask.sample())
                answered = time.monotonic() if ask.name == "pick" else None
        return waits

    waits = await asyncio.gather(*map(simulated_person, range(3 * pairs)))
    arms = {row["external_id"]: row["treatment"] for row in server.export(session)["payments"]}
    return [(wait, arms[str(id)] == "bot") for id, seen in enumerate(waits) for wait in seen]


def accuracy(samples):
    """Learn the best threshold on one half, and give its balanced accuracy on the other."""

    def score(threshold, part):
        hits = [
            [(wait < threshold) == bot for wait, bot in part if bot == kind]
            for kind in (True, False)
        ]
        return sum(sum(kind) / len(kind) for kind in hits) / 2

    train, test = samples[::2], samples[1::2]
    best = max(
        (wait for wait, _ in train), key=lambda threshold: abs(score(threshold, train) - 0.5)
    )
    return score(best, test) if score(best, train) > 0.5 else 1 - score(best, test)


@pytest.mark.long("sqlite")
async def test_timing_tells_agents_from_people_no_better_than_chance(server):
    # 330 held-out waits give a standard error near 0.03. Labelled seats are the control.
    assert accuracy(await partner_times(server, "maybe", 20)) < 0.6
    assert accuracy(await partner_times(server, "labelled", 3)) > 0.9


@pytest.mark.parametrize(
    ("disclosure", "words"),
    [
        ("labelled", "Bots that follow a fixed rule: 5"),
        ("count", "the number that are computer programs is 5"),
        ("maybe", "may include computer programs"),
    ],
)
async def test_the_exact_wording_is_stored_and_guesses_follow_hidden_seats(
    server, disclosure, words
):
    session, url = server.open(
        hidden(study("human = 1, random = 5", people="pace_seconds = 0.01"), disclosure)
    )
    async with join(f"{url}?id=a") as me:
        debrief = await reach(me, "debrief")
    tables = server.export(session)
    stored = tables["participants"][0]["disclosure"]
    assert words in stored and "paid to nobody" in stored
    assert ("computer programs was 5" in debrief.text) == (disclosure != "labelled")
    guesses = [(row["was_agent"], row["source"]) for row in tables.get("guesses", [])]
    # With this seed, one of the five never comes up.
    assert guesses == ([] if disclosure == "labelled" else [("true", "human")] * 4)


async def test_a_false_claim_needs_permission_a_reference_and_a_debrief(server):
    def claiming(**sections):
        return hidden(study("human = 1, random = 5", **sections), "count", "claimed_agents = 0")

    refused = json.loads(server.command("validate", server.study(claiming()), "--json").stdout)
    keys = {problem["key"] for problem in refused["problems"]}
    assert keys == {"ethics.deception", "ethics.reference", "participants.debrief"}
    (server.folder / "debrief.md").write_text("We misled you.")
    people, ethics = (
        'debrief = "debrief.md"\npace_seconds = 0.01',
        '[ethics]\ndeception = true\nreference = "R1"',
    )
    _, url = server.open(claiming(people=people, more=ethics))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "strategy")
        assert "computer programs is 0" in json.dumps(me.view["pins"])
        await me.answer(ask, "Mine")
        debrief = await reach(me, "debrief")
    for words in ("We misled you.", "computer programs was 5", "was not true"):
        assert words in debrief.text


async def test_a_held_answer_is_acknowledged_at_once_and_survives_a_crash(torbel):
    torbel.start()
    part = f'game = "public_goods"\nrounds = 1\nseconds = {LIMIT}'
    session, url = torbel.open(
        hidden(study("human = 1, random = 3", part, people="pace_seconds = 60"))
    )
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "contribution"), 7)
        torbel.kill()
        assert not torbel.sql("SELECT 1 FROM live_entry WHERE event LIKE '%\"paid\"%'")
        skip(torbel, session)
        torbel.start()
        await finish(me)
    assert [r["chosen"] for r in torbel.export(session)["decisions"] if r["agent"] == "human"] == [
        "7"
    ]
