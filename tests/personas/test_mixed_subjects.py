"""From a session's people, their twins and a table of personas to an estimate."""

import asyncio
import json
import re
import subprocess
import sys

import pytest

from tests.personas.test_twins import has_ended
from tests.support.own_games import write_game
from tests.support.people import study, take_part
from tests.support.providers import Say, StandIn, answer
from tests.support.server import eventually
from torbel.stats.balance import imbalance
from torbel.stats.mixed import mixed_effect, mixed_subjects

GAME = """
    await table.ask_all("pick", Integer("Pick a number.", 0, 999, 0))
    await table.ask_all("again", Integer("Pick another.", 0, 999, 0))
"""
OWN = """
    for seat in table.seats:
        table.tell([seat], Note("You are {n}.", n=table.vars(seat)["age"]))
    await table.ask_all("pick", Integer("Pick a number.", 0, 999, 0))
"""
PARTS = """game = "survey"
questions = [{ name = "age", text = "Your age?", low = 0, high = 99 }]
[[parts]]
game = "own.py:own"
"""
TEMPLATE = "You are aged {{ age }}."
AGES = [20, 26, 32, 38, 44, 50, 56, 62]


def pick(age):
    return 2 * age + age % 5


async def played(server, game, ages, societies=1, more="", parts=PARTS):
    write_game(server.folder, game)
    text = study(f"human = {len(ages) // societies}", parts, more=more)
    session, url = server.open(text.replace('"3.00"', '"0"'))

    def answering(age):
        given = {"survey": {"age": age}, "pick": pick(age), "again": 1}
        return lambda ask: given.get(ask.name, True)

    await asyncio.gather(*(take_part(url, f"p{age}", answering(age)) for age in ages))
    eventually(lambda: has_ended(server, session))
    return session


@pytest.fixture(scope="module")
async def session(server):
    return await played(
        server, GAME, AGES, 2, '[[treatments]]\nname = "other"\nplayers = { human = 4 }'
    )


def age_in(request):
    return int(re.search(r"aged (\d+)", " ".join(request.texts))[1])


def biased(request):
    return answer(age_in(request) + 300)


def twins(server, session, provider, name, ages, *flags):
    table = server.folder / "people.csv"
    table.write_text("id,age\n" + "".join(f"r{age},{age}\n" for age in ages))
    model = "--model", "openai-chat:m", "--base-url", provider.url(), "--persona", TEMPLATE
    return server.command("twins", session, "--agent", name, *model, "--personas", table, *flags)


def test_personas_get_the_twins_prompts_and_give_the_estimate(server, session):
    with StandIn(handler=biased) as provider:
        done = twins(server, session, provider, "twin", range(20, 60), "--first")
        assert len(provider.requests) == 8 + 2 * 40, done.stderr
        twins(server, session, provider, "twin", range(20, 64), "--first")
        assert (
            "lacks or has changed" in twins(server, session, provider, "twin", range(21, 64)).stderr
        )
        assert len(provider.requests) == 8 + 2 * 44
    tables = server.export(session)
    prompts = {True: set(), False: set()}
    for call in tables["twin_calls"]:
        prompts[bool(call["persona"])].add(re.sub(r"aged \d+", "", str(call["prompt"])))
    assert prompts[True] == prompts[False]
    only = [row for row in tables["twins"] if row["persona"]]
    assert {(r["decision"], r["participant"], r["chosen"]) for r in only} == {("", "", "")}
    assert all(int(row["predicted"]) == int(row["persona"][1:]) + 300 for row in only)

    plan = "--budget", "400", "--person-cost", "2", "--run-cost", "0.01"
    found = server.json("mixed", session, "--ask", "pick", *plan)
    first, second, effect = found["estimates"]

    def cases(row):
        pairs = [r for r in tables["twins"] if r["treatment"] == row["treatment"] and r["chosen"]]
        return *([int(r[c]) for r in pairs] for c in ("chosen", "predicted")), range(320, 364)

    for row, expected in [
        (first, mixed_subjects(*cases(first))),
        (effect, mixed_effect(cases(second), cases(first))),
    ]:
        assert (row["low"], row["high"]) == pytest.approx(expected.interval)
        assert row["estimate"] == pytest.approx(expected.estimate)
    # Whichever four people came first, the model's own mean of 341.5 leaves no trace.
    assert pick(AGES[0]) < first["estimate"] < pick(AGES[-1])
    assert (effect["against"], effect["people"], effect["runs"]) == (first["treatment"], 8, 88)
    assert [row["people_only"] for row in found["plan"]] == [100, 100]
    assert "not a first decision" in server.command("mixed", session, "--ask", "again").stderr


def test_another_population_is_refused_before_any_call(server, session):
    with StandIn() as provider:
        refused = twins(server, session, provider, "old", range(65, 99))
    assert "not of one population: age" in refused.stderr and not provider.requests


def test_the_participants_own_rows_are_refused(server, session):
    with StandIn() as provider:
        refused = twins(server, session, provider, "same", AGES)
    assert "just the participants' own" in refused.stderr and not provider.requests


async def test_answers_from_after_play_are_refused(server):
    parts = "\n[[parts]]\n".join(reversed(PARTS.split("[[parts]]")))
    session = await played(server, GAME, AGES[::2], parts=parts)
    with StandIn() as provider:
        refused = twins(server, session, provider, "twin", range(20, 60))
    assert "only what was known before play" in refused.stderr and not provider.requests


async def test_a_persons_own_answer_reaches_no_persona(server):
    session = await played(server, OWN, AGES[::2])
    with StandIn() as provider:
        refused = twins(server, session, provider, "twin", range(20, 60))
    assert "not all shown the same" in refused.stderr and not provider.requests


SCRIPT = """
import sys, pandas as pd, torbel
from types import SimpleNamespace as Fake
bars = []
shown = Fake(update=lambda bar, raw: bars.append(bar["text/plain"]))
frame = pd.DataFrame({"id": range(12), "age": [21.234 + 4 * n for n in range(12)]})
sys.modules["IPython"] = Fake(get_ipython=lambda: Fake(kernel=1))
sys.modules["IPython.display"] = Fake(display=lambda *a, **k: shown)
session, url, template = sys.argv[1:]
agent = {"model": "openai-chat:m", "base_url": url, "persona": template}
torbel.twins(session, agent, name="failing", first=True, personas=frame)
print(bars[-1])
torbel.mixed(session, "pick", name="failing")
"""


def test_in_python_failures_are_never_answers(server, session):
    def failing(request):
        return Say("No.", "refusal") if age_in(request) in (21, 25, 29) else biased(request)

    with StandIn(handler=failing) as provider:
        command = [sys.executable, "-c", SCRIPT, session, provider.url(), TEMPLATE]
        done = subprocess.run(command, env=server.environment, capture_output=True, text=True)
    assert "0 of 4 twins and 3 of 12 personas" in done.stderr and "100%" in done.stdout
    assert any("aged 21.234." in json.dumps(request.texts) for request in provider.requests)


@pytest.mark.parametrize(
    "others, words",
    [
        (["a", "b"] * 100, ""),
        (["a"] * 200, "x is 'a' for 50% and 100%"),
        (["a", "b", None, None] * 50, "x is empty for 0% and 50%"),
    ],
)
def test_balance_sees_categories_and_gaps(others, words):
    assert imbalance([{"x": x} for x in "ab" * 20], [{"x": x} for x in others]) == words
