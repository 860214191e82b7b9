"""How places, players and values are worded for a researcher."""

from datetime import datetime
from decimal import Decimal

from torbel.engine.events import Occupant, Place, Seated
from torbel.engine.numbers import tidy
from torbel.studies.schema import BORROWED

_KINDS = {
    "model": "model",
    "bot": "scripted bot",
    "learned": "learned policy",
    "recording": "recording",
}


def plain(name: str) -> str:
    return name.replace("_", " ").capitalize()


def figure(value: object) -> str:
    match value:
        case bool():
            return "Yes" if value else "No"
        case int() | Decimal():
            return tidy(value)
        case dict():
            return "; ".join(f"{key}: {figure(item)}" for key, item in value.items())
        case list():
            return ", ".join(map(figure, value))
    return "–" if value is None else str(value)


def who(occupant: Occupant) -> str:
    if occupant.agent == BORROWED and occupant.kind == "person":
        return "Nobody (borrowed choices)"
    if occupant.kind == "person" and occupant.participant is None:
        return f"{occupant.agent} (stand-in)"
    if occupant.kind == "person":
        return f"Participant {occupant.participant}"
    return f"{occupant.agent} ({_KINDS[occupant.kind]})"


def where(place: Place, parts: int) -> str:
    levels = (
        ("part", place.part, parts),
        ("generation", place.generation, place.generations),
        (place.play_word, place.play, place.plays),
        ("round", place.round, place.rounds),
    )
    words = [
        f"{name} {at} of {of}" if of else f"{name} {at}"
        for name, at, of in levels
        if at and (of != 1 or name == "round")
    ]
    return ", ".join(words).capitalize()


def name_of(seated: Seated) -> str:
    """As seen from above, where every player has their public number."""
    return seated.role.capitalize() or f"Player {seated.player}"


def public_label(seated: Seated) -> str:
    return seated.role or str(seated.player)


def timestamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")
