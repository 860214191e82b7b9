"""What holds for any moves, beams and views."""

from itertools import combinations
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from torbel_experiments.commons.worlds import Action, Cleanup, Harvest, Knowledge, codes, geometry
from torbel_experiments.commons.worlds.events import Ate, PickedUp, Shot
from torbel_experiments.commons.worlds.geometry import FACINGS, all_cells, distance, resolve_moves

SIZE, CROWDED = (16, 22), (3, 3)
cells, facings = st.sampled_from(all_cells(SIZE)), st.sampled_from(FACINGS)
kinds, seeds = st.sampled_from([Cleanup, Harvest]), st.integers(0, 10_000)


def ahead_and_aside(cell, facing, other):
    down, right = other[0] - cell[0], other[1] - cell[1]
    ahead = {"north": -down, "south": down, "east": right, "west": -right}[facing]
    return ahead, abs(right if facing in ("north", "south") else down)


def wander(world, rng, steps):
    for _ in range(steps):
        yield world.step([rng.choice(world.ACTIONS) for _ in range(world.players)])


@given(st.dictionaries(st.sampled_from(all_cells(CROWDED)), st.integers(0, 4), min_size=3), seeds)
def test_moves_never_collide_swap_or_fail_without_cause(moves, seed):
    starts = list(moves)
    wanted = [geometry.destination(cell, move, CROWDED) for cell, move in moves.items()]
    ends = resolve_moves(starts, wanted, Random(seed))
    assert len(set(ends)) == len(ends)
    for start, wish, end in zip(starts, wanted, ends, strict=True):
        assert end in (start, wish) and distance(start, end) <= 1 and geometry.inside(end, CROWDED)
        assert wish in ends
    for a, b in combinations(range(len(starts)), 2):
        assert (ends[a], ends[b]) != (starts[b], starts[a])


def test_following_and_cycles_work_and_a_loser_blocks_followers():
    line = [(0, 0), (0, 1), (0, 2)]
    assert resolve_moves(line, [*line[1:], (0, 3)], Random(0)) == [*line[1:], (0, 3)]
    ring = [(0, 0), (0, 1), (1, 1), (1, 0)]
    assert resolve_moves(ring, ring[1:] + ring[:1], Random(0)) == ring[1:] + ring[:1]
    starts, wanted, rng = [(0, 0), (0, 1), (0, 3)], [(0, 1), (0, 2), (0, 2)], Random(0)
    outcomes = [resolve_moves(starts, wanted, rng) for _ in range(400)]
    won, lost = outcomes.count([(0, 1), (0, 2), (0, 3)]), outcomes.count(line)
    assert won + lost == 400 and 160 < won < 240


@given(cells, facings)
def test_beam_and_view_cover_their_shapes_on_the_map(cell, facing):
    offsets = {other: ahead_and_aside(cell, facing, other) for other in all_cells(SIZE)}
    covered = [other for other, offset in offsets.items() if offset in ((1, 0), (2, 0), (1, 1))]
    seen = [other for other, (ahead, aside) in offsets.items() if -1 <= ahead <= 9 and aside <= 5]
    assert sorted(geometry.beam(cell, facing, SIZE)) == covered
    assert list(geometry.window(cell, facing, SIZE)) == seen


@given(cells, cells, st.sets(cells, max_size=20))
def test_a_path_is_walkable_and_shortest_on_open_ground(start, goal, avoid):
    assert len(geometry.shortest_path(start, {goal}, SIZE)) == distance(start, goal)
    if path := geometry.shortest_path(start, {goal}, SIZE, avoid):
        assert avoid.isdisjoint(path[:-1])
        for to in path:
            start = geometry.destination(start, geometry.move_to(start, to), SIZE)
        assert start == goal


@settings(max_examples=20)
@given(kinds, seeds)
def test_a_player_sees_their_window_and_no_secrets(kind, seed):
    world = kind(seed, players=7)
    for events in wander(world, Random(seed), 40):
        view, board, me = world.view(0), world.board(), world.bodies[0]
        window = geometry.window(me.cell, me.facing, world.SIZE)
        assert view.cells == {(row, column): board[row][column] for row, column in window}
        assert list(view.others) == [each for each in world.figures()[1:] if each.cell in window]
        assert view.rows()[me.cell[0]][me.cell[1]][0] == "A"
        assert len({body.cell for body in world.bodies}) == 7
        seen = world.witnessed(0, events)
        for event in seen:
            assert event.cell in window
            if getattr(event, "player", 0):
                assert not isinstance(event, PickedUp)
                assert getattr(event, "points", None) is getattr(event, "pair", None) is None
                assert all(hit.cell in window for hit in getattr(event, "hits", ()))
        assert all(e in seen for e in events if isinstance(e, Ate | Shot) and e.player == 0)


@settings(max_examples=20)
@given(kinds, seeds)
def test_a_trial_depends_on_its_seed_and_number_and_on_nothing_before_it(kind, seed):
    played, fresh = kind(seed), kind(seed)
    list(wander(played, Random(seed), 70))
    played.reset(1)
    fresh.reset(1)
    assert (played.board(), played.bodies) == (fresh.board(), fresh.bodies)
    assert all(body.facing != "west" and body.cell in fresh.spawns for body in fresh.bodies)
    assert list(wander(played, Random(1), 70)) == list(wander(fresh, Random(1), 70))


@pytest.mark.parametrize(("kind", "beneath"), [(Cleanup, codes.WATER), (Harvest, codes.TREE)])
def test_only_places_are_remembered_into_the_next_trial(kind, beneath):
    world = kind(1)
    known = Knowledge(world.view(0))
    for cell in (0, 0), (0, 10), (11, 5), (11, 15), (11, 8):
        world.bodies[0].cell = cell
        for _ in range(4):
            world.step([Action.TURN_LEFT] * 5)
            known.update(world.view(0))
    places, tinted = set(known.cells), set(known.where(codes.TINTED))
    world.reset(1)
    known.update(view := world.view(0))
    assert {known.at(cell) for cell in tinted - view.cells.keys()} == {beneath}
    assert places <= known.cells.keys() and known.seen_at.keys() == view.cells.keys()
    assert set(known.others) == {figure.player for figure in view.others}


def test_bad_input_is_refused():
    for options in {"players": 0}, {"players": 8}, {"split": "test"}, {"steps": 0}:
        with pytest.raises(ValueError, match=f"not .?{next(iter(options.values()))}"):
            Cleanup(1, **options)
    world = Harvest(1, players=1, steps=1)
    for actions in [], [7, 7], [8], [-1], ["7"]:
        with pytest.raises(ValueError, match="1 actions from 0 to 7"):
            world.step(actions)
    world.step([7])
    with pytest.raises(ValueError, match="is over"):
        world.step([7])
