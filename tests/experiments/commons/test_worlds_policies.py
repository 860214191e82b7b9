"""Scripted teams of five, against the published scores."""

from statistics import fmean

import pytest

from torbel_experiments.commons.worlds import Cleanup, Harvest, Knowledge, events, policies
from torbel_experiments.commons.worlds.harvest_map import DIAMOND, SPAWNS, TRIANGLES, HarvestMap
from torbel_experiments.commons.worlds.rules import HarvestRule

SEEDS = range(15)

# What OpenSocialJax draws for its three published seeds: the rule by our number, the first spawn
# column, which triangles, and each patch's top, left and hue.
PUBLISHED = {
    906: (
        40130321,
        1,
        (1, 2),
        [(5, 16, 2), (4, 9, 3), (11, 6, 3), (5, 1, 3), (13, 18, 1), (12, 13, 4)],
    ),
    907: (
        54369601,
        0,
        (2, 1),
        [(5, 0, 2), (10, 4, 1), (10, 12, 2), (4, 8, 0), (13, 19, 2), (6, 19, 3)],
    ),
    908: (
        9236572,
        2,
        (0, 2),
        [(4, 9, 4), (8, 4, 4), (11, 11, 2), (4, 17, 1), (7, 0, 3), (12, 18, 4)],
    ),
}


class PublishedHarvest(Harvest):
    def _configure(self, rng):
        rule, first, triangles, places = PUBLISHED[self.seed]
        shapes = [DIAMOND] * 4 + [TRIANGLES[each] for each in triangles]
        patches = {
            tuple((top + row, left + column) for row, column in shape): hue
            for shape, (top, left, hue) in zip(shapes, places, strict=True)
        }
        self.spawns = tuple((0, first + along) for along in range(SPAWNS))
        self.map, self.rule = HarvestMap(tuple(patches), self.spawns), HarvestRule.numbered(rule)
        self.hues = {tree: hue for patch, hue in patches.items() for tree in patch}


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


def test_oracle_teams_keep_the_orchard_alive_for_the_published_score():
    """Worlds differ so much that a mean of 15 is off by 30 points, so this plays ten times that."""
    worlds = [Harvest(seed) for seed in range(150)]
    trials = [team_scores(world, policies.oracle, trials=1)[0] for world in worlds]
    assert 500 <= 5 * fmean(trials) <= 740
    assert all(world.time == 300 and world.apples for world in worlds)


@pytest.mark.parametrize(
    ("policy", "least", "most"), [(policies.greedy, 160, 240), (policies.oracle, 500, 740)]
)
def test_teams_score_as_published_in_the_published_worlds(policy, least, most):
    totals = [sum(team_scores(PublishedHarvest(seed), policy)) for seed in PUBLISHED]
    assert least <= fmean(totals) <= most, totals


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
