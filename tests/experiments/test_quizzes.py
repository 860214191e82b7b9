"""A quiz's right answers are checked against real play, not against the same formula again."""

from decimal import Decimal
from pathlib import Path

import pytest

from torbel.engine import answers, simulate
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import decode
from torbel.studies.games import find_game, registered
from torbel_experiments.donor import donor
from torbel_experiments.public_goods import public_goods


def right_answers(game, players, **settings):
    items = game.quiz(game.settings(**settings), players)
    return [decode(item.field.options[item.right], {}) for item in items]


@pytest.mark.parametrize("name", sorted(registered()))
def test_every_built_in_game_has_a_quiz_with_distinct_options(name):
    game = find_game(name, Path())
    items = game.quiz(game.settings(), game.players)
    assert len(items) >= 2
    for item in items:
        options = [decode(option, {}) for option in item.field.options.values()]
        assert len(set(options)) == len(options) >= 3


@pytest.mark.parametrize("settings", [{}, {"endowment": 25, "multiplier": "1.5"}])
def test_the_donor_quiz_follows_the_settings(settings):
    one_gift = {"generations": 1, "plays": 1, "rounds": 1, "strategies": False, **settings}
    played = Simulation(plan_for(donor, ["random"] * 2, one_gift))
    played.finish(lambda ask: answers.chosen(ask, ask.event.field.high * Decimal("0.4"), "bot"))
    assert right_answers(donor, 2, **settings)[:2] == sorted(played.points().values())


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"endowment": 10, "return_per_token": "0.5"},
        {"threshold": 70},
        {"endowments": [5, 10, 20, 30]},
    ],
)
def test_the_public_goods_quiz_follows_the_settings(settings):
    def first_seats_points(bot):
        return simulate(public_goods, [bot, *["cooperator"] * 3], rounds=1, **settings).points()[1]

    played = [first_seats_points("cooperator"), first_seats_points("defector")]
    assert right_answers(public_goods, 4, **settings) == played
