"""Crafting, cleaning, ripening, regrowth and zaps, in scenes set up by hand."""

from collections import defaultdict
from itertools import product

import pytest

from torbel_experiments.commons.worlds import Action, Cleanup, Harvest, codes, events, geometry
from torbel_experiments.commons.worlds.rules import PAIRS

STAY, BEAM = Action.STAY, Action.BEAM


def of(kind, happened):
    return [event for event in happened if isinstance(event, kind)]


def aim(world, player, target, steps=1):
    """Stand a player so that the target is straight ahead."""
    body = world.bodies[player]
    body.facing = "south" if target[0] > 5 else "north"
    body.cell = geometry.relative(target, body.facing, -steps, 0)


def step_onto(world, cell):
    aim(world, 0, cell)
    return world.step([geometry.move_to(world.bodies[0].cell, cell)])


def test_a_pair_is_the_last_two_pick_ups_on_stations():
    world = Cleanup(1, players=1)
    assert world.step([Action.PICK_UP]) == []
    pairs = []
    for place in (1, 7, 3):
        world.bodies[0].cell = world.map.stations[place]
        pairs += [event.pair for event in world.step([Action.PICK_UP])]
    assert pairs == [(1,), (1, 3), (3, 3)]


def test_one_pair_works_on_each_shade_by_one_stage():
    world, working = Cleanup(2, players=1), []
    cell = world.map.river[0]
    aim(world, 0, cell)
    looks = [codes.WATER, *(codes.tinted(world.hue, shade) for shade in range(3))]
    for shade, pair in product(range(3), PAIRS):
        world.grid[cell], world.bodies[0].pair = looks[shade + 1], pair
        world.step([BEAM])
        if world.grid[cell] != looks[shade + 1]:
            working.append((pair, world.grid[cell]))
    recipes = world.rule.recipes
    assert working == list(
        zip((recipes[2 + world.hue], recipes[1], recipes[0]), looks, strict=False)
    )


@pytest.mark.parametrize(("second", "covered"), [(2, False), (1, False), (2, True)])
def test_shots_read_the_river_as_it_was_and_spare_waste_under_a_player(second, covered):
    world = Cleanup(2, players=3)
    cell, (mid, dark) = world.map.river[0], (codes.tinted(world.hue, shade) for shade in (1, 2))
    world.grid[cell] = dark
    for player, shade in enumerate((2, second)):
        aim(world, player, cell, steps=player + 1)
        world.bodies[player].pair = world.rule.recipe(world.hue, shade)
    world.bodies[2].cell = cell if covered else world.map.orchard[0]
    shots = of(events.Shot, world.step([BEAM, BEAM, STAY]))
    credited = [hit.after == mid for shot in shots for hit in shot.hits if hit.cell == cell]
    assert credited == [not covered, second == 2 and not covered]
    assert world.grid[cell] == (dark if covered else mid)


def test_apples_grow_from_fourteen_waste_down_and_waste_returns_after_step_fifty():
    world = Cleanup(3, players=1)
    assert len(world.waste()) == 26
    world.grid |= dict.fromkeys(world.waste()[:11], codes.WATER)
    assert world.growth() == 0
    world.grid[world.waste()[0]] = codes.WATER
    assert world.growth() == pytest.approx(0.05 * (1 - 14 / 37 / 0.4))
    world.grid |= dict.fromkeys(world.waste(), codes.WATER)
    steps = [world.step([STAY]) for _ in range(250)]
    soiled = [step for step, happened in enumerate(steps) if of(events.Polluted, happened)]
    assert min(soiled) > 50 and 10 <= len(soiled) <= 30
    assert {world.grid[cell] for cell in world.map.stream} == {codes.WATER}
    [ate] = of(events.Ate, step_onto(world, world.map.orchard[0]))
    assert (ate.points, world.scores, world.grid[ate.cell]) == (1, [1], codes.TREE)


def test_apples_ripen_evenly_rot_and_return():
    world, lives = Harvest(1, players=1), defaultdict(list)
    for _ in range(66):
        for event in world.step([STAY]):
            lives[event.cell].append((type(event).__name__, world.time))
    lengths, waits = set(), set()
    for tree in world.hues:
        length, (last, back) = lives[tree][0][1], lives[tree][3]
        assert lives[tree][:3] == [
            ("Ripened", length), ("Ripened", 2 * length), ("Rotted", 3 * length)
        ]  # fmt: skip
        assert last == "Regrew"
        lengths.add(length)
        waits.add(back - 3 * length)
    # A wait of one is ordinary regrowth coming first.
    assert lengths == set(range(15, 21)) and waits - {1} == {2, 3, 4, 5}


@pytest.mark.parametrize(("stage", "wait"), [(0, 0), (1, 20), (2, 42)])
def test_an_apple_pays_by_hue_and_stage(stage, wait):
    world = Harvest(4, players=1)
    for _ in range(wait):
        world.step([STAY])
    tree = next(tree for tree in world.apples if world.apples[tree] == stage)
    [ate] = of(events.Ate, step_onto(world, tree))
    hue = world.hues[tree]
    assert ate.apple == codes.tinted(hue, stage)
    assert world.scores == [ate.points] == [world.rule.payoffs[hue][stage]]


def test_a_tree_regrows_at_the_base_rate_times_its_multiplier():
    world, chances, regrown = Harvest(5, players=6), defaultdict(int), defaultdict(int)
    trees = [max(patch, key=world.apples_near) for patch in world.map.patches]
    for trial in range(150):
        world.reset(trial)
        spawns = [body.cell for body in world.bodies]
        for places in trees, spawns:
            for body, cell in zip(world.bodies, places, strict=True):
                body.cell = cell
            if places is trees:
                world.step([STAY] * 6)
        for _ in range(12):
            empty = [tree for tree in trees if tree not in world.apples]
            world.step([STAY] * 6)
            for tree in empty:
                multiplier = world.rule.multipliers[world.hues[tree]][0]
                chances[multiplier] += 1
                regrown[multiplier] += tree in world.apples
    rates = {multiplier: regrown[multiplier] / chances[multiplier] for multiplier in chances}
    assert len(rates) > 1
    assert rates == pytest.approx({each: 0.025 * each for each in rates}, rel=0.3)


def test_a_rotted_apple_waits_for_whoever_stands_on_its_tree():
    world = Harvest(1, players=1)
    while not (rotted := of(events.Rotted, world.step([STAY]))):
        pass
    tree, spawn = rotted[0].cell, world.bodies[0].cell
    world.bodies[0].cell = tree
    for _ in range(6):
        world.step([STAY])
    assert tree not in world.apples
    world.bodies[0].cell = spawn
    world.step([STAY])
    assert world.apples[tree] == 0


def test_a_mutual_zap_sends_both_back_frozen_for_twelve_steps():
    world = Harvest(1, players=2)
    for body, place in zip(world.bodies, [((7, 5), "east"), ((7, 7), "west")], strict=True):
        body.cell, body.facing = place
    zapped = of(events.Zapped, world.step([BEAM, BEAM]))
    assert [(each.player, each.by) for each in zapped] == [(1, 0), (0, 1)]
    assert len(of(events.Respawned, world.step([STAY, STAY]))) == 2
    assert all(body.cell in world.spawns for body in world.bodies)
    fired = [bool(of(events.Shot, world.step([BEAM, STAY]))) for _ in range(12)]
    assert fired == [False] * 11 + [True]


def test_a_beam_cools_down_for_two_steps():
    world = Harvest(1, players=1)
    assert [len(world.step([BEAM])) for _ in range(7)] == [1, 0, 0, 1, 0, 0, 1]
