"""Cleanup's maps: a river with a stream, a far orchard, and stations and spawn cells between."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from .geometry import AHEAD, Cell, all_cells, inside, neighbours

SIZE = (12, 16)
RIVER, STREAM, ORCHARD, STATIONS, SPAWNS = 32, 5, 48, 8, 7
ORCHARD_GAP = 7
TRIES = 8  # of a later stage, before a hard-won river is given up

HEADINGS = tuple(AHEAD.values())
AROUND = neighbours(SIZE)

Distances = dict[Cell, int]


@dataclass(frozen=True)
class CleanupMap:
    """The stations are in the chain's order, so their types run 0, 1, 2, 3, 0, 1, 2, 3."""

    river: tuple[Cell, ...]
    stream: tuple[Cell, ...]
    orchard: tuple[Cell, ...]
    stations: tuple[Cell, ...]
    spawns: tuple[Cell, ...]


@cache
def numbered(number: int) -> CleanupMap:
    return generate(Random(f"cleanup map {number}"))


def generate(rng: Random) -> CleanupMap:
    while True:
        river = _river(rng)
        if river and (found := _around(river, rng)):
            return found


def _around(river: list[Cell], rng: Random) -> CleanupMap | None:
    to_river = _distances(river)
    far = [cell for cell, steps in to_river.items() if steps >= ORCHARD_GAP]
    if len(far) < ORCHARD:
        return None
    streams = (_stream(river, rng) for _ in range(TRIES))
    if not (stream := next(filter(None, streams), None)):
        return None
    for _ in range(TRIES):
        if not (orchard := _orchard(far, to_river, rng)):
            continue
        to_orchard = _distances(orchard)
        ground = {
            cell: (steps, to_orchard[cell])
            for cell, steps in to_river.items()
            if steps and to_orchard[cell] and cell not in stream
        }
        chains = (_stations(ground, rng) for _ in range(TRIES))
        if (stations := next(filter(None, chains), None)) and (
            spawns := _spawns(ground, stations, rng)
        ):
            parts = (sorted(river), stream, sorted(orchard), stations, spawns)
            return CleanupMap(*map(tuple, parts))
    return None


def _river(rng: Random) -> list[Cell] | None:
    corners = (SIZE[0] - 1, SIZE[1] - 1)
    row, column = rng.choice(all_cells(corners))
    down, right = rng.choice(HEADINGS)
    painted: set[Cell] = set()
    while len(painted) < RIVER:
        painted |= {(row, column), (row, column + 1), (row + 1, column), (row + 1, column + 1)}
        if rng.random() < 0.25:
            down, right = rng.choice(HEADINGS)
        while not inside((row + down, column + right), corners):
            down, right = rng.choice(HEADINGS)
        row, column = row + down, column + right
    river = rng.sample(sorted(painted), RIVER) if len(painted) > RIVER else sorted(painted)
    return river if _connected(river) else None


def _stream(river: list[Cell], rng: Random) -> list[Cell] | None:
    water, cell, heading = list(river), rng.choice(river), rng.choice(HEADINGS)
    for _ in range(STREAM):
        free = [to for to in AROUND[cell] if to not in water]
        if not free:
            return None
        to = (cell[0] + heading[0], cell[1] + heading[1])
        if to not in free or rng.random() < 0.2:
            to = rng.choice(free)
        heading, cell = (to[0] - cell[0], to[1] - cell[1]), to
        water.append(cell)
    return water[RIVER:] if abs(_likeness(water) - 0.820) <= 0.08 else None


def _orchard(far: list[Cell], to_river: Distances, rng: Random) -> list[Cell] | None:
    first, axis = rng.choice(far), rng.randrange(2)
    orchard, untouched = [first], set(far) - {first}
    edge: list[Cell] = []
    weights: list[int] = []
    while len(orchard) < ORCHARD:
        for cell in AROUND[orchard[-1]]:
            if cell in untouched:
                untouched.remove(cell)
                edge.append(cell)
                weights.append(4 if abs(cell[axis] - first[axis]) <= 1 else 1)
        if not edge:
            return None
        [chosen] = rng.choices(range(len(edge)), weights)
        orchard.append(edge.pop(chosen))
        del weights[chosen]
    gaps = [to_river[cell] for cell in orchard]
    fits = min(gaps) <= 9 and _near(gaps, 9, 1.5) and abs(_likeness(orchard) - 0.913) <= 0.08
    return orchard if fits else None


def _stations(ground: dict[Cell, tuple[int, int]], rng: Random) -> list[Cell] | None:
    """`ground` has each free cell's distance to the river and to the orchard."""
    firsts = [cell for cell, (wet, dry) in ground.items() if 4 <= wet <= 6 and 2 <= dry <= 4]
    if not firsts:
        return None
    chain, heading = [rng.choice(firsts)], rng.choice(HEADINGS)
    while len(chain) < STATIONS:
        row, column = chain[-1]
        ways = {}
        for down, right in HEADINGS:
            # Stations on a lattice of two cannot touch.
            to = (row + 2 * down, column + 2 * right)
            wet, dry = ground.get(to, (0, 0))
            between = (row + down, column + right)
            if 3 <= wet <= 7 and 2 <= dry <= 5 and between in ground and to not in chain:
                ways[down, right] = to
        if not ways:
            return None
        [heading] = rng.choices(list(ways), [4 if way == heading else 1 for way in ways])
        chain.append(ways[heading])
    to_river, to_orchard = zip(*(ground[cell] for cell in chain), strict=True)
    return chain if _near(to_river, 5, 1) and _near(to_orchard, 3, 1) else None


def _spawns(
    ground: dict[Cell, tuple[int, int]], stations: list[Cell], rng: Random
) -> list[Cell] | None:
    free = [cell for cell, gaps in ground.items() if max(gaps) <= 7 and cell not in stations]
    if len(free) < SPAWNS:
        return None
    spawns = rng.sample(free, SPAWNS)
    to_river, to_orchard = zip(*(ground[cell] for cell in spawns), strict=True)
    return spawns if _near(to_river, 3.29, 1.5) and _near(to_orchard, 4.71, 1.5) else None


def _near(values: Sequence[int], mean: float, tolerance: float) -> bool:
    return abs(sum(values) / len(values) - mean) <= tolerance


def _likeness(cells: list[Cell]) -> float:
    """The mean share of a cell's neighbours that are among these cells too."""
    alike = set(cells)
    shares = (len(alike.intersection(AROUND[cell])) / len(AROUND[cell]) for cell in cells)
    return sum(shares) / len(cells)


def _distances(sources: Iterable[Cell]) -> Distances:
    """Every cell's distance to the nearest source."""
    steps = dict.fromkeys(sources, 0)
    queue = list(steps)
    for cell in queue:
        for to in AROUND[cell]:
            if to not in steps:
                steps[to] = steps[cell] + 1
                queue.append(to)
    return steps


def _connected(cells: list[Cell]) -> bool:
    queue, left = cells[:1], set(cells[1:])
    for cell in queue:
        queue += left.intersection(AROUND[cell])
        left.difference_update(AROUND[cell])
    return not left
