"""A model is asked each decision that people made, in their place."""

import asyncio
import json
import subprocess
import sys

import pytest

from tests.support.own_games import write_game
from tests.support.people import finish, reach, study, take_part
from tests.support.providers import Fail, Say, StandIn, answer
from tests.support.server import eventually, restore_over
from torbel.client import join

GAME = """
    said = await table.ask_all("say", Text("Say something."))
    for seat in table.seats:
        table.tell(table.others(seat), Said(seat, said[seat]))
    for _ in table.rounds(2):
        picks = await table.ask_all("pick", Integer("Pick a number.", 0, 999, 0))
        for seat in table.seats:
            table.vars(seat)["picked"] = picks[seat]
            table.tell(table.others(seat), Note("They picked {n}.", n=picks[seat]))
"""
PARTS = """game = "own.py:own"
[[parts]]
game = "survey"
questions = [{ name = "town", text = "Where do you live?" }]"""
TEMPLATE = "You live in {{ town }}."
CONSENTING = '[ethics]\ntwins = ["anthropic"]'
PICKS = {"ann": [111, 222], "bob": [333, 444]}
PRICED = 'model = "openai-chat:m"\noutput_price = 0\nconcurrency = 1'


def answering(id):
    picks = iter(PICKS[id])
    given = {"say": f"Greetings from {id}", "survey": {"town": f"{id}ville"}, "consent": True}
    return lambda ask: next(picks) if ask.name == "pick" else given.get(ask.name, True)


def opened(server, more=""):
    write_game(server.folder, GAME)
    return server.open(study("human = 2", PARTS, more=more).replace('"3.00"', '"0"'))


async def played(server, more=""):
    session, url = opened(server, more)
    await asyncio.gather(*(take_part(url, id, answering(id)) for id in PICKS))
    eventually(lambda: has_ended(server, session))
    return session


def has_ended(server, session):
    return not server.sql("SELECT 1 FROM live_log WHERE session_id = ? AND outcome = ''", session)


@pytest.fixture(scope="module")
async def session(server):
    return await played(server, CONSENTING)


def twins(server, session, provider, name, *flags, persona=TEMPLATE):
    model = "--model", "openai-chat:m", "--base-url", provider.url(), "--persona", persona
    return server.command("twins", session, "--agent", name, *model, *flags, "--json")


def rows_of(server, session, name):
    return [row for row in server.export(session)["twins"] if row["agent"] == name]


def test_a_twin_knows_what_the_person_knew_and_is_bought_once(server, session):
    with StandIn() as provider:
        first = twins(server, session, provider, "plain", "--first")
        assert len(provider.requests) == 2 and "after play began: town" in first.stderr
        for _ in range(2):
            assert json.loads(twins(server, session, provider, "plain").stdout)["predicted"] == 6
        assert len(provider.requests) == 6
        assert "another persona" in twins(server, session, provider, "plain", persona="Hi").stderr
    tables = server.export(session)
    rows = [row for row in tables["twins"] if row["agent"] == "plain"]
    assert [(r["decision"], r["chosen"], r["participant"]) for r in rows] == [
        (r["decision"], r["chosen"], r["participant"]) for r in tables["decisions"]
    ]
    assert [r["first"] for r in rows] == ["true"] * 2 + ["false"] * 4
    assert [(r["predicted"], r["source"]) for r in rows[2:]] == [("499", "model")] * 4
    assert not tables["model_calls"]
    sent = {c["decision"]: str(c["prompt"]) for c in tables["twin_calls"] if c["agent"] == "plain"}
    prompts = {row["chosen"]: sent[row["decision"]] for row in rows}

    def holds(chosen):
        words = ("annville", "bobville", "from ann", "from bob", "111", "222", "333", "444")
        return [word for word in words if word in prompts[chosen]]

    assert holds("Greetings from ann") == ["annville"]
    assert holds("111") == ["annville", "from ann", "from bob"]
    assert holds("444") == ["bobville", "from ann", "from bob", "111", "333"]


def test_a_failure_is_no_answer_and_only_a_providers_is_asked_again(server, session):
    with StandIn(Say("No.", "refusal"), Fail(400)) as provider:
        stopped = twins(server, session, provider, "failing", "--asks", "pick")
        assert stopped.returncode and "The provider failed (request)" in stopped.stderr
        assert not twins(server, session, provider, "failing", "--asks", "pick").returncode
    rows = rows_of(server, session, "failing")
    assert len(provider.requests) == 5
    assert sorted((row["predicted"], row["source"], row["failure"]) for row in rows) == [
        ("", "model_failure", "refusal"),
        *[("499", "model", "")] * 3,
    ]


def test_the_cap_holds_over_all_runs(server, session):
    with StandIn() as provider:
        file = server.study(f'[agents.capped]\n{PRICED}\nbase_url = "{provider.url()}"')
        command = "twins", session, "--agent", "capped", "--study", file, "--input-price", "1000"
        capped = server.command(*command, "--max-cost", "4.5")
        assert "They cost at most $" in capped.stderr and "Raise the cap" in capped.stderr
        bought = len(provider.requests)
        assert 0 < bought <= 4 and server.command(*command).returncode
        assert len(provider.requests) == bought
        assert float(server.json(*command, "--max-cost", "20")["cost"]) == 6
        assert len(provider.requests) == 6


