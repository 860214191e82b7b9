"""Models in whole societies. The provider is a loopback stand-in, except where the test says."""

import asyncio
import json
import threading
import time
from collections import Counter
from contextlib import suppress

import pytest

from tests.support.people import study, take_part, until
from tests.support.providers import Fail, Say, Stall, StandIn, answer
from tests.support.server import read_tables
from tests.support.services import Redis
from torbel.client import Rejected, join

PRICED = "input_price = 0\noutput_price = 10000"


def agent(url, name="m", more=""):
    return f'[agents.{name}]\nmodel = "openai-chat:{name}-model"\nbase_url = "{url}"\n{more}\n'


def stand_in(provider, name="m", more=""):
    return agent(provider.url("openai-chat"), name, more)


@pytest.mark.long("sqlite")
async def test_a_person_plays_in_a_society_of_a_real_model(server, local_model):
    part = 'game = "donor"\ngenerations = 1\nrounds = 2\nplays = 2\nseconds = 600'
    toml = study(
        "human = 1, smollm2 = 3", part, more=agent(local_model, "smollm2", "max_tokens = 100")
    )
    session, url = server.open(toml)
    assert (await take_part(url, "a", patience=600)).outcome == "completed"
    tables = server.export(session)
    rows = [r for r in tables["decisions"] if r["agent"] == "smollm2" and r["name"] == "donation"]
    assert len(rows) == 6
    assert Counter(row["source"] for row in rows)["model"] >= 5
    assert [row["source"] for row in tables["strategies"]].count("model") >= 2
    calls = {call["decision"]: call for call in tables["model_calls"]}
    for row in rows:
        call = calls[row["decision"]]
        assert (
            call["input_tokens"] > 100 and 0 < call["output_tokens"] <= 100 and call["seconds"] > 0
        )
        assert "How much do you give" in json.dumps(call["prompt"])
        if row["source"] == "model":
            assert float(json.loads(call["reply"])["answer"]) == float(row["chosen"])


def test_the_call_log_proves_which_model_each_treatment_used(torbel):
    with StandIn() as provider:
        second = '[[treatments]]\nname = "other"\nplayers = { b = 6 }'
        tables = torbel.run(
            study("a = 6", more=stand_in(provider, "a") + stand_in(provider, "b") + second)
        )
    used = Counter(
        (call["treatment"], call["model"]) for call in tables["model_calls"] if call["decision"]
    )
    assert used == {("only", "openai-chat:a-model"): 18, ("other", "openai-chat:b-model"): 18}
    assert Counter(request.body["model"] for request in provider.requests) == {
        "a-model": 19,
        "b-model": 19,
    }


def test_prose_is_retried_and_then_recorded_as_a_failure(torbel):
    with StandIn(handler=lambda request: Say("Hmm, not 5. Perhaps 7?")) as provider:
        toml = study("m = 1, defector = 5", more=stand_in(provider))
        done = torbel.command("run", torbel.study(toml), "--out", "out")
    assert done.returncode and "Most asks to m failed" in done.stderr
    tables = read_tables(torbel.folder / "out")
    rows = [row for row in tables["decisions"] if row["agent"] == "m" and row["name"] == "donation"]
    assert {(r["source"], r["chosen"], r["applied"], r["failure"]) for r in rows} == {
        ("model_failure", "", "0", "parse")
    }
    assert [
        c["attempt"] for c in tables["model_calls"] if c["decision"] == rows[0]["decision"]
    ] == [1, 2, 3]


@pytest.mark.parametrize("command", ["open", "run"])
def test_a_missing_key_stops_things_before_anyone_is_seated(torbel, command):
    torbel.environment["ANTHROPIC_BASE_URL"] = "http://127.0.0.1:9"
    toml = study("m = 6", more='[agents.m]\nmodel = "anthropic:claude-sonnet-4-6"')
    done = torbel.command(
        command, torbel.study(toml), *(["--out", "out"] if command == "run" else [])
    )
    assert done.returncode and "ANTHROPIC_API_KEY" in done.stderr and "Traceback" not in done.stderr
    assert torbel.sql("SELECT * FROM live_session") == []


@pytest.mark.parametrize("status", [401, 429, 500])
def test_a_provider_that_always_fails_stops_things_before_anyone_is_seated(torbel, status):
    with StandIn(status=status) as provider:
        done = torbel.command(
            "open", torbel.study(study("human = 1, m = 5", more=stand_in(provider)))
        )
    assert done.returncode and "The agent 'm' cannot play" in done.stderr
    assert torbel.sql("SELECT * FROM live_session") == []


