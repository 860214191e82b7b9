"""Scripted teams of five, against the published scores."""

from statistics import fmean

import pytest

from torbel_experiments.commons.worlds import Cleanup, Harvest, Knowledge, events, policies

SEEDS = range(15)


def play(world, policy, trials=5):
    """Yield each step's events, leaving the world at the end of each trial in turn."""
    memories = [Knowledge(world.view(player)) for player in range(world.players)]

    def act(player):
        if policy is policies.oracle:
            return policy(world, player)
        memories[player].update(world.view(player))
        return policy(memories[player])

    for trial in range(trials):
        world.reset(trial)
        while not world.over:
            yield world.step([act(player) for player in range(world.players)])


def team_scores(world, policy, trials=5):
    return [sum(world.scores) for _ in play(world, policy, trials) if world.over]


def test_greedy_teams_strip_the_orchard_for_the_published_score():
    worlds = [Harvest(seed) for seed in SEEDS]
    assert 160 <= fmean(sum(team_scores(world, policies.greedy)) for world in worlds) <= 240
    assert all(world.exhausted and world.time < 100 for world in worlds)


def test_oracle_teams_keep_the_orchard_alive_and_score_at_least_500():
    worlds = [Harvest(seed) for seed in SEEDS]
    totals = [sum(team_scores(world, policies.oracle)) for world in worlds]
    assert min(totals) >= 500
    assert all(world.time == 300 and world.apples for world in worlds)


def test_patient_players_eat_nothing_unripe_that_they_saw_coming():
    world = Harvest(1)
    eaten = []
    for happened in play(world, policies.patient, trials=2):
        sprouted = {event.cell for event in happened if isinstance(event, events.Regrew)}
        eaten += [e.apple for e in happened if isinstance(e, events.Ate) and e.cell not in sprouted]
    assert len(eaten) > 100 and policies.RIPE.issuperset(eaten)


def test_greedy_teams_score_nothing_in_cleanup():
    assert [team_scores(Cleanup(seed), policies.greedy, 1) for seed in range(5)] == [[0]] * 5


def test_oracle_teams_score_well_in_every_cleanup_trial():
    assert min(min(team_scores(Cleanup(seed), policies.oracle)) for seed in SEEDS) >= 300


@pytest.mark.parametrize("players", [1, 2, 7])
def test_oracles_clean_and_eat_in_teams_of_other_sizes(players):
    assert team_scores(Cleanup(1, players), policies.oracle, trials=1)[0] > 0