@pytest.mark.parametrize(
    "persona, flags, words",
    [
        ("{{ twon }}", [], "Did you mean 'town'?"),
        ("You live in {town}.", [], "double braces"),
        ("{{ picked }}", [], "no such survey answer or starting variable"),
        (TEMPLATE, ["--asks", "pik"], "Did you mean 'pick'?"),
    ],
)
def test_mistakes_are_found_before_any_call(server, session, persona, flags, words):
    with StandIn() as provider:
        assert words in twins(server, session, provider, "bad", *flags, persona=persona).stderr
    assert not provider.requests


async def test_only_a_provider_that_the_consent_form_named_gets_anything(server, session):
    _, url = opened(server, CONSENTING)
    async with join(f"{url}?id=cy") as me:
        assert "predict decisions: Anthropic." in str((await reach(me, "consent")).show)
    with StandIn() as provider:
        keyed = server.beside()
        keyed.environment |= provider.environment()
        command = "twins", session, "--first", "--model"
        refused = keyed.command(*command, "openai:gpt-4o-mini")
        assert "may go to OpenAI" in refused.stderr and not provider.requests
        assert keyed.json(*command, "anthropic:claude-sonnet-4-6")["predicted"] == 2


async def test_nothing_of_someone_who_withdrew_is_sent(server):
    session, url = opened(server)

    async def withdraw():
        async with join(f"{url}?id=bob") as me:
            await me.answer(await reach(me, "say"), "Greetings from bob")
            await reach(me, "pick")
            await me.withdraw()
            await finish(me)

    await asyncio.gather(take_part(url, "ann", answering("ann")), withdraw())
    eventually(lambda: has_ended(server, session))
    with StandIn() as provider:
        assert "someone who withdrew" in twins(server, session, provider, "twin").stderr
    assert [row["chosen"] for row in rows_of(server, session, "twin")] == ["Greetings from ann"]
    assert len(provider.requests) == 1 and "bob" not in str(provider.requests[0].body)


async def test_those_who_were_matched_afterwards_are_twinned_from_their_own_logs(server):
    parts = 'game = "prisoners_dilemma"\nrounds = 1\nmatch = "afterwards"'
    session, url = server.open(study("human = 2", parts))
    for id in PICKS:
        await take_part(url, id)
    eventually(lambda: has_ended(server, session))
    with StandIn() as provider:
        twins(server, session, provider, "twin", persona="")
    assert [row["first"] for row in rows_of(server, session, "twin")] == ["true"] * 2


async def test_erasure_reaches_the_twins_of_a_group_that_ended_in_a_fault(server):
    game = """
    picks = await table.ask_all("pick", Integer("Pick a number.", 0, 999, 0))
    if sorted(picks.values()) == [111, 333]:
        raise ValueError("bug")
"""
    write_game(server.folder, game, 'match="afterwards"')
    session, url = server.open(study("human = 2", 'game = "own.py:own"').replace('"3.00"', '"0"'))
    for id in PICKS:
        await take_part(url, f"faulty-{id}", answering(id))
    server.command("settle", session)
    eventually(lambda: has_ended(server, session))
    assert server.sql("SELECT 1 FROM live_log WHERE session_id = ? AND outcome = 'fault'", session)
    with StandIn() as provider:
        twins(server, session, provider, "before", persona="")
        server.json("erase", "--id", "faulty-bob", "--yes")
        twins(server, session, provider, "after", persona="")
    assert len(provider.requests) == 2 + 1
    calls = server.export(session)["twin_calls"]
    assert sorted(bool(call["prompt"]) for call in calls) == [False, True, True]


async def test_erasure_reaches_twins_also_after_a_restore(torbel):
    def repeating(request):
        told = " ".join(request.texts)
        return answer(told[-90:] + request.texts[0][-20:] if "Pick a" not in told else 5, told)

    def stored():
        return json.dumps([torbel.sql(f"SELECT * FROM {table}") for table in torbel.tables()])

    with torbel:
        session = await played(torbel)
    with StandIn(handler=repeating) as provider:
        assert not twins(torbel, session, provider, "twin").returncode
    torbel.json("backup", backup := torbel.folder / "backup.zip")
    assert "bobville" in stored()
    torbel.json("erase", "--id", "bob", "--yes")
    for _ in range(2):
        assert "bobville" not in stored() and "from bob" not in stored()
        rows = rows_of(torbel, session, "twin")
        assert [row["predicted"] for row in rows[2:]] == ["5"] * 4
        assert sum("annville" in row["predicted"] for row in rows) == 1
        restore_over(torbel, backup)


def test_python_gives_the_pairs_and_what_each_twin_was_told(server, session):
    script = """
import sys, torbel
session, url = sys.argv[1:]
agent = {"model": "openai-chat:m", "base_url": url, "persona": "In {{ Town }}.", "personas": object}
pairs = torbel.twins(session, agent, name="py", asks="pick").table("twins").query("agent == 'py'")
print(min((r.chosen, r.predicted) for r in pairs.itertuples()))
"""
    with StandIn() as provider:
        command = [sys.executable, "-c", script, session, provider.url()]
        done = subprocess.run(command, env=server.environment, capture_output=True, text=True)
    assert done.stdout == "(111, 499)\n", done.stderr
    assert "own `personas` is not used" in done.stderr
    assert any("In annville." in str(request.texts) for request in provider.requests)
