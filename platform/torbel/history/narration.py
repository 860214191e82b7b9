"""A step's entries as they look from above, where every player has their public number."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import msgspec

from torbel.engine import events
from torbel.engine.events import Event, Seated
from torbel.engine.fields import Hold
from torbel.engine.lens import Lens
from torbel.engine.state import Ask
from torbel.engine.values import Json, decode
from torbel.history.society import decision_id
from torbel.history.timeline import Timeline
from torbel.history.wording import figure, name_of, public_label, who
from torbel.storage.models import Entry, ModelCall
from torbel_agents.calls import Call

Row = dict[str, Any]

_NOBODY = -1
_INTERVENTIONS = {
    "extend": "Open asks were extended by {amount:g} seconds{whose}.",
    "advance": "Open asks were timed out early{whose}.",
    "extra_time": "Time limits were multiplied by {amount:g}{whose}.",
    "message": "A researcher sent a message{whose}.",
}


def _in_words(value: Json, lens: Lens) -> str:
    if isinstance(value, dict) and not any(key.startswith("$") for key in value):
        return "\n".join(f"{key}: {_in_words(item, lens) or '–'}" for key, item in value.items())
    plain = decode(value, lens.texts)
    if plain is None or isinstance(plain, str | bool):
        return "" if plain is None else figure(plain)
    return str(lens.show({"$phrase": ["{value}", {"value": value}]}))


class Narrator:
    """Goes through one step, following who sits where."""

    def __init__(self, timeline: Timeline, society: int, step: int, from_seat: bool) -> None:
        self._from_seat = from_seat
        self._timeline, self._society, self._step = timeline, society, step
        self._part = timeline.step(step - 1).part if step > 1 else None
        self._seated: dict[int, Seated] = {}
        self._labels: dict[int, str] = {}
        self._lens = Lens(_NOBODY, self._labels, {}, timeline.state.texts)
        for frame in timeline.frames(step - 1).values():
            self._seat(frame.seat.seated)

    def happenings(self) -> list[Row]:
        """In the log's order, so a step's decision is the last. Each has a `kind`."""
        timeline, step = self._timeline, self._step
        after = timeline.step(step - 1).sequence if step > 1 else 0
        entries = Entry.objects.filter(
            log_id=timeline.log, sequence__gt=after, sequence__lte=timeline.step(step).sequence
        )
        logged = entries.order_by("sequence").values_list("event", flat=True)
        rows = [row for event in logged if (row := self._row(events.load(event)))]
        if step == timeline.last:
            rows += self._unanswered()
        calls = self._calls([row["ask"] for row in rows if "calls" in row])
        rows = [row | {"calls": calls[row["ask"]]} if "calls" in row else row for row in rows]
        return [row for row in rows if row["kind"] != "unanswered" or row["calls"]]

    def _row(self, event: Event) -> Row | None:
        match event:
            case events.Asked() if not isinstance(event.field, Hold):
                return {"kind": "asked", **self._ask(self._timeline.asks[event.id])}
            case events.Answered() if not isinstance(
                self._timeline.asks[event.ask].event.field, Hold
            ):
                return self._answer(event)
            case events.Withdrawn() if not self._timeline.asks[event.ask].event.timer:
                return {
                    "kind": "withdrawn",
                    **self._ask(self._timeline.asks[event.ask]),
                    "calls": [],
                }
            case events.Told():
                names = ", ".join(map(self._name, event.audience)) or "nobody"
                return {
                    "kind": "told",
                    "audience": event.audience,
                    "to": "everyone" if set(event.audience) == set(self._seated) else names,
                    "pin": event.pin,
                    "message": self._lens.show(event.message),
                }
            case events.Paid():
                return {"kind": "paid", **self._who(event.seat), "points": event.points}
            case Seated():
                self._seat(event)
                return {"kind": "seated", **self._who(event.seat), "occupant": event.occupant}
        return {"kind": "notice", "text": text} if (text := self._notice(event)) else None

    def _notice(self, event: Event) -> str:
        match event:
            case events.Began():
                earlier, self._part = self._part, event
                if earlier and earlier.part == event.part:
                    return f"The rules of part {event.part} changed."
                return f"Part {event.part} began: {event.title}."
            case events.Attendance(away=False, substitute=None):
                return f"{self._name(event.seat)} came back."
            case events.Attendance():
                instead = f", and {who(event.substitute)} stood in" if event.substitute else ""
                return f"{self._name(event.seat)} was away{instead}."
            case events.Intervened():
                whose = "" if event.seat is None else f", for {self._name(event.seat)}"
                return _INTERVENTIONS[event.action].format(amount=event.amount, whose=whose)
            case events.Dismissed():
                return f"{self._name(event.seat)} had finished, and left."
            case events.Ended() | events.Stopped():
                return f"Play ended ({event.outcome})."
        return ""

    def _answer(self, answer: events.Answered) -> Row:
        timeline, ask = self._timeline, self._timeline.asks[answer.ask]
        lens = ask.lens if self._from_seat else self._lens
        decision = timeline.decisions[answer.ask]
        return {
            "kind": "answered",
            **self._ask(ask),
            "decision": None if ask.event.aside else decision_id(self._society, answer.ask),
            "occupant": decision.by,
            "source": answer.source,
            "defaulted": answer.defaulted,
            "failure": answer.failure,
            "seconds": answer.seconds,
            "chosen": decode(answer.chosen, timeline.state.texts),
            "applied": decode(answer.applied, timeline.state.texts)
            if decision.took_effect
            else None,
            "took_effect": decision.took_effect,
            "in_words": _in_words(answer.applied if answer.chosen is None else answer.chosen, lens),
            "calls": [],
        }

    def _unanswered(self) -> Iterator[Row]:
        """So that the calls of a model that keeps failing, or was cut off, can be read."""
        for ask in self._timeline.unanswered.values():
            yield {"kind": "unanswered", **self._ask(ask), "calls": []}

    def _ask(self, ask: Ask) -> Row:
        event = ask.event
        return {
            **self._who(event.seat),
            "ask": event.id,
            "name": event.name,
            "prompt": self._lens.show(event.field.prompt) or event.name,
            "show": self._lens.show(ask.show),
        }

    def _calls(self, asks: list[str]) -> dict[str, list[Call]]:
        calls = defaultdict(list)
        rows = ModelCall.objects.filter(log_id=self._timeline.log, ask__in=asks).order_by("pk")
        for ask, call in rows.values_list("ask", "call"):
            calls[ask].append(msgspec.json.decode(call, type=Call))
        return calls

    def _seat(self, seated: Seated) -> None:
        self._seated[seated.seat] = seated
        self._labels[seated.seat] = public_label(seated)

    def _who(self, seat: int) -> Row:
        return {"seat": seat, "who": self._name(seat)}

    def _name(self, seat: int) -> str:
        return name_of(self._seated[seat]) if seat in self._seated else f"Seat {seat}"
