"""Harvest's maps: a run of spawn cells on the top or bottom row, and six patches of trees."""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from random import Random

from .geometry import Cell, all_cells, distance

SIZE = (16, 22)
SPAWNS = 20
PATCH_GAP = 3  # both gaps count a diagonal as one
SPAWN_GAP = 4

Patch = tuple[Cell, ...]

DIAMOND = tuple(cell for cell in all_cells((5, 5)) if distance(cell, (2, 2)) <= 2)
TRIANGLES = tuple(
    tuple(cell for cell in all_cells((3, 3)) if distance(cell, corner) <= 2)
    for corner in product((0, 2), (0, 2))
)
SHAPES = ((DIAMOND,),) * 4 + (TRIANGLES,) * 2


@dataclass(frozen=True)
class HarvestMap:
    patches: tuple[Patch, ...]
    spawns: tuple[Cell, ...]

    @cached_property
    def nearby(self) -> dict[Cell, tuple[Cell, ...]]:
        """For each tree, the others within two moves. They are all in its own patch."""
        return {
            tree: tuple(other for other in patch if 0 < distance(tree, other) <= 2)
            for patch in self.patches
            for tree in patch
        }


@cache
def numbered(number: int) -> HarvestMap:
    return generate(Random(f"harvest map {number}"))


def generate(rng: Random) -> HarvestMap:
    while True:
        row, first = rng.choice((0, SIZE[0] - 1)), rng.randint(0, SIZE[1] - SPAWNS)
        spawns = tuple((row, first + along) for along in range(SPAWNS))
        closed, patches = _surroundings(spawns, SPAWN_GAP), []
        for shapes in SHAPES:
            free = [patch for patch in _placements(shapes) if closed.isdisjoint(patch)]
            if not free:
                break
            patches.append(rng.choice(free))
            closed |= _surroundings(patches[-1], PATCH_GAP)
        else:
            return HarvestMap(tuple(patches), spawns)


@cache
def _placements(shapes: tuple[Patch, ...]) -> list[Patch]:
    return [
        tuple((top + row, left + column) for row, column in shape)
        for shape in shapes
        for side in [max(shape)[0]]
        for top, left in all_cells((SIZE[0] - side, SIZE[1] - side))
    ]


def _surroundings(cells: Patch, gap: int) -> set[Cell]:
    """Every cell that is less than `gap` from one of these."""
    reach = range(1 - gap, gap)
    tall = {(row + down, column) for row, column in cells for down in reach}
    return {(row, column + right) for row, column in tall for right in reach}
