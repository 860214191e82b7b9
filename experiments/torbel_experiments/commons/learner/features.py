"""The network's input: an observation, centred on the player and without its colours.

Each world draws its rule anew, so a colour tells nothing to a policy that has no memory.
"""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np
from numpy.typing import NDArray

from torbel_experiments.commons.pettingzoo import CODES, SIDE, Observation
from torbel_experiments.commons.worlds import Cleanup, Facing, World, codes, geometry
from torbel_experiments.commons.worlds.harvest import COOLDOWN_STEPS, FROZEN_STEPS

Numbers = NDArray[np.float32]

_NEAR = 3
_AROUND = [
    (down, right)
    for down, right in product(range(-_NEAR, _NEAR + 1), repeat=2)
    if abs(down) + abs(right) <= _NEAR
]
_DIRECTIONS = [signs for signs in product((-1, 0, 1), repeat=2) if any(signs)]


def features(kind: type[World], observations: Sequence[Observation]) -> Numbers:
    """A row for each observation."""
    cells, players, own, time = (
        np.stack([each[key].ravel() for each in observations])
        for key in ("cells", "players", "own", "time")
    )
    row, column, facing, first, second, frozen, cooldown = own.T
    things = np.dstack([_looks(kind)[cells], players > 0])
    picks = np.eye(len(codes.STATIONS) + 1)
    parts = [
        (_regions()[facing] @ things).reshape(len(own), -1),
        np.eye(len(geometry.FACINGS))[facing],
        picks[first],
        picks[second],
        row / kind.SIZE[0],
        column / kind.SIZE[1],
        frozen / FROZEN_STEPS,
        cooldown / COOLDOWN_STEPS,
        np.minimum(time[:, 1] / kind.STEPS, 1),
    ]
    return np.column_stack(parts).astype(np.float32)


@cache
def _looks(kind: type[World]) -> Numbers:
    """For each code: whether it has at least each stage or shade, and which other thing it is."""
    others = [codes.TREE]
    if kind is Cleanup:
        others += [codes.APPLE, codes.WATER, *codes.STATIONS]
    levels = {code: level for code, (_, level) in codes.TINTED.items()}
    rows = [
        [levels.get(code, -1) >= level for level in range(len(codes.STAGES))]
        + [code == other for other in others]
        for code in CODES
    ]
    return np.array(rows, np.float32)


@cache
def _regions() -> Numbers:
    return np.stack([_regions_for(facing) for facing in geometry.FACINGS])


def _regions_for(facing: Facing) -> Numbers:
    """Each cell's weight in each region. A near cell is a region, and the rest go by direction."""
    top, left = map(min, *geometry.view_corners((0, 0), facing))
    weights = np.zeros((len(_AROUND) + len(_DIRECTIONS), SIDE * SIDE), np.float32)
    for index, cell in enumerate(product(range(top, top + SIDE), range(left, left + SIDE))):
        if cell in _AROUND:
            weights[_AROUND.index(cell), index] = 1
        else:
            direction = _DIRECTIONS.index(tuple(np.sign(cell)))
            weights[len(_AROUND) + direction, index] = 1 / geometry.distance(cell, (0, 0))
    return weights
