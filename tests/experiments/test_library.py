"""The library's games: that each conforms in every form, and gives the values that are known."""

from decimal import Decimal
from importlib.metadata import EntryPoint
from itertools import pairwise
from pathlib import Path
from statistics import fmean

import pytest

from torbel.analysis.reports import dataset
from torbel.engine import answers, check_game, conformance, simulate
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import decode
from torbel.studies import games
from torbel.studies.games import find_game, library
from torbel_experiments.library import svo
from torbel_experiments.library.findings import in_tens

FORMS = {
    "auction": [{"price": "first"}],
    "bertrand": [{"messages": 1, "rounds": 2}],
    "dictator": [{"everyone": True, "belief_prize": 10}, {"rounds": 2, "matching": "strangers"}],
    "die_roll": [{"own_die": True, "rounds": 2}],
    "matrix_game": [{"payoffs": [[(1, 2), (3, 4), (5, 6)], [(7, 8), (9, 0), (1, 1)]]}],
    "prisoners_dilemma": [{"continue_with": "0.5", "plays": 3}],
    "real_effort": [{"task": "counting", "tournament": 2}, {"task": "sliders"}],
    "trust": [{"strategy_method": True}],
    "ultimatum": [{"strategy_method": True}],
}
SHORT = {"double_auction": {"rounds": 2, "trading_seconds": 10}}


def game(name):
    return find_game(name, Path())


def played(name, bots, table, seed=1, **settings):
    return simulate(game(name), bots, seed, **settings).rows(table)


def with_answers(name, given, players=2, **settings):
    """`given` has each ask's answer, or a list of them by seat. The rest time out."""
    society = Simulation(plan_for(game(name), ["random"] * players, settings))

    def answer(ask):
        value = given.get(ask.event.name)
        value = value[ask.event.seat - 1] if isinstance(value, list) else value
        return (
            answers.defaulted(ask, "timeout")
            if value is None
            else answers.chosen(ask, value, "bot")
        )

    return society.finish(answer)


@pytest.mark.parametrize("name", sorted(library()))
def test_it_conforms_in_each_of_its_forms(name, monkeypatch):
    def replay_here(game, played, files):
        again = Simulation(played.plan, played.log, played.state.texts)
        assert again.log == played.log

    # The browser's test replays them all in another process, at a fraction of the time.
    monkeypatch.setattr(conformance, "_check_replay", replay_here)
    for settings in ({**SHORT.get(name, {}), "generations": 2}, *FORMS.get(name, ())):
        check_game(game(name), players=4, **settings)


@pytest.mark.parametrize(
    ("name", "given", "settings", "points"),
    [
        ("dictator", {"give": 30}, {}, [30, 70]),
        ("ultimatum", {"offer": 30, "accept": True}, {}, [30, 70]),
        ("ultimatum", {"offer": 30, "accept": False}, {}, [0, 0]),
        ("ultimatum", {"offer": 30, "least": 30}, {"strategy_method": True}, [30, 70]),
        ("ultimatum", {"offer": 30, "least": 31}, {"strategy_method": True}, [0, 0]),
        ("trust", {"send": 4, "return": 5}, {}, [11, 17]),
        (
            "trust",
            {"send": 2, "plan": {"1": 0, "2": 5}},
            {"strategy_method": True, "endowment": 2},
            [3, 5],
        ),
        ("matrix_game", {"move": ["A", "B"]}, {}, [0, 30]),
        ("matrix_game", {"move": ["B", "B"]}, {"preset": "battle_of_the_sexes"}, [10, 30]),
        ("beauty_contest", {"guess": [20, 20, 80, None]}, {}, [0, 0, 50, 50]),
        ("minimum_effort", {"effort": [7, 3, 5, None]}, {"rounds": 1}, [50, 50, 70, 90]),
        ("travellers_dilemma", {"claim": [80, 90]}, {}, [78, 82]),
        ("centipede", {"take": True}, {}, [1, 4]),
        ("centipede", {"take": False}, {}, [64, 256]),
        ("gift_exchange", {"wage": 40, "effort": 5}, {}, [34, 110]),
        ("cournot", {"quantity": [30, 40]}, {"rounds": 1}, [600, 800]),
        ("bertrand", {"price": [60, 60]}, {"rounds": 1}, [25, 25]),
        ("contest", {"spend": [10, 0, 0, 0]}, {}, [80, 80, 80, 150]),
        ("congestion", {"slot": ["1", "1", "2", None]}, {"rounds": 1}, [0, 30, 30, 48]),
        (
            "network_cooperation",
            {"help": [True, True, False]},
            {"rounds": 1, "density": 1},
            [0, 0, 20],
        ),
        ("bomb_risk", {"boxes": 100}, {}, [0]),
        ("double_or_nothing", {"bet": False}, {}, [10]),
        ("die_roll", {"report": 5}, {}, [50]),
    ],
)
def test_it_pays_by_its_rules(name, given, settings, points):
    assert sorted(with_answers(name, given, len(points), **settings).points().values()) == points


def test_tit_for_tat_and_grim_cooperate_until_they_are_crossed():
    for bot in ("tit_for_tat", "grim"):
        assert simulate(game("prisoners_dilemma"), [bot, bot]).points() == {1: 400, 2: 400}
        crossed = simulate(game("prisoners_dilemma"), [bot, "defector"]).points()
        assert crossed == {1: 12 + 9 * 25, 2: 50 + 9 * 25}


