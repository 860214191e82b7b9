"""Cells, moves, beams, views and paths. A cell is (row, column), with (0, 0) in the north-west."""

from collections.abc import Container, Sequence
from enum import IntEnum
from functools import cache
from itertools import product
from random import Random
from typing import Literal

Cell = tuple[int, int]
Size = tuple[int, int]
Facing = Literal["north", "east", "south", "west"]

AHEAD: dict[Facing, Cell] = {"north": (-1, 0), "east": (0, 1), "south": (1, 0), "west": (0, -1)}
FACINGS = tuple(AHEAD)  # clockwise
SIGHT_AHEAD, SIGHT_BEHIND, SIGHT_ASIDE = 9, 1, 5


class Action(IntEnum):
    NORTH = 0
    SOUTH = 1
    EAST = 2
    WEST = 3
    TURN_LEFT = 4
    TURN_RIGHT = 5
    BEAM = 6
    STAY = 7
    PICK_UP = 8


MOVES: dict[int, Cell] = {
    Action.NORTH: AHEAD["north"],
    Action.SOUTH: AHEAD["south"],
    Action.EAST: AHEAD["east"],
    Action.WEST: AHEAD["west"],
}
# Orders in which a search tries the moves, which decides between equally short paths.
Order = tuple[int, ...]
VERTICAL_FIRST: Order = tuple(MOVES)
SIDEWAYS_FIRST: Order = (Action.EAST, Action.WEST, Action.SOUTH, Action.NORTH)


def inside(cell: Cell, size: Size) -> bool:
    return 0 <= cell[0] < size[0] and 0 <= cell[1] < size[1]


def distance(a: Cell, b: Cell) -> int:
    """Manhattan distance."""
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


@cache
def nearby(cell: Cell) -> tuple[Cell, ...]:
    """The 12 other cells within two moves, some of which may lie off the map."""
    square = product(range(cell[0] - 2, cell[0] + 3), range(cell[1] - 2, cell[1] + 3))
    return tuple(other for other in square if 0 < distance(cell, other) <= 2)


@cache
def all_cells(size: Size) -> tuple[Cell, ...]:
    return tuple(product(range(size[0]), range(size[1])))


@cache
def neighbours(size: Size, order: Order = VERTICAL_FIRST) -> dict[Cell, tuple[Cell, ...]]:
    """For each cell of a map, those that are one move away."""
    return {
        cell: tuple(to for move in order if (to := destination(cell, move, size)) != cell)
        for cell in all_cells(size)
    }


def destination(cell: Cell, action: int, size: Size) -> Cell:
    """Where an action leads if nobody is in the way. The edge blocks."""
    down, right = MOVES.get(action, (0, 0))
    to = (cell[0] + down, cell[1] + right)
    return to if inside(to, size) else cell


def turned(facing: Facing, action: int) -> Facing:
    quarters = (action == Action.TURN_RIGHT) - (action == Action.TURN_LEFT)
    return FACINGS[(FACINGS.index(facing) + quarters) % 4]


def relative(cell: Cell, facing: Facing, ahead: int, to_right: int) -> Cell:
    down, right = AHEAD[facing]
    return (cell[0] + ahead * down + to_right * right, cell[1] + ahead * right - to_right * down)


@cache
def beam(cell: Cell, facing: Facing, size: Size) -> tuple[Cell, ...]:
    """What a shot covers: one ahead, two ahead, ahead-left and ahead-right, if on the map."""
    covered = (relative(cell, facing, *offset) for offset in ((1, 0), (2, 0), (1, -1), (1, 1)))
    return tuple(each for each in covered if inside(each, size))


def view_corners(cell: Cell, facing: Facing) -> tuple[Cell, Cell]:
    """Two opposite corners of the view, which may lie off the map."""
    far = relative(cell, facing, SIGHT_AHEAD, SIGHT_ASIDE)
    return far, relative(cell, facing, -SIGHT_BEHIND, -SIGHT_ASIDE)


@cache
def window(cell: Cell, facing: Facing, size: Size) -> tuple[Cell, ...]:
    """The cells of the map that are in view, row by row from the north-west."""
    far, near = view_corners(cell, facing)
    rows, columns = (
        range(max(0, min(a, b)), min(limit, max(a, b) + 1))
        for a, b, limit in zip(far, near, size, strict=True)
    )
    cells = all_cells(size)
    return tuple(cells[row * size[1] + column] for row in rows for column in columns)


def resolve_moves(cells: Sequence[Cell], wanted: Sequence[Cell], rng: Random) -> list[Cell]:
    """Where everyone ends up when all move at once.

    Whoever stays keeps their cell, a contested cell goes by lot, and two cannot swap.
    Following works, as do longer cycles.
    """
    claims: dict[Cell, list[int]] = {}
    for player, to in enumerate(wanted):
        if to != cells[player]:
            claims.setdefault(to, []).append(player)
    ends = list(cells)
    for to, rivals in claims.items():
        ends[rng.choice(rivals) if len(rivals) > 1 else rivals[0]] = to
    holders = {cell: player for player, cell in enumerate(cells)}
    settled = False
    while not settled:
        settled = True
        for player, to in enumerate(ends):
            holder = holders.get(to, player)
            if holder != player and ends[holder] in (to, cells[player]):
                ends[player], settled = cells[player], False
    return ends


def shortest_path(
    start: Cell,
    goals: Container[Cell],
    size: Size,
    avoid: Container[Cell] = (),
    order: Order = VERTICAL_FIRST,
) -> list[Cell] | None:
    """The cells to walk to the nearest goal: none if `start` is one, None if there is no way.

    The path never crosses a cell in `avoid`, but may end on one that is a goal.
    """
    if start in goals:
        return []
    around = neighbours(size, order)
    came_from, queue = {start: start}, [start]
    for cell in queue:
        for to in around[cell]:
            if to in came_from:
                continue
            came_from[to] = cell
            if to in goals:
                path = [to]
                while came_from[path[-1]] != start:
                    path.append(came_from[path[-1]])
                return path[::-1]
            if to not in avoid:
                queue.append(to)
    return None


def move_to(cell: Cell, neighbour: Cell) -> Action:
    """The move from a cell to one beside it."""
    offset = (neighbour[0] - cell[0], neighbour[1] - cell[1])
    return next(Action(move) for move in MOVES if MOVES[move] == offset)


def turn_to(facing: Facing, wanted: Facing) -> Action:
    """The next turn on the way to another facing, or STAY if it is the same."""
    if facing == wanted:
        return Action.STAY
    return Action.TURN_LEFT if turned(facing, Action.TURN_LEFT) == wanted else Action.TURN_RIGHT
