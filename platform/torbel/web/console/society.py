"""What the society page shows, read from its log with no game code."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from statistics import mean

from torbel.engine.events import Asked, Event, Occupant, Place, Recorded, Seated
from torbel.engine.findings import FRAMES
from torbel.engine.state import State
from torbel.history.society import Row, SocietyRows, decision_id
from torbel.storage import store
from torbel.storage.models import Society
from torbel.studies.design import Design
from torbel.web.console.progress import Standing

_DECISIONS_SHOWN = 40


class SocietyReport:
    def __init__(self, society: Society, design: Design) -> None:
        self.standing = Standing(society, design)
        self.has_film = False
        self._design = design
        self._state = State()
        self._occupants: dict[tuple[int, str], Occupant] = {}
        self._places: dict[str, Place] = {}
        log = list(self._follow(society))
        rows = SocietyRows(society.number, log, store.texts(society.log_id))
        self._scores = list(rows.scores())
        self._decisions = list(rows.decisions())
        self.decision_count = len(self._decisions)

    def _follow(self, society: Society) -> Iterator[Event]:
        """Without what players were shown, which can take a gigabyte in a long game."""
        for stored in store.entries(society.log_id):
            event = stored.event
            if isinstance(event, Asked):
                event.show, event.facts = [], {}
                self._places[decision_id(society.number, event.id)] = event.place
            elif isinstance(event, Seated):
                self._occupants[event.player, event.occupant.agent] = event.occupant
            elif isinstance(event, Recorded):
                self.has_film |= event.table.endswith(FRAMES)
            self._state.apply(event, stored.clock)
            yield event

    def seats(self) -> list[Row]:
        points: dict[int, Decimal] = defaultdict(Decimal)
        for score in self._scores:
            points[score["player"]] += score["points"]
        seats = self._state.seats
        latest = {(s.seated.role, s.seated.occupant): s for s in seats.values() if s.seated.role}
        return [
            {
                "seated": seat.seated,
                "away": seat.away,
                "asked": sorted({ask.event.name for ask in seat.open.values()}),
                "points": points[seat.seated.player],
                "earned": self._state.earned(seat.seated.occupant),
            }
            for _, seat in sorted(seats.items())
            if not seat.seated.role
            or seat.open
            or seat is latest[seat.seated.role, seat.seated.occupant]
        ]

    def generations(self) -> list[Row]:
        points: dict[tuple[int, int], list[Decimal]] = defaultdict(list)
        for score in self._scores:
            if score["finished"]:
                points[score["part"], score["generation"]].append(score["points"])
        return [
            {"part": part, "number": number, "low": min(p), "mean": mean(p), "high": max(p)}
            for (part, number), p in points.items()
        ]

    def _occupant(self, row: Row) -> Occupant:
        """A substitute was never seated."""
        seated = self._occupants.get((row["player"], row["agent"]))
        return seated or self._design.occupant(row["agent"])

    def decisions(self) -> list[Row]:
        """The latest first."""
        return [
            {**row, "occupant": self._occupant(row), "place": self._places[row["decision"]]}
            for row in reversed(self._decisions[-_DECISIONS_SHOWN:])
        ]
