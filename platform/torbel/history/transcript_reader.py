"""Reads a society's log from above, where every player has their public number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from decimal import Decimal

from torbel.engine import events
from torbel.engine.events import Event, Occupant, Place
from torbel.engine.lens import Lens
from torbel.engine.messages import Shown
from torbel.engine.state import State
from torbel.engine.survey import survey
from torbel.engine.values import Json, Texts
from torbel.history.records import DecisionRecord, LogReader, PointsRecord, PresenceRecord
from torbel.history.transcript import (
    Answer,
    Line,
    Notice,
    Player,
    Points,
    Scene,
    Telling,
    Transcript,
    Value,
)
from torbel.history.wording import name_of, plain, public_label, where, who
from torbel.studies.design import Design

WITHHELD = "[text withheld]"
_ABOVE = -1
# Of the messages that come with questions. A long game may repeat a whole screen with each.
_MOST_SHOWN = 10_000
_CAVEATS = {
    "timeout": "Timed out",
    "model_failure": "Model failure",
    "substitute": "Substitute",
    "fork": "Changed by the fork",
}


def played_by(occupant: Occupant) -> str:
    return "person" if occupant.participant is not None else who(occupant)


class TranscriptReader:
    def __init__(
        self,
        design: Design,
        texts: Texts,
        reasoning: Mapping[str, str],
        withhold: bool,
    ) -> None:
        """`reasoning` is by ask."""
        self._transcript = Transcript(withhold)
        self._reasoning = {} if withhold else reasoning
        self._models = {name: agent.model for name, agent in design.models.items()}
        self._state = State()
        self._labels: dict[int, str] = {}
        self._players: dict[int, Player] = {}
        self._seats: set[int] = set()
        shown = dict.fromkeys(texts, WITHHELD) if withhold else texts
        self._lens = Lens(_ABOVE, self._labels, {}, shown)
        self._scenes: dict[tuple[int, ...], Scene] = {}
        self._reached: dict[int, tuple[int, ...]] = defaultdict(tuple)
        # By the id of a text that has not been passed on, its answer.
        self._unspoken: dict[str, Answer] = {}
        self._held: list[tuple[DecisionRecord, Answer]] = []
        self._room = _MOST_SHOWN

    def read(self, log: Iterable[Event]) -> Transcript:
        reader = LogReader()
        for event in log:
            part, record = self._state.part, reader.read(event)
            if isinstance(event, events.Began | events.Seated):
                self._introduce(event)
            elif part and part.game != survey.name:
                self._note(record)
            self._state.apply(event)
        for decision, answer in self._held:
            if not decision.took_effect:
                answer.caveat = "Play ended before this took effect"
        transcript = self._transcript
        transcript.completed = self._state.outcome == "completed"
        for _, scene in sorted(self._scenes.items()):
            scene.lines = [n for n in scene.lines if not isinstance(n, Answer) or n.values]
            transcript.scenes += [scene] if scene.lines else []
        return transcript

    def _introduce(self, event: events.Began | events.Seated) -> None:
        if isinstance(event, events.Seated):
            self._labels[event.seat] = public_label(event)
            model = self._models.get(event.occupant.agent, "")
            player = Player(name_of(event), played_by(event.occupant), model)
            listed = self._transcript.players
            if not event.role:
                self._seats.add(event.seat)
                player = listed.setdefault(event.player, player)
            elif player not in listed.values():  # Guests that are alike are listed once.
                listed[-event.seat] = player
            self._players[event.seat] = player
            if self._state.part and not event.role:
                player.points[self._state.part.part] = Decimal(0)
        elif event.game != survey.name:
            self._transcript.games[event.part] = event.title
            for seat in self._seats:
                self._players[seat].points.setdefault(event.part, Decimal(0))

    def _note(self, event: object) -> None:
        match event:
            case DecisionRecord() if not (event.aside or event.is_silence):
                self._answer(event)
            # The remarks that follow a disclosure are the researcher's own words.
            case events.Told() if event.audience and not event.pin.startswith("disclosure "):
                self._tell(event)
            case PointsRecord():
                self._pay(event.paid)
            case events.Relabelled():
                self._transcript.relabelled |= any(event.labels.values())
            case PresenceRecord():
                name = name_of(event.seated)
                back = f"A stand-in played on for {name}." if event.substitute else ""
                news = f"{name} was away." if event.away else back or f"{name} came back."
                self._lines(self._state.place, [event.seated.seat]).append(Notice(news))
            case events.Intervened(action="message"):
                notice = Notice("A researcher sent a message, which is not shown.")
                self._lines(self._state.place, []).append(notice)

    def _answer(self, decision: DecisionRecord) -> None:
        event, ask = decision.answer, self._state.open[decision.id].event
        player = self._players[ask.seat]
        caveat = _CAVEATS.get(event.source, "")
        if event.defaulted:
            player.defaults += 1
            self._transcript.defaults[caveat] += 1
        self._room -= len(ask.show)
        self._transcript.abridged = self._room < 0
        answer = Answer(
            who=player.name,
            played_by=played_by(decision.by),
            name=plain(ask.name),
            prompt=self._lens.show(ask.field.prompt),
            shown=[self._shown(message) for message in ask.show if self._room >= 0],
            values=list(self._values(event.applied if event.chosen is None else event.chosen)),
            caveat=f"{caveat}: {event.failure}" if event.failure else caveat,
            defaulted=event.defaulted,
            reasoning="" if event.defaulted else self._reasoning.get(event.ask, ""),
        )
        self._unspoken |= {value.text: answer for value in answer.values if value.text}
        if event.hold:
            self._held.append((decision, answer))
        self._lines(ask.place, [ask.seat]).append(answer)

    def _values(self, value: Json, label: str = "") -> Iterator[Value]:
        match value:
            case {"$text": id}:
                yield Value(label, self._lens.fact(value), id)
            case dict() if value and not any(key.startswith("$") for key in value):
                for key, item in value.items():
                    yield from self._values(item, plain(f"{label} {key}".strip()))
            case None | "":
                yield Value(label, "nothing")
            case _:
                yield Value(label, self._lens.show({"$phrase": ["{it}", {"it": value}]}))

    def _tell(self, event: events.Told) -> None:
        seats = self._lens.ordered(event.audience)
        names = [self._players[seat].name for seat in seats]
        players = len(self._seats.union(seats))
        telling = Telling(self._shown(event.message), names, players, bool(event.pin))
        match event.message:
            case {"kind": "said", "words": {"$verbatim": {"$text": id}}} if id in self._unspoken:
                # The words stand once, with those who heard them.
                answer = self._unspoken.pop(id)
                answer.values = [value for value in answer.values if value.text != id]
                telling.spoken = replace(answer, reasoning="") if answer.values else answer
        lines = self._lines(event.place, seats)
        match lines[-1:]:
            case [Telling() as last] if (
                (last.message, last.pinned) == (telling.message, telling.pinned)
                and not telling.spoken
                and not {*last.audience} & {*names}
            ):
                last.audience += names
            case _:
                lines.append(telling)

    def _shown(self, message: Json) -> Shown:
        shown: Shown = self._lens.show(message)
        # A game may have cut or joined the words, and so logged them with no id.
        hidden = self._transcript.withheld and shown["kind"] == "said" and shown["words"]
        return shown | {"words": WITHHELD} if hidden else shown

    def _pay(self, event: events.Paid) -> None:
        player = self._players[event.seat]
        player.points[event.place.part] = player.points.get(event.place.part, 0) + event.points
        lines = self._lines(event.place, [event.seat])
        if not (lines and isinstance(points := lines[-1], Points)):
            lines.append(points := Points({}))
        points.earned[player.name] = points.earned.get(player.name, Decimal(0)) + event.points

    def _lines(self, place: Place, seats: list[int]) -> list[Line]:
        """Groups play at their own pace, so lines are gathered by round and not by arrival."""
        key: tuple[int, ...] = (place.part, place.generation, place.play, place.round)
        reached = max((self._reached[seat] for seat in seats), default=key)
        afterwards = key < reached
        self._reached |= dict.fromkeys(seats, max(key, reached))
        key = (*reached, 1) if afterwards else key
        if key not in self._scenes:
            when = [where(place, 1), "afterwards" if afterwards else ""]
            words = ", ".join(filter(None, when)).capitalize() or "The start"
            game = f"{self._transcript.games.get(place.part, '')}: " if place.part > 1 else ""
            self._scenes[key] = Scene(game + words)
        return self._scenes[key].lines
