"""How the console words and formats what is stored."""

from decimal import Decimal

from django import template

from torbel.engine.events import Occupant, Place
from torbel.engine.numbers import rounded, tidy

register = template.Library()

_SOURCES = {
    "human": "Person",
    "model": "Model",
    "bot": "Scripted bot",
    "recorded": "Recording",
    "timeout": "Timed out",
    "model_failure": "Model failure",
}
_KINDS = {"model": "model", "bot": "scripted bot", "recording": "recording"}


@register.filter
def dollars(amount: Decimal) -> str:
    """A single call costs a fraction of a cent, so small sums keep four decimals."""
    places = 2 if amount >= 1 or amount == rounded(amount, 2) else 4
    return f"${rounded(amount, places):,f}"


@register.filter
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


@register.filter
def source(name: str) -> str:
    return _SOURCES.get(name, name.capitalize())


@register.filter
def who(occupant: Occupant) -> str:
    if occupant.kind == "person":
        return f"Participant {occupant.participant}"
    return f"{occupant.agent} ({_KINDS[occupant.kind]})"


@register.filter
def where(place: Place, parts: int) -> str:
    levels = (
        ("part", place.part, parts),
        ("generation", place.generation, place.generations),
        ("play", place.play, place.plays),
        ("round", place.round, place.rounds),
    )
    words = [
        f"{name} {at} of {of}" if of else f"{name} {at}"
        for name, at, of in levels
        if at and (of != 1 or name == "round")
    ]
    return ", ".join(words).capitalize()
