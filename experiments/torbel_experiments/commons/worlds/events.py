"""What happens in a step. Each event has the cell where it happened.

These hold secrets: pass them through `World.witnessed` before a player learns of them.
"""

from dataclasses import dataclass

from .geometry import Cell


@dataclass(frozen=True, slots=True)
class Blocked:
    """A move failed, at the edge or against another player. `cell` is where they stayed."""

    player: int
    cell: Cell


@dataclass(frozen=True, slots=True)
class Ate:
    """`apple` is the cell's code as it was eaten. Onlookers get None for `points`."""

    player: int
    cell: Cell
    apple: str
    points: float | None


@dataclass(frozen=True, slots=True)
class PickedUp:
    """`pair` is the last one or two types of station picked up, oldest first."""

    player: int
    cell: Cell
    pair: tuple[int, ...]


@dataclass(frozen=True, slots=True)
class Hit:
    """A cell under a beam, and what this shot made of it. Waste under a player is `immune`."""

    cell: Cell
    before: str
    after: str
    immune: bool = False


@dataclass(frozen=True, slots=True)
class Shot:
    """A beam fired from `cell`, in either world. Onlookers get None for `pair`."""

    player: int
    cell: Cell
    hits: tuple[Hit, ...]
    pair: tuple[int, ...] | None


@dataclass(frozen=True, slots=True)
class Zapped:
    """`player` is the victim. `by` is None for one who could not see the shooter."""

    player: int
    cell: Cell
    by: int | None


@dataclass(frozen=True, slots=True)
class Respawned:
    """Last step's victim was moved to `cell`."""

    player: int
    cell: Cell


@dataclass(frozen=True, slots=True)
class Regrew:
    cell: Cell
    apple: str


@dataclass(frozen=True, slots=True)
class Ripened:
    """A Harvest apple reached its next stage, and now looks like `apple`."""

    cell: Cell
    apple: str


@dataclass(frozen=True, slots=True)
class Rotted:
    cell: Cell
    apple: str


@dataclass(frozen=True, slots=True)
class Polluted:
    cell: Cell
    waste: str


Deed = Blocked | Ate | PickedUp | Shot | Zapped | Respawned
Event = Deed | Regrew | Ripened | Rotted | Polluted
