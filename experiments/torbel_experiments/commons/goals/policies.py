"""The goals that the bots choose. They are carried out like anyone else's."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from torbel.engine import Field
from torbel_experiments.commons.goals.goal import Goal
from torbel_experiments.commons.words import pair_key
from torbel_experiments.commons.worlds import Cleanup, Harvest, World
from torbel_experiments.commons.worlds.codes import HUES, STAGES, TINTED
from torbel_experiments.commons.worlds.geometry import distance
from torbel_experiments.commons.worlds.policies import DENSE

_FIXED = {"greedy": Goal("eat"), "patient": Goal("eat", stage="not-unripe")}
_CLEANERS = 3
_TOLERATED_WASTE = 4


def goal_of(bot: str, world: World, player: int) -> Goal:
    """Only the oracle looks at the world, and only to choose: its pathfinder is like all others."""
    if bot != "oracle":
        return _FIXED[bot]
    if isinstance(world, Harvest):
        return _harvest_oracle(world, player)
    assert isinstance(world, Cleanup)
    return _cleanup_oracle(world, player)


def filled_in(form: Field[Any], goal: Goal) -> dict[str, Any]:
    blank: dict[str, Any] = form.fallback()
    details = asdict(goal) | {"goal": goal.kind, "pair": pair_key(goal.pair or (0, 0))}
    details["row"], details["column"] = goal.cell or (0, 0)
    return {key: details.get(key, default) for key, default in blank.items()}


def _harvest_oracle(world: Harvest, player: int) -> Goal:
    """The colour with most apples to spare near by, at its best stage, and only where dense."""
    here = world.bodies[player].cell
    promise = dict.fromkeys(range(len(HUES)), 0.0)
    for tree, stage in world.apples.items():
        if world.apples_near(tree) >= DENSE:
            hue = world.hues[tree]
            wait = (world.rule.best_stage(hue) - stage) % len(STAGES)
            promise[hue] += 1 / (1 + wait) / (3 + distance(here, tree)) ** 2
    hue = max(promise, key=promise.__getitem__)
    return Goal("eat", hue=HUES[hue], stage=STAGES[world.rule.best_stage(hue)], neighbours=DENSE)


def _cleanup_oracle(world: Cleanup, player: int) -> Goal:
    """The first three players share out the shades and clean while there is need. Others eat."""
    shades = Counter(TINTED[world.grid[cell]][1] for cell in world.waste())
    cleaners = min(_CLEANERS, world.players)
    mine = [shade for shade in sorted(shades) if shade % cleaners == player]
    if not mine or shades.total() <= _TOLERATED_WASTE:
        return Goal("eat")
    return Goal("craft", pair=world.rule.recipe(world.hue, mine[-1]))
