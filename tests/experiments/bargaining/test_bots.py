from random import Random
from statistics import NormalDist, fmean, stdev

import pytest

from tests.experiments.bargaining.play import Pair
from torbel.engine import answers, simulate
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.bargaining import bargaining, measures
from torbel_experiments.bargaining.phrases import agrees, read_demand, say_demand
from torbel_experiments.bargaining.scenarios import valid_scenarios
from torbel_experiments.bargaining.splits import takes

BOTS = ["fair", "hardliner", "pushover"]


def test_bots_read_every_demand_that_they_can_say():
    for pool in {scenario.pool for scenario in valid_scenarios()}:
        for take in takes(pool):
            assert read_demand(pool, say_demand(pool, take)) == take


@pytest.mark.parametrize(
    ("words", "take"),
    [
        ("I'd like two hats and the ball", (0, 2, 1)),
        ("give me all the hats, you can have the rest", (0, 4, 0)),
        ("You can have the book", (0, 4, 1)),
        ("I give you 1 of the hats and I keep the rest", (1, 3, 1)),
        ("I WANT EVERYTHING", (1, 4, 1)),
        ("I don't want the hats", None),
        ("I want the hats, the book is for you", None),
        ("I take 9 hats", None),
        ("I take 3 hats and you get 3 hats", None),
        ("I take the book and you get the ball", None),
        ("hello", None),
    ],
)
def test_simple_phrasings_are_read_and_doubtful_ones_are_not(words, take):
    assert read_demand((1, 4, 1), words) == take


def test_only_plain_assent_is_agreement():
    assert all(map(agrees, ["Deal!", "ok then", "Sounds good"]))
    assert not any(map(agrees, ["No deal", "ok but less", "ok I want the ball", "dealer"]))


@pytest.mark.parametrize("offers", [False, True])
def test_a_bot_closes_on_a_split_that_a_person_puts_in_words(offers):
    pair = Pair(offers=offers)
    pair.move(pair.a, "say", message="I want 1 hat, you can have the rest")
    pair.answer(pair.b, bargaining.bot("fair")(pair.view(pair.b), Random(1)))
    assert "Deal. I take 1 book, 3 hats and 1 ball. You get 1 hat." in pair.heard(pair.a)
    if offers:
        pair.move(pair.a, "accept")
    else:
        pair.select(pair.a, (0, 1, 0))
        pair.answer(pair.b, bargaining.bot("fair")(pair.view(pair.b), Random(1)))
    assert pair.society.points() == {pair.a: 2, pair.b: 9}


@pytest.mark.parametrize("turns", [True, False])
@pytest.mark.parametrize("offers", [False, True])
def test_the_bots_live_up_to_their_names(offers, turns):
    settings = {"offers": offers, "turns": turns, "partners": "new", "negotiations": 45}
    rows = simulate(bargaining, ["fair", *BOTS], **settings).rows("bargaining")
    sides = measures.by_pairing(rows, "agent")
    assert sides["fair", "fair"]["agreement"] > sides["hardliner", "fair"]["agreement"]
    assert sides["hardliner", "pushover"]["score_agreed"] >= 8
    assert sides["pushover", "hardliner"]["agreement"] > 0.9
    assert sides["hardliner", "fair"]["walked_away"] > 0
    assert all(r["score"] >= 5 for r in rows if r["agent"] == "fair" and measures.is_deal(r))


@pytest.mark.parametrize("offers", [False, True])
def test_the_planner_takes_any_valid_answers_as_candidates(offers):
    wild = bargaining.planning(bargaining.bot("random"), 5, 2)
    plan = plan_for(bargaining, ["wild"] * 2, {"offers": offers, "negotiations": 20})
    played = Simulation(plan).finish(lambda ask: answers.by_bot(ask, wild, plan.seed))
    assert len(played.rows("bargaining")) == 40


def scores(policy, partner):
    """The seed alone draws the 500 scenarios, the sides and the first speakers."""
    plan = plan_for(bargaining, ["ours", partner], {"negotiations": 500, "offers": True}, seed=2017)
    bots = {1: policy, 2: bargaining.bot(partner)}
    played = Simulation(plan).finish(lambda a: answers.by_bot(a, bots[a.event.seat], plan.seed))
    return [row["score"] for row in played.rows("bargaining") if row["seat"] == 1]


def test_rollouts_outscore_their_base_policy():
    base = bargaining.bot("fair")
    plain, planned = (
        [fmean(three) for three in zip(*(scores(policy, bot) for bot in BOTS), strict=True)]
        for policy in (base, bargaining.planning(base, candidates=5, playouts=8))
    )
    gains = [after - before for before, after in zip(plain, planned, strict=True)]
    margin = NormalDist().inv_cdf(0.975) * stdev(gains) / len(gains) ** 0.5
    print(f"{fmean(plain):.3f} to {fmean(planned):.3f}: gain {fmean(gains):.3f} ± {margin:.3f}")
    assert len(gains) == 500 and fmean(gains) - margin > 0
