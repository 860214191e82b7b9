"""The two gridworlds as plain, seeded classes that a game loops over.

    world = Harvest(seed=1)
    for trial in range(5):
        world.reset(trial)
        while not world.over:
            events = world.step([Action.STAY] * world.players)
            world.view(0), world.witnessed(0, events)  # all that player 0 may be told

Players, trials and steps count from 0. Directions, beams and paths are in `geometry`, the
two-character cells in `codes`, what a step returns in `events`, scripted play in `policies`.
"""

from .base import World
from .cleanup import Cleanup
from .geometry import Action, Cell, Facing
from .harvest import Harvest
from .rules import CleanupRule, HarvestRule, Pair, Split
from .sight import Figure, Knowledge, View

__all__ = [
    "Action",
    "Cell",
    "Cleanup",
    "CleanupRule",
    "Facing",
    "Figure",
    "Harvest",
    "HarvestRule",
    "Knowledge",
    "Pair",
    "Split",
    "View",
    "World",
]
