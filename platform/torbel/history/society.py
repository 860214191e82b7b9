"""The rows that one society's log gives."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

from torbel.engine import events
from torbel.engine.events import Asked, Occupant, Place, Recorded, Seated
from torbel.engine.language import Language
from torbel.engine.messages import as_text
from torbel.engine.values import Json, Seat, Texts, Words, decode
from torbel.history.default_exposure import Defaults, branch_path
from torbel.history.records import DecisionRecord, LogReader, PointsRecord
from torbel.history.slim_events import SlimAsked, is_disclosure
from torbel.studies.schema import BORROWED

Row = dict[str, Any]

# A seat that nobody took has no rows in these.
_ABOUT_A_PERSON = ("surveys", "survey_profiles", "quiz", "vars")


def decision_id(society: int, ask: str) -> str:
    return f"s{society}/{ask}"


class SocietyRows:
    """Rows come in an order that the game decides, whichever group happened to answer first."""

    def __init__(
        self, number: int, log: Iterable[object], texts: Texts, language: Language | None = None
    ) -> None:
        """`log` holds events, whole or skimmed."""
        self.number = number
        self.players: dict[int, Seated] = {}
        self.payouts: list[PointsRecord] = []
        reader = LogReader(language)
        self._state, self._games = reader.state, reader.games
        self._state.texts.update(texts)
        self._decisions: dict[str, DecisionRecord] = {}
        self._records: list[Recorded] = []
        self._scores: dict[tuple[int, int, int], Row] = {}
        self._generation = (0, 0)
        self._defaults = Defaults()
        # By part, generation and player, the decisions that the player did not make.
        self._defaulted: Counter[tuple[int, int, int]] = Counter()
        self._substituted: Counter[tuple[int, int, int]] = Counter()
        self._disclosures: dict[int, dict[str, str]] = defaultdict(dict)
        takers: dict[type, Callable[[Any], object]] = {
            **dict.fromkeys((Asked, SlimAsked), lambda ask: self._enter(reader.listed(ask.place))),
            DecisionRecord: self._decide,
            PointsRecord: self._pay,
            Recorded: self._records.append,
            events.Told: self._disclose,
            Seated: lambda seated: self.players.update({seated.player: seated}),
        }
        for record in reader.stream(log):
            if take := takers.get(type(record)):
                take(record)
        for event in self._records:
            event.place = reader.listed(event.place)
        self._records.sort(key=lambda event: _order(event.place, event.branch))

    def _decide(self, decision: DecisionRecord) -> None:
        self._decisions[decision.id] = decision
        place, player = decision.place, decision.credited.player
        if decision.is_default:
            self._defaults.add(place, decision.branch)
            self._defaulted[place.part, place.generation, player] += 1
        elif decision.answer.source == "substitute":
            self._substituted[place.part, place.generation, player] += 1

    def _pay(self, points: PointsRecord) -> None:
        if self._state.seats[points.paid.seat].part:
            self._enter(points.paid.place)
            self._score(points.paid.place, points.seated)["points"] += points.paid.points
            self.payouts.append(points)

    def _disclose(self, told: events.Told) -> None:
        if not is_disclosure(told.pin):
            return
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
        """Everyone who plays the part gets a row for each generation, paid or not."""
        if place.generation and (place.part, place.generation) != self._generation:
            self._generation = place.part, place.generation
            for seat in self._state.seats.values():
                if not seat.seated.role and seat.part and seat.part.scored:
                    self._score(place, seat.seated)

    def _score(self, place: Place, seated: Seated) -> Row:
        key = place.part, place.generation, seated.player
        if key not in self._scores:
            self._scores[key] = {
                "part": place.part,
                "game": self._games[place.part],
                "generation": place.generation,
                "seat": None if seated.role else seated.seat,
                "player": seated.player or None,
                "agent": seated.occupant.agent,
                "participant": seated.occupant.participant,
                "points": Decimal(0),
                **_persona(seated),
            }
        return self._scores[key]

    def by_table(self) -> Iterator[tuple[str, Row]]:
        decisions = zip(repeat("decisions"), self.decisions())
        return chain(decisions, zip(repeat("scores"), self.scores()), self.records())

    def scores(self) -> Iterator[Row]:
        completed = self._state.outcome == "completed"
        for row in sorted(
            self._scores.values(), key=lambda r: (r["part"], r["generation"], r["seat"] or 0)
        ):
            key = row["part"], row["generation"], row["player"] or 0
            yield {
                **row,
                "defaults": self._defaulted[key],
                "substituted": self._substituted[key],
                "finished": completed or (row["part"], row["generation"]) != self._generation,
            }

    def settled(self) -> list[DecisionRecord]:
        """The decisions in games."""
        return sorted((ask for ask in self._decisions.values() if not ask.aside), key=_ask_order)

    def decisions(self) -> Iterator[Row]:
        return map(self.row_of, self.settled())

    def row_of(self, ask: DecisionRecord) -> Row:
        place, seated, answer = ask.place, ask.seated, ask.answer
        return {
            "decision": decision_id(self.number, ask.id),
            "game": self._games[place.part],
            **_where(place),
            "seat": None if seated.role else seated.seat,
            "player": seated.player or None,
            "agent": ask.by.agent,
            "participant": seated.occupant.participant,
            "name": ask.name,
            "source": answer.source,
            "chosen": self.value(answer.chosen),
            "applied": self.value(answer.applied) if ask.took_effect else None,
            "seconds": answer.seconds,
            "failure": answer.failure,
            "after_default": self._defaults.precede(place, ask.branch),
            "elapsed": answer.elapsed,
            "reaction": answer.reaction,
            "on_behalf_of": _one_or_all([Seat(each.seat) for each in ask.served]),
            **({"borrowed_from": answer.lender} if answer.source == "borrowed" else {}),
            **_persona(seated),
        }

    def records(self) -> Iterator[tuple[str, Row]]:
        """A row whose `source` is a decision also says which, and whose."""
        for event in self._records:
            if event.table in _ABOUT_A_PERSON and self._is_borrowed(event.row):
                continue
            row = _where(event.place) | event.row
            for column, value in event.row.items():
                if type(value) is dict or type(value) is list:
                    row[column] = self.value(value)
            if event.table == "surveys":
                row["answer"] = _as_typed(row.get("answer"))
                if row["answer"] is not None and row.get("source") == "timeout":
                    row["source"] = "human"  # They had filled it in when the time ran out.
            source = event.row.get("source")
            if isinstance(source, dict) and (ask := self._decisions.get(source.get("$source", ""))):
                row.setdefault("agent", ask.by.agent)
                row.setdefault("participant", ask.seated.occupant.participant)
                if not ask.aside:
                    row.setdefault("decision", decision_id(self.number, ask.id))
            if event.place.round:
                row.setdefault("after_default", self._defaults.precede(event.place, event.branch))
            yield event.table, row

    def _is_borrowed(self, row: Row) -> bool:
        return row.get("agent") == BORROWED and any(
            each.occupant == Occupant(BORROWED, "person") for each in self.players.values()
        )

    def survey_answers(self) -> Iterator[tuple[DecisionRecord, str, Any]]:
        """The ask, the question's name and its answer."""
        for event in self._records:
            if event.table == "surveys" and self._games[event.place.part] == "survey":
                ask = self._decisions[event.row["source"]["$source"]]
                yield ask, event.row["question"], _as_typed(self.value(event.row["answer"]))

    def value(self, value: Json) -> Any:
        """As `decode`, with each decision as its source. The commonest kinds come first."""
        if type(value) is not dict:
            return list(map(self.value, value)) if type(value) is list else value
        if "$number" in value:
            return Decimal(value["$number"])
        if "$seat" in value:
            return Seat(value["$seat"])
        if "$source" in value:
            return self._decisions[value["$source"]].answer.source
        if "$seats" in value:
            return {Seat(seat): self.value(item) for seat, item in value["$seats"]}
        if not next(iter(value), "").startswith("$"):
            return {key: self.value(item) for key, item in value.items()}
        return decode(value, self._state.texts)


def _persona(seated: Seated) -> Row:
    """As text, so that a spreadsheet leaves an id such as 007 as it is."""
    return {"persona": _as_typed(seated.persona)} if seated.persona else {}


def _one_or_all(seats: list[Seat]) -> Seat | list[Seat] | None:
    return seats if len(seats) > 1 else next(iter(seats), None)


def _as_typed(answer: Any) -> Any:
    """So that a spreadsheet does not take a survey's option, such as 1-2, for a date."""
    return Words(answer, "") if type(answer) is str else answer


def _where(place: Place) -> Row:
    """The round is empty for what happens outside rounds, such as writing a strategy."""
    return {
        "part": place.part,
        "generation": place.generation,
        "play": place.play or 1,
        "round": place.round or None,
    }


def _order(place: Place, branch: str) -> tuple[Any, ...]:
    return place.part, place.generation, place.play, place.round, branch_path(branch)


def _ask_order(ask: DecisionRecord) -> tuple[Any, ...]:
    """A guest's seat number depends on which group called for one first."""
    branch, _, own = ask.id.partition("/")
    seat = 0 if ask.credited.role else ask.credited.seat
    return _order(ask.place, branch), int(own.partition(".")[2]), seat, ask.serial
