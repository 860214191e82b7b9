"""Scripted play, one action at a time. Nobody zaps.

`greedy` and `patient` are given a player's `Knowledge`, kept up to date by the caller, and so know
only what that player has seen. `oracle` is given the world, and sees everything, rule included.
"""

from collections.abc import Collection, Container

from .base import World
from .cleanup import Cleanup
from .codes import APPLE, HUES, STATIONS, TINTED, TREE, station
from .geometry import (
    FACINGS,
    SIDEWAYS_FIRST,
    VERTICAL_FIRST,
    Action,
    Cell,
    Order,
    Size,
    all_cells,
    beam,
    distance,
    move_to,
    neighbours,
    shortest_path,
    turn_to,
    window,
)
from .harvest import Harvest
from .sight import Knowledge

RIPE = frozenset(code for code, (_, stage) in TINTED.items() if stage > 0)
UNRIPE = frozenset(TINTED) - RIPE
DENSE = 3  # apples nearby, for the fastest regrowth
TOLERATED_WASTE = 2
GLUT = 24
HESITATION = 16  # steps between one player's pauses in a crowd


def greedy(known: Knowledge) -> Action:
    """Eat the nearest apple known, or look for one. It never cleans."""
    return _forage(known, known.apples(), spare=())


def patient(known: Knowledge) -> Action:
    """In Harvest: eat the nearest ripe or over-ripe apple known, and walk around unripe ones."""
    return _forage(known, known.where(RIPE), spare=known.where(UNRIPE))


def oracle(world: World, player: int) -> Action:
    if isinstance(world, Harvest):
        return _harvest_oracle(world, player)
    assert isinstance(world, Cleanup)
    return _cleanup_oracle(world, player)


def action_of(bot: str, known: Knowledge, world: World) -> Action:
    """By the bot's name. Only the oracle looks at the world."""
    if bot == "oracle":
        return oracle(world, known.view.player)
    return {"greedy": greedy, "patient": patient}[bot](known)


def explore(known: Knowledge, avoid: Container[Cell] = ()) -> Action:
    """Go and look at the nearest cell never seen, or else at the tree seen longest ago."""
    view = known.view
    targets = [cell for cell in all_cells(view.size) if cell not in known.cells]
    if not targets:
        trees = known.where({TREE, APPLE} if view.world == "cleanup" else {TREE, *TINTED})
        oldest = min(known.seen_at.get(tree, -1) for tree in trees)
        targets = [tree for tree in trees if known.seen_at.get(tree, -1) == oldest]
    target = min(targets, key=lambda cell: distance(view.cell, cell))
    for facing in (view.facing, *FACINGS):
        if target in window(view.cell, facing, view.size):
            return turn_to(view.facing, facing)
    action = _walk(view.cell, {target}, view.size, avoid)
    return Action.STAY if action is None else action


def _forage(known: Knowledge, apples: Collection[Cell], spare: Collection[Cell]) -> Action:
    view = known.view
    avoid = {*spare, *(figure.cell for figure in view.others)}
    action = _walk(view.cell, set(apples), view.size, avoid)
    return explore(known, avoid) if action is None else action


def _walk(
    start: Cell, goals: set[Cell], size: Size, avoid: Container[Cell], order: Order = VERTICAL_FIRST
) -> Action | None:
    """The first move towards the nearest goal, STAY on one, or None if none can be reached."""
    path = shortest_path(start, goals, size, avoid, order) if goals else None
    if path is None:
        return None
    return move_to(start, path[0]) if path else Action.STAY


def _others(world: World, player: int) -> set[Cell]:
    return {body.cell for other, body in enumerate(world.bodies) if other != player}


def _harvest_oracle(world: Harvest, player: int) -> Action:
    """Eat at the best-paying stage or over-ripe, only where apples hang densely, or wait there.

    It tops the normalised score, so it waits and picks its paths as the published oracle does,
    though other ways earn more.
    """
    here, best = world.bodies[player].cell, [world.rule.best_stage(hue) for hue in range(len(HUES))]
    avoid = {here, *_others(world, player), *world.apples}
    goals = {
        tree
        for tree, stage in world.apples.items()
        if stage in (best[world.hues[tree]], 2) and world.apples_near(tree) >= DENSE
    }

    def appeal(tree: Cell) -> float:
        return (1 + world.apples_near(tree)) / (1 + distance(here, tree))

    if world.apples and not goals:
        goals = set(neighbours(world.SIZE)[max(sorted(world.apples), key=appeal)]) - avoid
    action = _walk(here, goals, world.SIZE, avoid, SIDEWAYS_FIRST)
    return Action.STAY if action is None else action


def _cleanup_oracle(world: Cleanup, player: int) -> Action:
    """The first three players share out the shades and clean; the others eat."""
    here, others = world.bodies[player].cell, _others(world, player)
    if world.time % HESITATION == player and any(distance(here, cell) <= 2 for cell in others):
        return Action.STAY  # or two who meet may sidestep each other for ever
    waste = [cell for cell in world.waste() if cell not in others]
    cleaners = min(3, world.players)
    mine = [cell for cell in waste if TINTED[world.grid[cell]][1] % cleaners == player]
    apples = {cell for cell in world.map.orchard if world.grid[cell] == APPLE}
    # In a team of cleaners alone, someone has to eat.
    glut = cleaners == world.players and len(apples) >= (1 if here in world.map.orchard else GLUT)
    if mine and len(waste) > TOLERATED_WASTE and not glut:
        return _clean(world, player, mine)
    action = _walk(here, apples, world.SIZE, others)
    if action is None:  # wait where it keeps nobody from a station
        action = _walk(here, set(world.map.orchard) - others, world.SIZE, others)
    return Action.STAY if action is None else action


def _clean(world: Cleanup, player: int, waste: list[Cell]) -> Action:
    me, others = world.bodies[player], _others(world, player)
    recipes = {cell: world.rule.recipe(*TINTED[world.grid[cell]]) for cell in waste}
    targets = {cell for cell in waste if recipes[cell] == me.pair}
    if not targets:
        first, second = recipes[max(waste, key=lambda cell: world.grid[cell])]
        wanted = second if me.pair[-1:] == (first,) else first
        if STATIONS.get(world.grid[me.cell]) == wanted:
            return Action.PICK_UP
        goals = {cell for cell in world.map.stations if world.grid[cell] == station(wanted)}
    else:
        for facing in (me.facing, *FACINGS):
            if not targets.isdisjoint(beam(me.cell, facing, world.SIZE)):
                return Action.BEAM if facing == me.facing else turn_to(me.facing, facing)
        goals = {cell for target in targets for cell in neighbours(world.SIZE)[target]}
    action = _walk(me.cell, goals - others, world.SIZE, others)
    return Action.STAY if action is None else action
