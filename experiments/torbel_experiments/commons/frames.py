"""The board from above, as rows of `commons_frames`. The codebook gives the format."""

from collections.abc import Sequence

from torbel.engine import Seat, Table
from torbel_experiments.commons.worlds import Cell, World
from torbel_experiments.commons.worlds.codes import GROUND
from torbel_experiments.commons.worlds.events import Event, Shot


class Film:
    """One trial. Its first frame differs from bare ground, and each later one from the last."""

    def __init__(self, table: Table, world: World, seats: Sequence[Seat]) -> None:
        self._table, self._world, self._seats = table, world, seats
        self._drawn: dict[Cell, str] = dict.fromkeys(world.grid, GROUND)

    def shoot(self, events: Sequence[Event] = ()) -> None:
        world, drawn, seats = self._world, self._drawn, self._seats
        changed = {} if drawn == world.grid else dict(sorted(world.grid.items() - drawn.items()))
        drawn.update(changed)
        players = (
            f"{seat}:{body.cell[0]}:{body.cell[1]}:{body.facing[0]}:{body.frozen}:{body.score:g}"
            for seat, body in zip(seats, world.bodies, strict=True)
        )
        beams = (
            f"{seats[event.player]}:{hit.cell[0]}:{hit.cell[1]}"
            for event in events
            if isinstance(event, Shot)
            for hit in event.hits
        )
        self._table.record(
            "commons_frames",
            trial=world.trial + 1,
            step=world.time,
            height=world.SIZE[0],
            width=world.SIZE[1],
            cells=" ".join(f"{row}:{column}:{code}" for (row, column), code in changed.items()),
            players=" ".join(players),
            beams=" ".join(beams),
        )
