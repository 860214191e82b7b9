"""Going over a model's context, and memory in whole runs. The provider is a loopback stand-in."""

import json

import pytest

from tests.support.crowd import pay_by_hand
from tests.support.people import study, take_part
from tests.support.providers import Fail, Say, StandIn, answer
from tests.support.server import eventually, read_tables
from torbel.engine import AskView, Integer
from torbel.engine.events import Place
from torbel.engine.view import Entry, View
from torbel.studies.estimate import estimate
from torbel.studies.reader import read_study
from torbel_agents import player
from torbel_agents.asking import always
from torbel_agents.context import Context
from torbel_agents.prompts import build_prompt
from torbel_agents.spec import ModelSpec

PICK = Integer("Pick.", 0, 9)
# As llama.cpp words it.
TOO_LONG = Fail(400, "request (9000 tokens) exceeds the available context size (8192 tokens)")


def prompt_of(spec):
    history = [
        Entry(Place(round=1 + n // 3), {"kind": "note", "text": f"News {n}: {'x' * 300}"})
        for n in range(8)
    ]
    view = View("Player 1", "", "The rules.", Place(), [], history, [])
    return build_prompt(view, AskView("", "", PICK, Place(round=4), [], {}), spec, "full")


@pytest.fixture
def ask(server, calls):
    def ask(**settings):
        spec = ModelSpec(model="openai-chat:gpt-4o-mini", max_tokens=100, **settings)
        return player.answer(
            spec,
            prompt_of(spec),
            PICK,
            seconds=None,
            log=calls.log,
            permit=always,
        )

    return ask


async def test_a_refused_prompt_is_sent_again_with_half_the_history(ask, server, calls):
    server.script += [TOO_LONG, Say("Prose."), TOO_LONG]
    assert not (await ask(attempts=2)).failure
    assert [(call.failure, call.dropped) for call in calls] == [
        ("context", 0), ("parse", 4), ("context", 4), ("", 6),
    ]  # fmt: skip
    assert (
        "so far:\n(Earlier messages are left out.)\n[round 2]\nNews 4"
        in server.requests[1].texts[1]
    )
    assert "left out.)\n[round 3]\nNews 6" in server.requests[3].texts[1]
    assert server.requests[3].texts == [message["content"] for message in calls[3].prompt]


async def test_a_refusal_of_the_bare_ask_is_a_failure(ask, server, calls):
    server.handler = lambda request: TOO_LONG
    assert (await ask()).failure == "context"
    assert [call.dropped for call in calls] == [0, 4, 6, 7, 8]


async def test_a_known_context_is_kept_to_beforehand(ask, server, calls):
    assert not (await ask(context_tokens=620)).failure
    [request], [call] = server.requests, calls
    assert call.dropped == 6 and "News 6" in request.texts[1] and "News 5" not in request.texts[1]
    size, room = len("".join(request.texts) + json.dumps(call.schema)), 3 * (620 - 100)
    assert size <= room < size + len(f"\n[round 2]\nNews 5: {'x' * 300}")
    assert (await ask(context_tokens=120)).failure == "context"
    assert len(server.requests) == 1 and (calls[1].failure, calls[1].dropped) == ("context", 8)


def test_a_published_context_needs_no_setting():
    spec = ModelSpec(model="openai:gpt-4o-mini")
    assert Context(spec, prompt_of(spec)).room == 128_000 - spec.max_tokens


def test_a_run_records_counts_reproduces_and_forks_it_all(torbel):
    def too_long(request):
        return (
            TOO_LONG if request.model == "full" and request.texts[1].count("[round") > 2 else None
        )

    with StandIn(handler=too_long) as provider:
        agents = "".join(
            f'[agents.{name}]\nmodel = "openai-chat:{name}"\nbase_url = "{provider.url()}"\n'
            f'memory = "{name}"\n{more}\n'
            for name, more in (("summary", "summary_every = 2"), ("full", ""))
        )
        part = 'game = "public_goods"\nrounds = 4'
        file = torbel.study(study("summary = 1, full = 1, cooperator = 2", part, more=agents))
        result = torbel.json("run", file, "--out", "out")
        tables, session = read_tables(torbel.folder / "out"), result["session"]
        assert (result["shortened_asks"], result["model_failures"]) == (1, 0)
        assert {(row["agent"], row["source"]) for row in tables["memories"]} == {
            ("summary", "model")
        }
        assert all(row["summary"] for row in tables["memories"])
        design = read_study(file)
        asked = {call["decision"] for call in tables["model_calls"]} - {None}
        assert estimate(design, design.study.treatments[0]).model_asks == len(asked) > 8

        bought, first = len(provider.requests), tables["decisions"][0]
        assert torbel.json("run", "--reproduce", session, "--out", "again")["same"]
        same = "--decision", first["decision"], "--answer", first["chosen"]
        torbel.json("fork", session, *same, "--out", "fork")
        assert len(provider.requests) == bought
        assert len(read_tables(torbel.folder / "fork")["memories"]) == len(tables["memories"])


async def test_a_summary_that_retells_a_persons_words_is_erased_with_them(torbel):
    def retold():
        return torbel.sql("SELECT 1 FROM live_text WHERE body LIKE '%street called%'")

    def retell(request):
        seen = "".join(request.texts)
        if "It is round 4" in seen:
            eventually(retold)  # With people, play does not wait for a summary.
        knows = "Write a summary" in seen and "quince" in seen.lower()
        return answer("Someone lives on a street called QUINCE.") if knows else None

    def choose(ask):
        return "I live in Quince Lane" if ask.name == "chat" else ask.sample()

    torbel.start()
    with StandIn(handler=retell) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\n'
        model += 'memory = "summary"\nsummary_every = 1'
        part = 'game = "public_goods"\nrounds = 4\nchat = true\nchat_messages = 1'
        session, url = torbel.open(study("human = 1, m = 1, cooperator = 2", part, more=model))
        assert (await take_part(url, "gone", choose)).outcome == "completed"
        eventually(lambda: not torbel.sql("SELECT 1 FROM live_log WHERE outcome = ''"))
    assert retold() and not torbel.sql("SELECT 1 FROM live_job")
    pay_by_hand(torbel, session)
    torbel.json("erase", "--id", "gone", "--yes")
    after = torbel.export(session)
    assert "quince" not in json.dumps(after).lower()
    assert "[erased]" in {row["summary"] for row in after["memories"]}