def test_bots_play_what_theory_says():
    guesses = played("beauty_contest", ["level_1", "level_2"] * 2, "beauty_contest")
    assert [row["guess"] for row in guesses[:2]] == [35, Decimal("24.5")]
    assert {row["quantity"] for row in played("cournot", ["nash"] * 2, "quantities")} == {30}
    assert {row["spent"] for row in played("contest", ["nash"] * 4, "contest")} == {15}
    assert {row["price"] for row in played("bertrand", ["matcher"] * 2, "market_prices")} == {100}
    assert all(
        row["efficient"] for row in played("auction", ["truthful"] * 4, "auctions", rounds=50)
    )
    [row] = played("risk_list", ["risk_neutral"], "risk_list")
    assert (row["safe_choices"], row["switch"], row["switches_back"]) == (4, 5, False)
    assert played("bomb_risk", ["risk_neutral"], "bomb_risk")[0]["opened"] == 50
    reports = [row["report"] for row in played("die_roll", ["honest"], "die_roll", rounds=1000)]
    assert fmean(reports) == pytest.approx(3.5, abs=0.15)


def test_cournots_nash_quantity_is_a_best_reply_to_itself():
    def points(own):
        return with_answers("cournot", {"quantity": [own, 30]}, rounds=1).points()[1]

    assert max(range(20, 41), key=points) == 30


def test_switching_back_is_flagged():
    rows = {str(n): "second" if n in (3, 7, 8, 9, 10) else "first" for n in range(1, 11)}
    [row] = with_answers("risk_list", {"lotteries": rows}, 1).rows("risk_list")
    assert (row["safe_choices"], row["switch"], row["switches_back"]) == (5, 3, True)


def test_random_traders_who_take_no_loss_are_efficient():
    rounds = played("double_auction", ["zero_intelligence"] * 8, "market", rounds=10)
    assert fmean(row["efficiency"] for row in rounds) >= 0.9


def test_the_types_of_social_value_orientation_split_midway_between_their_angles():
    def angles(worth):
        """The least and the greatest, where a slider leaves this type indifferent."""
        ends = [(each[0], each[-1]) for each in svo.SLIDERS]
        best = [[s for s in each if worth(*s) == max(worth(*o) for o in each)] for each in ends]
        return sorted(svo.angle_of([each[end] for each in best]) for end in (0, -1))

    altruist, prosocial = angles(lambda own, other: other), angles(lambda own, other: own + other)
    selfish, rival = angles(lambda own, other: own), angles(lambda own, other: own - other)
    middles = [(a[0] + b[-1]) / 2 for a, b in pairwise([altruist, prosocial, selfish, rival])]
    assert middles == pytest.approx([57.15, 22.45, -12.04], abs=0.01)
    assert [row["type"] for row in played("svo", ["prosocial", "selfish"], "svo")] == [
        "prosocial",
        "individualistic",
    ]


def test_a_belief_is_scored_against_choices_and_never_against_a_default():
    options = {"everyone": True, "belief_prize": 7}
    society = with_answers("dictator", {"give": [100, None], "give_belief": [3, 0]}, **options)
    assert [(row["truth"], row["won"]) for row in society.rows("beliefs")] == [
        (None, True),
        (100, False),
    ]


def test_a_quiz_agrees_with_play():
    def right(name):
        items = game(name).quiz(game(name).settings(), game(name).players)
        return [decode(item.field.options[item.right], {}) for item in items]

    def paid(name, given):
        return sorted(with_answers(name, given).points().values())

    assert sorted(right("dictator")) == paid("dictator", {"give": 33})
    assert sorted(right("travellers_dilemma")) == paid("travellers_dilemma", {"claim": [2, 100]})
    assert sorted(right("gift_exchange")) == paid("gift_exchange", {"wage": 50, "effort": 2})
    assert sorted(right("matrix_game")) == paid("matrix_game", {"move": ["A", "B"]})


def test_a_researchers_own_game_or_findings_of_the_same_name_win(monkeypatch):
    own = {
        "torbel.games": [EntryPoint("trust", "mine:trust", "torbel.games")],
        "torbel.findings": [EntryPoint("dictator", "mine:findings", "torbel.findings")],
    }
    installed, cached = games.entry_points, (games.registered, games.library, dataset.registered)
    for module in (games, dataset):
        monkeypatch.setattr(
            module, "entry_points", lambda group: own.get(group) or installed(group=group)
        )
    try:
        for each in cached:
            each.cache_clear()
        assert (
            games.registered()["trust"].module == dataset.registered()["dictator"].module == "mine"
        )
        assert "trust" not in dataset.registered()
    finally:
        for each in cached:
            each.cache_clear()


def test_nobody_wins_by_a_default_and_an_empty_market_is_no_result():
    assert set(with_answers("auction", {}, 4).points().values()) == {0}
    assert set(with_answers("contest", {}, 4).points().values()) == {80}
    assert [
        row["won"]
        for row in with_answers("contest", {"spend": [None] * 3 + [0]}, 4).rows("contest")
    ] == [False] * 3 + [True]
    [market] = with_answers("double_auction", {}, 4, rounds=1).rows("market")
    assert not market["attended"]


def test_offers_are_binned_with_a_half_going_up():
    assert [in_tens(offer, 100) for offer in (4, 5, 15, 25, 45)] == [0, 10, 20, 30, 50]
