"""The rows that one society's log gives."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from torbel.engine import events
from torbel.engine.events import Paid, Place, Recorded, Seated
from torbel.engine.language import Language
from torbel.engine.messages import as_text
from torbel.engine.state import Ask, State
from torbel.engine.values import Json, Texts, decode
from torbel.live.store import Stored

Row = dict[str, Any]

DECISION_COLUMNS = (
    "decision", "part", "game", "generation", "play", "round", "seat", "player", "agent",
    "participant", "name", "source", "chosen", "applied", "seconds", "failure",
)  # fmt: skip
SCORE_COLUMNS = (
    "part", "game", "generation", "seat", "player", "agent", "participant", "points", "finished",
)  # fmt: skip


def decision_id(society: int, ask: str) -> str:
    return f"s{society}/{ask}"


class SocietyRows:
    """Rows come in an order that the game decides, whichever group happened to answer first."""

    def __init__(
        self, number: int, log: Iterable[Stored], texts: Texts, language: Language | None = None
    ) -> None:
        self._number = number
        self._state = State(language)
        self._state.texts.update(texts)
        self._games: dict[int, str] = {}
        self._asks: dict[str, Ask] = {}
        self._records: list[Recorded] = []
        self._scores: dict[tuple[int, int, int], Row] = {}
        self._generation = (0, 0)
        self._revealed: set[str] = set()
        self._substitutes: dict[str, str] = {}
        self._disclosures: dict[int, dict[str, str]] = defaultdict(dict)
        for stored in log:
            self._read(stored.event)
            self._state.apply(stored.event, stored.clock)

    def _read(self, event: events.Event) -> None:
        match event:
            case events.Began():
                self._games[event.part] = event.game
            case events.Answered():
                ask = self._asks[event.ask] = self._state.open[event.ask]
                seat = self._state.seats[ask.event.seat]
                ask.seated = seat.seated
                if seat.substitute and event.source not in ("human", "timeout"):
                    self._substitutes[event.ask] = seat.substitute.agent
            case events.Told() if event.pin.startswith("disclosure"):
                self._disclose(event)
            case events.Revealed():
                self._revealed.add(event.ask)
            case Recorded():
                self._records.append(event)
            case Paid():
                self._enter(event.place)
                self._score(event.place, self._state.seats[event.seat].seated)["points"] += (
                    event.points
                )
            case events.Asked():
                self._enter(event.place)

    def _disclose(self, told: events.Told) -> None:
        for seat in map(self._state.seats.__getitem__, told.audience):
            if participant := seat.seated.occupant.participant:
                self._disclosures[participant].setdefault(
                    told.pin, as_text(seat.lens.show(told.message))
                )

    @property
    def disclosed(self) -> dict[int, str]:
        """By participant, what they were first told about who is playing, word for word."""
        return {person: "\n".join(told.values()) for person, told in self._disclosures.items()}

    def _enter(self, place: Place) -> None:
        """Everyone seated gets a row for each generation, paid or not."""
        if place.generation and (place.part, place.generation) > self._generation:
            self._generation = place.part, place.generation
            for seat in self._state.seats.values():
                if not seat.seated.role and self._state.part and self._state.part.scored:
                    self._score(place, seat.seated)

    def _score(self, place: Place, seated: Seated) -> Row:
        key = place.part, place.generation, seated.player
        row = {"part": place.part, "game": self._games[place.part], "generation": place.generation}
        return self._scores.setdefault(key, {**row, **_who(seated), "points": Decimal(0)})

    def scores(self) -> Iterator[Row]:
        completed = self._state.outcome == "completed"
        for row in sorted(
            self._scores.values(), key=lambda r: (r["part"], r["generation"], r["seat"])
        ):
            yield {
                **row,
                "finished": completed or (row["part"], row["generation"]) < self._generation,
            }

    def decisions(self) -> Iterator[Row]:
        for ask in sorted(self._asks.values(), key=_ask_order):
            event, answer = ask.event, ask.answer
            if answer and not event.aside:
                took_effect = not answer.hold or event.id in self._revealed
                yield {
                    "decision": decision_id(self._number, event.id),
                    "game": self._games[event.place.part],
                    **_where(event.place),
                    **_who(ask.seated),
                    "agent": self._substitutes.get(event.id, ask.seated.occupant.agent),
                    "name": event.name,
                    "source": answer.source,
                    "chosen": self._value(answer.chosen),
                    "applied": self._value(answer.applied) if took_effect else None,
                    "seconds": answer.seconds,
                    "failure": answer.failure,
                }

    def records(self) -> Iterator[tuple[str, Row]]:
        for event in sorted(self._records, key=lambda event: _order(event.place, event.branch)):
            values = {column: self._value(value) for column, value in event.row.items()}
            yield event.table, _where(event.place) | values

    def _value(self, value: Json) -> Any:
        match value:
            case {"$source": ask} if answer := self._asks[ask].answer:
                return answer.source
        return decode(value, self._state.texts)


def _who(seated: Seated) -> Row:
    return {
        "seat": seated.seat or None,
        "player": seated.player or None,
        "agent": seated.occupant.agent,
        "participant": seated.occupant.participant,
    }


def _where(place: Place) -> Row:
    """The round is empty for what happens outside rounds, such as writing a strategy."""
    return {
        "part": place.part,
        "generation": place.generation,
        "play": place.play or 1,
        "round": place.round or None,
    }


def _order(place: Place, branch: str) -> tuple[Any, ...]:
    return place.part, place.generation, place.play, place.round, list(map(int, branch.split(".")))


def _ask_order(ask: Ask) -> tuple[Any, ...]:
    branch, _, own = ask.event.id.partition("/")
    return *_order(ask.event.place, branch), int(own.partition(".")[2]), ask.event.seat
