"""The spending cap, the providers' caches, and replies from another model. All by a stand-in."""

import json
from dataclasses import replace

import pytest

from tests.reports.reading import Report
from tests.support.caching import Cache
from tests.support.people import study
from tests.support.providers import OUTPUT_TOKENS, Stall, StandIn
from tests.support.server import read_tables

CLAUDE = '[agents.m]\nmodel = "anthropic:claude-sonnet-4-6"\n'
ROUND = 'game = "public_goods"\nrounds = 1'
# Each reply costs 10 cents, and may cost 20.
DIME = f"input_price = 0\noutput_price = 1000\nmax_tokens = {2 * OUTPUT_TOKENS}\n"


@pytest.fixture
def provider(torbel):
    with StandIn() as stand_in:
        torbel.environment |= stand_in.environment()
        yield stand_in


def stopped(torbel, *arguments):
    done = torbel.command(*arguments, "--json")
    assert done.returncode and "Traceback" not in done.stderr
    return json.loads(done.stdout), done.stderr


def test_calls_in_flight_never_pass_the_cap(torbel, provider):
    provider.delay = 0.2
    toml = study("m = 4", ROUND, top="societies = 10\nmax_cost = 1", more=CLAUDE + DIME)
    result, said = stopped(torbel, "run", torbel.study(toml), "--out", "out")
    assert len(provider.requests) == 9 and 1 < provider.most_in_flight <= 4
    assert "cost $0.90, and the cap is $1.00. The next call could cost $0.20." in said
    resumed = torbel.json("run", "--resume", result["session"], "--max-cost", 5, "--out", "out")
    assert (resumed["decisions"], resumed["model_failures"]) == (40, 0)
    assert len(provider.requests) == 40 + 2 and not torbel.sql("SELECT 1 FROM live_reservation")


def test_a_call_that_was_cut_off_counts_as_its_worst_case(torbel, provider):
    provider.handler = lambda request: Stall() if len(provider.requests) > 1 else None
    toml = study("m = 4", ROUND, top='max_cost = "0.6"', more=f"{CLAUDE}{DIME}seconds = 2")
    _, said = stopped(torbel, "run", torbel.study(toml), "--out", "out")
    assert len(provider.requests) == 3 and "unknown cost may have cost $0.40 more" in said


def test_checks_of_unknown_cost_count_against_the_cap(torbel, provider):
    nothing = {"input_tokens": 0, "output_tokens": 0}
    provider.handler = lambda request: replace(request.valid(), usage=nothing)
    toml = study("m = 4", ROUND, top='max_cost = "0.7"', more=CLAUDE + DIME)
    result, _ = stopped(torbel, "run", torbel.study(toml), "--out", "out")
    stopped(torbel, "run", "--resume", result["session"], "--out", "out")
    assert len(provider.requests) == 3


def test_an_agents_candidates_do_not_wait_for_each_other_for_ever(torbel, provider):
    agent = f"{CLAUDE}{DIME}rollouts = {{ candidates = 5, playouts = 1 }}"
    part = 'game = "bargaining"\noffers = true\nnegotiations = 1'
    toml = study("m = 2", part, top='max_cost = "0.55"', more=agent)
    toml = toml.replace('bot = "cooperator"', 'bot = "random"').replace('"defector"', '"random"')
    stopped(torbel, "run", torbel.study(toml), "--out", "out")
    assert len(provider.requests) == 4


def test_a_cap_too_small_for_one_call_buys_none_and_seats_nobody(torbel, provider):
    toml = study("human = 1, m = 3", ROUND, top='max_cost = "0.1"', more=CLAUDE + DIME)
    assert "Raise max_cost" in stopped(torbel, "open", torbel.study(toml))[1]
    alone = torbel.study(study("m = 4", ROUND, more=CLAUDE + DIME))
    stopped(torbel, "run", alone, "--out", "out", "--max-cost", "0.1")
    assert provider.requests == []


@pytest.mark.parametrize(
    ("agent", "top", "message"),
    [
        ('model = "openai:unheard-of"', "max_cost = 5", "no cap could hold"),
        ('model = "anthropic:claude-opus-4-8"\ntemperature = 0.2', "", "takes no temperature"),
        ('model = "google:gemini-2.5-flash"', "", "answers in its name"),
    ],
)
@pytest.mark.long("sqlite")
def test_a_study_that_would_not_run_as_written_is_refused_before_any_call(
    torbel, provider, agent, top, message
):
    toml = study("m = 2, n = 2", ROUND, top=top, more=f"{CLAUDE}[agents.n]\n{agent}")
    for command in (["validate"], ["run", "--out", "out"]):
        assert message in stopped(torbel, *command, torbel.study(toml))[1]
    assert provider.requests == []


@pytest.mark.long("sqlite")
def test_a_hundred_rounds_cost_at_most_a_quarter_of_their_uncached_input(torbel, provider):
    provider.handler = cache = Cache()
    part = 'game = "public_goods"\nrounds = 100'
    calls = torbel.run(study("m = 1, random = 3", part, more=CLAUDE))["model_calls"]
    assert len(calls) == 101 and cache.billed <= cache.uncached / 4
    assert sum(call["cost"] for call in calls) == pytest.approx(cache.billed * 3e-6)


@pytest.mark.long("sqlite")
def test_a_donors_schema_is_the_same_in_every_call_and_a_model_is_checked_once(torbel, provider):
    agents = "".join(CLAUDE.replace(".m]", f".m{n}]") + f'persona = "No. {n}"\n' for n in (1, 2, 3))
    part = 'game = "donor"\ngenerations = 1\nrounds = 4\nstrategies = false'
    torbel.run(study("m1 = 2, m2 = 2, m3 = 2", part, more=agents))
    _, *donations = provider.requests
    assert len(donations) == 24 and len({json.dumps(r.schema) for r in donations}) == 1


def test_a_reply_from_another_model_is_an_alarm_and_shows_in_the_data(torbel, provider):
    def second_call_by_another(request):
        return replace(request.valid(), model="claude-haiku-4-5" * (len(provider.requests) == 2))

    provider.handler = second_call_by_another
    toml = study("m = 1, random = 3", 'game = "public_goods"\nrounds = 2', more=CLAUDE)
    result, said = stopped(torbel, "run", torbel.study(toml), "--out", "out")
    alarm = "names anthropic:claude-sonnet-4-6, but claude-haiku-4-5 replied to 1 of its calls"
    assert alarm in said and alarm in Report(torbel, result["session"]).text
    rows = read_tables(torbel.folder / "out")["decisions"]
    assert [row["served_by"] for row in rows if row["agent"] == "m"] == ["claude-haiku-4-5", ""]
