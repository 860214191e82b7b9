"""Reads how a stored society stood after a generation, for the society that follows it."""

import re
from dataclasses import dataclass, field
from typing import Any

import msgspec

from torbel.engine.events import Asked, Recorded, Seated
from torbel.engine.generations.inheritance import Inheritance, Life, Predecessor
from torbel.engine.generations.selection import Arrival
from torbel.engine.messages import Message
from torbel.engine.state import SeatState, State, Summary
from torbel.engine.values import decode
from torbel.sessions.lifecycle import design_of
from torbel.storage import logs
from torbel.storage.models import Society

_LIFELONG = ("strategy", "personality")
_TEXT = re.compile(r'(?<="\$text":")[^"]+')
_INHERITED = re.compile(r"s\d+/")


@dataclass
class Origin:
    inheritance: Inheritance | None = None
    # By player, the surviving agents with what they remember.
    survivors: dict[int, SeatState] = field(default_factory=dict)
    # The strategies and summaries that those two name.
    texts: dict[str, str] = field(default_factory=dict)


def inherited_id(society: int, id: str) -> str:
    """The id of an ask or a text in the logs that follow. It still says where it was written."""
    return id if is_inherited(id) else f"s{society}/{id}"


def is_inherited(id: str) -> bool:
    return bool(_INHERITED.match(id))


def origin_of(society: Society) -> Origin:
    line = [society]
    remembers = bool(design_of(society.session_id).models)
    while line[-1].follows and (remembers or len(line) == 1):
        line.append(line[-1].follows)
    past = Origin()
    for before, after in zip(line[:0:-1], line[-2::-1], strict=True):
        past = _read(before, after.generation - 1, past)
    return past


def _read(society: Society, generation: int, earlier: Origin) -> Origin:
    design = design_of(society.session_id, society.version)
    state = State(design.language_of(society.treatment), earlier=earlier.survivors)
    state.texts.update(logs.texts(society.log_id))
    past, founders = Origin(), []
    players: list[Predecessor] = []

    def carry(id: str) -> str:
        past.texts[new := inherited_id(society.number, id)] = state.texts.get(id, "")
        return new

    def carried(logged: object) -> Any:
        renamed = _TEXT.sub(lambda id: carry(id[0]), msgspec.json.encode(logged).decode())
        return msgspec.json.decode(renamed)

    for stored in logs.entries(society.log_id):
        if players and not society.chain and isinstance(stored.event, Seated | Asked):
            break  # The next generation begins.
        state.apply(event := stored.event, stored.clock)
        if not (isinstance(event, Recorded) and event.table == "lineage"):
            continue
        seat = state.seats[event.row["seat"]["$seat"]]
        if event.place.generation == 1 and not society.chain:
            founders.append(seat.seated.occupant)
        if event.place.generation == generation:
            row = decode(carried(event.row), past.texts)
            arrival = Arrival(seat.seated.occupant, row["invader"], row["copied"])
            life = Life(arrival, row["born"], row["parents"], row["strategy"])
            for pin in (pin for pin in _LIFELONG if pin in seat.pins):
                life.pins[pin] = Message.from_log(carried(msgspec.Raw(seat.pins[pin].message)))
            players.append(Predecessor(seat.seated, life, row["points"], row["survived"]))
    for each in (each for each in players if each.survived and not each.is_person):
        seat = state.seats[each.seat]
        summary = Summary(seat.summary.text and carry(seat.summary.text), seat.summary.covers)
        past.survivors[each.seated.player] = SeatState(
            each.seated, seat.lens, memory=list(seat.memory), summary=summary
        )
    players.sort(key=lambda each: each.points, reverse=True)
    past.inheritance = Inheritance(generation, players, founders)
    return past