def test_a_key_that_stops_working_pauses_the_run_and_defaults_nothing(torbel):
    with StandIn(answer(True), Fail(401)) as provider:
        toml = study("m = 1, defector = 5", more=stand_in(provider))
        done = torbel.command("run", torbel.study(toml), "--out", "out", "--json")
        assert done.returncode and "keeps failing (auth)" in done.stderr
        torbel.json("run", "--resume", json.loads(done.stdout)["session"], "--out", "out")
    assert {row["source"] for row in read_tables(torbel.folder / "out")["decisions"]} == {
        "model",
        "bot",
    }


def test_the_spending_cap_pauses_and_resuming_buys_no_call_twice(torbel):
    with StandIn() as provider:
        model = stand_in(provider, more=f"{PRICED}\nmax_tokens = 100")
        toml = study("m = 6", top='max_cost = "3.5"', more=model)
        done = torbel.command("run", torbel.study(toml), "--out", "out", "--json")
        assert done.returncode and "the cap is $3.50" in done.stderr
        calls = read_tables(torbel.folder / "out")["model_calls"]
        assert sum(call["cost"] for call in calls) == len(provider.requests) == 3
        session = json.loads(done.stdout)["session"]
        result = torbel.json("run", "--resume", session, "--max-cost", "100", "--out", "out")
    assert (result["decisions"], result["model_failures"]) == (18, 0)
    assert len(provider.requests) == 18 + 2  # Each start checks the model once.


async def test_a_stalled_models_deadline_passes_like_anyones(server):
    with StandIn(answer(True), handler=lambda request: Stall()) as provider:
        part = 'game = "donor"\ngenerations = 1\nrounds = 2\nstrategies = false\nseconds = 2'
        session, url = server.open(
            study("human = 1, m = 1, defector = 4", part, more=stand_in(provider))
        )
        async with join(f"{url}?id=a") as me, asyncio.timeout(120):
            async for ask in me:
                with suppress(Rejected):  # The limit is short for the person too.
                    await me.answer(ask, ask.sample())
    rows = [row for row in server.export(session)["decisions"] if row["agent"] == "m"]
    assert [(row["source"], row["failure"]) for row in rows] == [("model_failure", "deadline")] * 2
    assert me.outcome == "completed"


async def test_people_are_told_which_seats_are_models_and_which_are_bots(server):
    with StandIn() as provider:
        part = 'game = "donor"\ngenerations = 1\nrounds = 6'
        session, url = server.open(
            study("human = 1, m = 2, defector = 3", part, more=stand_in(provider))
        )
        me = await take_part(url, "a")
    told = json.dumps(me.history)
    tags = {"m": "AI", "defector": "bot"}
    met = [row for row in server.export(session)["scores"] if f"Player {row['player']} " in told]
    assert len(met) == 3
    assert all(f"Player {row['player']} ({tags[row['agent']]})" in told for row in met)


def test_many_calls_are_in_flight_at_once(torbel):
    full = threading.Event()

    def hold_until_full(request):
        if provider.in_flight >= 100 or not full.wait(30):
            full.set()

    # The delay gives a call beyond the limit the time to show.
    with StandIn(answer(True), handler=hold_until_full, delay=0.5) as provider:
        part = 'game = "donor"\ngenerations = 1\nrounds = 1\nplays = 1\nstrategies = false'
        model = stand_in(provider, more="concurrency = 100")
        tables = torbel.run(study("m = 12", part, top="societies = 20", more=model))
    assert {row["source"] for row in tables["decisions"]} == {"model"}
    assert provider.most_in_flight == 100


async def test_with_no_worker_a_model_does_not_fail_and_the_session_pauses(torbel):
    with Redis() as redis, StandIn() as provider:
        torbel.environment |= redis.environment()
        torbel.start()
        agent = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        part = 'game = "public_goods"\ngroup_size = 2\nrounds = 1\nseconds = 30'
        session, url = torbel.open(study("human = 1, m = 1", part, more=agent))
        playing = asyncio.create_task(take_part(url, "ann"))
        await until(lambda: torbel.sql("SELECT 1 FROM live_job"))
        torbel.sql("UPDATE live_job SET due = due - 100")
        await until(lambda: torbel.sql("SELECT 1 FROM live_session WHERE alarm LIKE 'No worker%'"))
        await until(lambda: torbel.sql("SELECT 1 FROM live_job WHERE due > ?", time.time() - 60))
        worker = torbel.launch(["worker"], "worker")
        try:
            torbel.sql("UPDATE live_session SET state = 'open', paused_at = NULL, alarm = ''")
            assert (await playing).outcome == "completed"
        finally:
            worker.kill()
            worker.wait()
    assert {row["source"] for row in torbel.export(session)["decisions"]} == {"human", "model"}
