"""What a team of one bot scores in a bare world: the same as at a table, without the asks.

The greedy and oracle teams are the two ends of Harvest's normalised score.
"""

from collections.abc import Iterator, Sequence
from decimal import Decimal

from torbel_experiments.commons.goals.pathfinder import Pathfinder
from torbel_experiments.commons.goals.policies import goal_of
from torbel_experiments.commons.settings import Settings
from torbel_experiments.commons.worlds import Knowledge, World, policies

REFERENCES = ("greedy", "oracle")


def team_points(settings: Settings, seed: int, players: int, bot: str) -> Iterator[Decimal]:
    """Trial by trial, and each played only when it is wanted, so that no server waits long."""
    world = settings.WORLD(seed, players, steps=settings.steps)
    team = [Knowledge(world.view(player)) for player in range(players)]
    for trial in range(settings.trials):
        world.reset(trial)
        _look(world, team)
        if settings.mode == "goals":
            _by_goals(world, team, bot, settings.window)
        else:
            _by_steps(world, team, bot)
        yield Decimal(sum(world.scores))


def _by_steps(world: World, team: Sequence[Knowledge], bot: str) -> None:
    while not world.over:
        world.step([policies.action_of(bot, known, world) for known in team])
        if bot != "oracle":
            _look(world, team)


def _by_goals(world: World, team: Sequence[Knowledge], bot: str, window: int) -> None:
    pathfinders = list(map(Pathfinder, team))
    while not world.over:
        if world.time % window == 0:
            for player, pathfinder in enumerate(pathfinders):
                pathfinder.begin(goal_of(bot, world, player))
        events = world.step([pathfinder.action() for pathfinder in pathfinders])
        _look(world, team)
        for player, pathfinder in enumerate(pathfinders):
            pathfinder.observe(world.witnessed(player, events))


def _look(world: World, team: Sequence[Knowledge]) -> None:
    for player, known in enumerate(team):
        known.update(world.view(player))
