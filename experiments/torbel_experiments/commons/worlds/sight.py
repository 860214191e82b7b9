"""What a player sees, and what they remember of it."""

from collections.abc import Container
from dataclasses import dataclass

from .codes import APPLE, TINTED, TREE, UNSEEN, WATER, letter
from .geometry import Cell, Facing, Size

ARROWS: dict[Facing, str] = {"north": "^", "east": ">", "south": "v", "west": "<"}


@dataclass(frozen=True, slots=True)
class Figure:
    """A player as others see them."""

    player: int
    cell: Cell
    facing: Facing
    frozen: bool

    @property
    def code(self) -> str:
        return letter(self.player) + ARROWS[self.facing]


@dataclass(frozen=True, slots=True)
class View:
    """All that one player can see and knows of themself, after `step` steps of a trial.

    `cells` is the rectangle in view, cut at the map's edge, row by row from the north-west.
    It shows what lies under players too. `frozen` and `cooldown` are steps still to wait.
    """

    world: str
    size: Size
    trial: int
    step: int
    player: int
    cell: Cell
    facing: Facing
    cells: dict[Cell, str]
    others: tuple[Figure, ...]
    score: float
    pair: tuple[int, ...]
    frozen: int
    cooldown: int

    @property
    def figure(self) -> Figure:
        return Figure(self.player, self.cell, self.facing, self.frozen > 0)

    def rows(self) -> dict[int, dict[int, str]]:
        """The codes by absolute row and column, north-up, with players drawn in, as in "A>"."""
        figures = {figure.cell: figure.code for figure in (self.figure, *self.others)}
        rows: dict[int, dict[int, str]] = {}
        for (row, column), code in (self.cells | figures).items():
            rows.setdefault(row, {})[column] = code
        return rows


class Knowledge:
    """One player's memory, made of their views alone. Only places survive a trial.

    `view` is the latest view; `cells` has each cell as it was last seen; `seen_at` has the step
    of that sighting, if it was in this trial; `others` has each player as last seen, and when.
    """

    def __init__(self, view: View) -> None:
        self.view = view
        self.cells: dict[Cell, str] = {}
        self.seen_at: dict[Cell, int] = {}
        self.others: dict[int, tuple[Figure, int]] = {}
        self.update(view)

    def update(self, view: View) -> None:
        if view.trial != self.view.trial or view.step < self.view.step:
            self._keep_only_places()
        self.view = view
        self.cells.update(view.cells)
        self.seen_at.update(dict.fromkeys(view.cells, view.step))
        for figure in view.others:
            self.others[figure.player] = (figure, view.step)

    def at(self, cell: Cell) -> str:
        return self.cells.get(cell, UNSEEN)

    def where(self, codes: Container[str]) -> list[Cell]:
        """The cells that were last seen as one of these codes."""
        return [cell for cell, code in self.cells.items() if code in codes]

    def apples(self) -> list[Cell]:
        return self.where((APPLE,) if self.view.world == "cleanup" else TINTED)

    def _keep_only_places(self) -> None:
        beneath = dict.fromkeys(TINTED, WATER if self.view.world == "cleanup" else TREE)
        beneath[APPLE] = TREE
        self.cells = {cell: beneath.get(code, code) for cell, code in self.cells.items()}
        self.seen_at, self.others = {}, {}
