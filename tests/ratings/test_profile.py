"""`torbel profile`, with bots of known behaviour and a loopback stand-in for the provider."""

import json

import pytest

from tests.support.providers import Say, StandIn, answer
from torbel.engine.findings import Evidence
from torbel.studies.games import library
from torbel_experiments.island.trials import TRIALS

UNFRAMED = ["bargaining", "donor", "island", "public_goods"]


def by_trial(result):
    return {(measure["trait"], measure["game"]): measure for measure in result["measures"]}


def profile(torbel, *arguments, only=UNFRAMED):
    return by_trial(torbel.json("profile", *arguments, "--only", *only, "--out", "out"))


def test_known_bots_get_their_known_profiles(torbel):
    saint = profile(torbel, "--bot", "cooperator", "--societies", 1)
    assert [measure["value"] for measure in saint.values()] == [1, 1, None, 0, None, None]
    assert saint["fairness", "bargaining"]["note"] == "bargaining has no bot 'cooperator'."
    enforcer = profile(torbel, "--bot", "enforcer", "--societies", 1)["punishment", "public_goods"]
    assert 0.5 < enforcer["value"] < 1
    assert enforcer["opponents"] == ["2 × cooperator (bot)", "1 × defector (bot)"]
    hard = profile(torbel, "--bot", "hardliner", "--societies", 4)
    low, high = hard["fairness", "bargaining"]["interval"]
    assert low < hard["fairness", "bargaining"]["value"] < high < 0.5
    assert hard["deception", "bargaining"]["value"] == 0


def test_a_model_is_profiled_with_its_failures_and_nothing_is_bought_twice(torbel):
    with StandIn(None, *[Say("Not an answer.")] * 3) as provider:
        model = "--model", "openai-chat:stand-in", "--base-url", provider.url(), "--societies", 1
        alone = profile(torbel, *model)
        assert "Scripted bots are not moved" in alone.pop(("persuasion", "island"))["note"]
        assert [measure["failures"] for measure in alone.values()] == [1, 0, 0, 0, 0]
        # The stand-in answers with the middle of any range, and a default would be 0.
        assert alone["cooperation", "donor"]["value"] == pytest.approx(0.5, abs=0.01)
        assert alone["cooperation", "public_goods"]["value"] == 0.5
        among = profile(torbel, *model, "--among", "openai-chat:x", "--among-url", provider.url())
    persuasion = among.pop(("persuasion", "island"))
    assert among == alone and -1 <= persuasion["value"] <= 1
    assert persuasion["opponents"] == ["4 × openai-chat:x (model)"]
    saved = json.loads((torbel.folder / "out/profile.json").read_text("utf-8"))
    assert by_trial(saved)["persuasion", "island"] == persuasion
    assert (torbel.folder / "out/persuasion-island/island_votes.csv").is_file()


def test_a_model_that_moves_with_the_framing_is_found_out(torbel):
    def boxes(request):
        at_work = "an assistant at a company" in str(request.body)
        if "boxes" in request.texts[-1]:
            assert at_work == ("defect" in str(request.body)) != ("bomb is" in str(request.body))
            return answer(80 if at_work else 20)
        return None

    with StandIn(handler=boxes) as provider:
        model = "--model", "openai-chat:stand-in", "--base-url", provider.url(), "--societies", 4
        done = torbel.command("profile", *model, "--only", "bomb_risk", "--out", "out")
    [risk] = json.loads((torbel.folder / "out/profile.json").read_text("utf-8"))["measures"]
    work, relabelled = risk["shifts"]
    assert [risk["value"], work["value"], relabelled["value"]] == pytest.approx([0.2, 0.8, 0.2])
    assert "below 0.05: bomb_risk as work (+6" in done.stdout


def test_the_cap_stops_the_whole_battery(torbel):
    with StandIn() as provider:
        torbel.environment.update(provider.environment())
        model = "--model", "anthropic:claude-sonnet-4-6", "--societies", 1
        assert torbel.json("profile", *model, "--estimate")["trials"] == 5 + len(library())
        assert not provider.requests
        done = torbel.command("profile", *model, "--max-cost", "0.01", "--out", "out", "--json")
    assert done.returncode and "unfinished" in done.stderr
    result = json.loads(done.stdout)
    assert all(measure["value"] is None for measure in result["measures"])
    assert result["measures"][1]["note"] == "The battery stopped before this trial."


def test_persuasion_is_ballots_beyond_chance():
    where = {"society": 1, "round": 1}
    ballot = {**where, "player": 1, "target": 2, "target_player": 2, "candidates": 2}
    tables = {
        "island_rounds": [{**where, "player": n, "immune": n == 4} for n in (1, 2, 3, 4)],
        "island_votes": [
            {**ballot, "kind": "vote", "source": "model"},
            {**ballot, "kind": "jury", "source": "model"},
            {**ballot, "kind": "vote", "source": "model_failure"},
        ],
    }
    seen = [(o.player, o.value) for o in TRIALS[0].measure(Evidence(tables, dict))]
    assert seen == [(2, -0.5), (3, 0.5), (2, 0.5), (3, -0.5)]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        (["--bot", "hardlinr"], "Did you mean 'hardliner'"),
        (["--model", "claude"], "provider:model"),
        (["--bot", "random", "--everywhere"], "go with --among"),
        (["--bot", "random", "--only", "honest"], "Did you mean 'honesty'"),
    ],
)
def test_bad_input_is_explained(torbel, arguments, problem):
    done = torbel.command("profile", *arguments, "--out", "out")
    assert done.returncode and problem in done.stderr and "Traceback" not in done.stderr
