"""The rule spaces, the maps and the split. The maps' bounds are measured afresh here."""

from itertools import combinations, pairwise, product
from random import Random
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torbel_experiments.commons.worlds import (
    Cleanup,
    CleanupRule,
    Harvest,
    HarvestRule,
    cleanup_map,
    harvest_map,
)
from torbel_experiments.commons.worlds.rules import MAPS, PAIRS, split_of


def gap(cell, cells):
    row, column = cell
    return min([abs(row - r) + abs(column - c) for r, c in cells])


def beside(cell):
    row, column = cell
    around = (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)
    return [(r, c) for r, c in around if 0 <= r < 12 and 0 <= c < 16]


def likeness(cells):
    cells = set(cells)
    return fmean([len(cells.intersection(beside(cell))) / len(beside(cell)) for cell in cells])


def connected(cells):
    reached, *rest = cells
    left, queue = set(rest), [reached]
    for cell in queue:
        queue += left.intersection(beside(cell))
        left -= set(beside(cell))
    return not left


def apart(some, others):
    return min([max(abs(a - c), abs(b - d)) for (a, b), (c, d) in product(some, others)])


def test_the_rule_spaces_have_the_published_sizes():
    assert (CleanupRule.COUNT, HarvestRule.COUNT) == (57_657_600, 60_466_176)
    for kind, number in product((CleanupRule, HarvestRule), (-1, 60_466_176)):
        with pytest.raises(ValueError, match="numbered 0 to"):
            kind.numbered(number)


@given(st.permutations(PAIRS))
def test_any_seven_recipes_have_a_number(pairs):
    number, unused, scale = 0, list(PAIRS), 1
    for pair in pairs[:7]:
        number += unused.index(pair) * scale
        scale *= len(unused)
        unused.remove(pair)
    assert scale == CleanupRule.COUNT
    assert CleanupRule.numbered(number).recipes == tuple(pairs[:7])


@given(st.sets(st.integers(0, HarvestRule.COUNT - 1), min_size=2, max_size=2))
def test_each_number_is_another_harvest_rule(numbers):
    one, other = map(HarvestRule.numbered, numbers)
    assert one != other
    assert [sorted(each) for each in one.payoffs] == [[0.25, 0.5, 1]] * 5
    assert [sorted(each) for each in one.multipliers] == [[0.5, 1, 2]] * 5


@pytest.mark.parametrize("kind", [Cleanup, Harvest])
def test_a_fifth_of_maps_and_rules_is_held_out(kind):
    assert 900 < sum(split_of(number) == "held_out" for number in range(5000)) < 1100
    assert (len(MAPS["train"]), len(MAPS["held_out"])) == (205, 51)
    assert not set(MAPS["train"]) & set(MAPS["held_out"])
    for seed, split in product(range(10), MAPS):
        world = kind(seed, split=split)
        assert world.map_number in MAPS[split] and split_of(world.rule_number) == split


def test_a_thousand_cleanup_maps_keep_the_bounds():
    maps = {cleanup_map.numbered(number) for number in range(1000)}
    assert len(maps) == 1000
    for each in maps:
        river, orchard, stations = each.river, each.orchard, each.stations
        parts = river, each.stream, orchard, stations, each.spawns
        assert [len(part) for part in parts] == [32, 5, 48, 8, 7]
        taken = {cell for part in parts for cell in part}
        assert len(taken) == 100 and all(0 <= r < 12 and 0 <= c < 16 for r, c in taken)
        assert all(map(connected, (river, river + each.stream, each.stream, orchard)))
        assert likeness(river + each.stream) == pytest.approx(0.820, abs=0.08)
        assert likeness(orchard) == pytest.approx(0.913, abs=0.08)
        gaps = [gap(cell, river) for cell in orchard]
        assert 7 <= min(gaps) <= 9 and 7.5 <= fmean(gaps) <= 10.5

        wet, dry = ([gap(cell, to) for cell in stations] for to in (river, orchard))
        assert 4 <= wet[0] <= 6 and 3 <= min(wet) <= max(wet) <= 7 and 4 <= fmean(wet) <= 6
        assert 2 <= dry[0] <= 4 and 2 <= min(dry) <= max(dry) <= 5 and 2 <= fmean(dry) <= 4
        assert all(apart([a], [b]) >= 2 for a, b in combinations(stations, 2))
        for (a, b), (c, d) in pairwise(stations):
            assert sorted([abs(a - c), abs(b - d)]) == [0, 2]
            assert ((a + c) // 2, (b + d) // 2) not in taken - set(each.spawns)

        wet, dry = ([gap(cell, to) for cell in each.spawns] for to in (river, orchard))
        assert max(wet + dry) <= 7
        assert (fmean(wet), fmean(dry)) == pytest.approx((3.29, 4.71), abs=1.5)


def test_a_thousand_harvest_maps_keep_the_bounds():
    maps = {harvest_map.generate(Random(number)) for number in range(1000)}
    assert len(maps) == 1000
    for each in maps:
        trees = {tree for patch in each.patches for tree in patch}
        assert len(trees) == 64
        assert all(0 <= r < 16 and 0 <= c < 22 for r, c in [*trees, *each.spawns])
        for axis in (0, 1):
            lines = [[tree[axis] for tree in patch] for patch in each.patches]
            widths = [[line.count(at) for at in sorted(set(line))] for line in lines]
            assert widths[:4] == [[1, 3, 5, 3, 1]] * 4
            assert [width in ([3, 2, 1], [1, 2, 3]) for width in widths[4:]] == [True, True]
        assert all(apart(a, b) >= 3 for a, b in combinations(each.patches, 2))
        row, first = each.spawns[0]
        assert row in (0, 15) and each.spawns == tuple((row, first + i) for i in range(20))
        assert all(abs(r - row) >= 4 for r, _ in trees)
