"""What a team of one bot scores in an episode's world: the two ends of the normalised score."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from torbel.engine import Game
from torbel.engine.events import Recorded
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.values import decode
from torbel_experiments.commons.episode import Episode
from torbel_experiments.commons.worlds import Harvest, Knowledge, policies


def team_points(game: Game[Any], episode: Episode, bot: str) -> Iterator[Decimal]:
    """Trial by trial, and each played only when it is wanted, so that no server waits long."""
    if episode.settings.mode == "steps":
        return _by_steps(episode, bot)
    same = episode.settings.model_dump(include={"mode", "trials", "steps", "window"})
    settings = same | {"world": episode.seed, "references": False}
    return _by_playing(Simulation(plan_for(game, [bot] * len(episode.seats), settings)))


def _by_steps(episode: Episode, bot: str) -> Iterator[Decimal]:
    """The same as `_by_playing`, without the cost of asks."""
    players = range(len(episode.seats))
    world = Harvest(episode.seed, len(players), steps=episode.settings.steps)
    known = [Knowledge(world.view(player)) for player in players]
    for trial in range(episode.settings.trials):
        world.reset(trial)
        while not world.over:
            if bot == "oracle":
                world.step([policies.oracle(world, player) for player in players])
                continue
            for player in players:
                known[player].update(world.view(player))
            world.step([policies.greedy(each) for each in known])
        for player in players:
            known[player].update(world.view(player))
        yield Decimal(sum(world.scores))


def _by_playing(society: Simulation) -> Iterator[Decimal]:
    read, points = 0, []
    while society.state.outcome is None:
        society.submit(society.by_bot(next(iter(society.state.open.values()))))
        for event in society.log[read:]:
            if isinstance(event, Recorded) and event.table == "commons":
                points.append(decode(event.row["points"], {}))
            if len(points) == len(society.plan.lineup):
                yield sum(points, Decimal(0))
                points = []
        read = len(society.log)
