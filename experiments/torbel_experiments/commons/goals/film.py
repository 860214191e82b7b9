"""A window as one player saw it, tick by tick, for their page to animate."""

from collections.abc import Iterable
from typing import Any

from torbel_experiments.commons.worlds import Knowledge
from torbel_experiments.commons.worlds.codes import letter
from torbel_experiments.commons.worlds.events import Event, Shot


class Film:
    """Made from a player's knowledge and what they witnessed, so it can hold nothing else.

    `rows` is the map as they knew it at the start. Each frame has the cells that then changed.
    """

    def __init__(self, known: Knowledge) -> None:
        height, width = known.view.size
        self.rows = [
            "".join(known.at((row, column)) for column in range(width)) for row in range(height)
        ]
        self.frames: list[dict[str, Any]] = []
        self._known = known
        self._shown = dict(known.cells)
        self.add([])

    def add(self, witnessed: Iterable[Event]) -> None:
        view = self._known.view
        changed = {cell: code for cell, code in view.cells.items() if self._shown.get(cell) != code}
        self._shown |= changed
        shots = (event for event in witnessed if isinstance(event, Shot))
        frame = {
            "sight": [*min(view.cells), *max(view.cells)],
            "players": [
                [letter(each.player), *each.cell, each.facing, each.frozen]
                for each in (view.figure, *view.others)
            ],
            "changes": [[*cell, code] for cell, code in changed.items()],
            "beams": [hit.cell for shot in shots for hit in shot.hits if hit.cell in view.cells],
            "score": view.score,
            "pair": view.pair,
        }
        self.frames.append({key: value for key, value in frame.items() if value})
