"""What the society page shows."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from statistics import mean

from torbel.engine.events import Asked, Event, Recorded
from torbel.engine.findings import FRAMES
from torbel.engine.state import State
from torbel.history import stored
from torbel.history.society import Row, SocietyRows
from torbel.storage.models import Society
from torbel.studies.design import Design
from torbel.web.console.progress import Standing

_DECISIONS_SHOWN = 40


class SocietyReport:
    def __init__(self, society: Society, design: Design) -> None:
        self.standing = Standing(society, design)
        self.has_film = False
        self._state = State()
        self._rows = SocietyRows(
            society.number, self._follow(society), stored.texts(society.log_id)
        )
        self._scores = list(self._rows.scores())
        self._decisions = self._rows.settled()
        self.decision_count = len(self._decisions)

    def _follow(self, society: Society) -> Iterator[Event]:
        """Without what players were shown, which can take a gigabyte in a long game."""
        for entry in stored.entries(society.log_id):
            event = entry.event
            if isinstance(event, Asked):
                event.show, event.facts = [], {}
            self.has_film |= isinstance(event, Recorded) and event.table.endswith(FRAMES)
            self._state.apply(event, entry.clock)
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
                "asked": sorted({a.event.name for a in seat.open.values() if not a.event.timer}),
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

    def decisions(self) -> list[Row]:
        """The latest first."""
        return [
            self._rows.row_of(decision) | {"occupant": decision.by, "place": decision.place}
            for decision in reversed(self._decisions[-_DECISIONS_SHOWN:])
        ]
