"""Who is compared with whom, over games that are played in memory."""

from collections import Counter
from decimal import Decimal
from random import Random

import pytest
from openskill.models import PlackettLuce

from tests.ratings.studies import bots, design, study
from torbel.analysis.ratings import skill
from torbel.analysis.ratings.contests import Contest, Result, contests_in
from torbel.engine import answers
from torbel.engine.game import random_bot
from torbel.engine.simulation import Simulation
from torbel.history.society import SocietyRows


def played(part, players):
    frozen = design(study(bots("random"), f"random = {players}", part=part))
    society = Simulation(frozen.plan("open", 1, frozen.lineup("open", 1, [])))
    society.finish(lambda ask: answers.by_bot(ask, random_bot, society.plan.seed))
    return list(contests_in(SocietyRows(1, society.log, society.state.texts)))


@pytest.mark.parametrize(
    ("part", "players", "games", "tables"),
    [
        ('game = "public_goods"\nrounds = 2', 8, [4, 4], {4}),
        ('game = "public_goods"\nrounds = 1\ngenerations = 2', 8, [4] * 4, {4}),
        ('game = "public_goods"\nrounds = 4\nmatching = "strangers"', 8, [8], {4}),
        ('game = "island"\nphases = ["sidebars", "votes"]', 5, [5], {2, 5}),
        ('game = "bargaining"', 4, [2, 2], {2}),
        ('game = "bargaining"\nnegotiations = 2\npartners = "new"', 4, [4], {2}),
        ('game = "donor"\nrounds = 2\ngenerations = 2', 4, [4, 4], {4}),
        ('game = "donor"\nrounds = 2\ngenerations = 2\nselection = "groups"', 8, [4] * 4, {4}),
    ],
)
def test_only_those_at_one_table_are_compared(part, players, games, tables):
    contests = played(part, players)
    assert [len(contest.results) for contest in contests] == games
    assert {len(table) for contest in contests for table in contest.tables} == tables


def rated(games):
    """Each game is a list of (agent, points) at one table."""
    skills = {}
    for game in games:
        results = {n: Result(a, Decimal(p), 1, Counter()) for n, (a, p) in enumerate(game)}
        contest = Contest("game", True, results, frozenset([frozenset(results)]))
        skill.update(skills, skill.meetings(contest, {agent: agent for agent, _ in game}))
    return skills


def test_a_duel_is_openskills_own_and_a_tie_moves_nothing():
    model = PlackettLuce(tau=0, gamma=lambda *_: 1)
    (winner,), (loser,) = model.rate([[model.rating()], [model.rating()]])
    skills = rated([[("a", 0), ("b", 1)], [("a", 3), ("b", 3)]])
    assert skills["b"] == pytest.approx((winner.mu, winner.sigma))
    assert skills["a"] == pytest.approx((loser.mu, loser.sigma))


def test_holding_more_seats_is_no_advantage():
    random = Random(1)
    winners = [random.randrange(5) for _ in range(500)]
    agents = ["many"] * 4 + ["one"]
    skills = rated([[(a, int(n == won)) for n, a in enumerate(agents)] for won in winners])
    assert abs(skills["many"].mu - skills["one"].mu) < 2 * skills["one"].sigma < 2
