"""The goals that the bots choose. They are carried out like anyone else's."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict
from random import Random
from typing import Any

from torbel.engine import BotView, Field
from torbel_experiments.commons.goals.goal import Goal
from torbel_experiments.commons.goals.pathfinder import Pathfinder
from torbel_experiments.commons.worlds import Cleanup, Harvest, Knowledge, World
from torbel_experiments.commons.worlds.codes import HUES, STAGES, TINTED
from torbel_experiments.commons.worlds.geometry import distance
from torbel_experiments.commons.worlds.policies import DENSE

GREEDY = Goal("eat")
PATIENT = Goal("eat", stage="not-unripe")
_CLEANERS = 3
_TOLERATED_WASTE = 4


def oracle(world: World, player: int) -> Goal:
    """It sees everything when it chooses. Its pathfinder, like all others, does not."""
    if isinstance(world, Harvest):
        return _harvest_oracle(world, player)
    assert isinstance(world, Cleanup)
    return _cleanup_oracle(world, player)


def bot_answer(name: str, ask: BotView, random: Random) -> object:
    if ask.name != "goal":
        return ask.field.sample(random)
    fixed = {"greedy": GREEDY, "patient": PATIENT}
    return answer(fixed.get(name) or oracle(ask.hidden, ask.known.player), ask.field)


def answer(goal: Goal, form: Field[Any]) -> dict[str, Any]:
    """The form, filled in with that goal."""
    blank: dict[str, Any] = form.fallback()
    details = asdict(goal) | {"goal": goal.kind, "pair": "{}-{}".format(*goal.pair or (0, 0))}
    details["row"], details["column"] = goal.cell or (0, 0)
    return {key: details.get(key, default) for key, default in blank.items()}


def team_points(
    world: World, choose: Callable[[World, int], Goal], trials: int, window: int
) -> list[float]:
    """By trial, what a team of one bot makes in a bare world: the same as at a table."""
    memories = [Knowledge(world.view(player)) for player in range(world.players)]
    points = []
    for trial in range(trials):
        world.reset(trial)
        team = [Pathfinder(known) for known in memories]
        for player, known in enumerate(memories):
            known.update(world.view(player))
        while not world.over:
            if world.time % window == 0:
                for player, each in enumerate(team):
                    each.begin(choose(world, player))
            events = world.step([each.action() for each in team])
            for player, each in enumerate(team):
                each.known.update(world.view(player))
                each.observe(world.witnessed(player, events))
        points.append(sum(world.scores))
    return points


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
        return GREEDY
    return Goal("craft", pair=world.rule.recipe(world.hue, mine[-1]))
