"""The Big Five, as a part to play."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainValidator

from torbel.engine.messages import Rows
from torbel.engine.table import Table
from torbel.engine.values import Seat

DRAWN = "drawn"
_LEVELS = range(1, 8)
_NAMES = {
    "openness": "Openness to experience",
    "conscientiousness": "Conscientiousness",
    "extraversion": "Extraversion",
    "agreeableness": "Agreeableness",
    "neuroticism": "Neuroticism",
}


def _level(given: object) -> object:
    if given not in (None, DRAWN) and not (type(given) is int and given in _LEVELS):
        raise ValueError(f"Give a whole number from 1 to 7, or {DRAWN!r}")
    return given


_Level = Annotated[
    int | str | None,
    PlainValidator(_level, json_schema_input_type=Literal[1, 2, 3, 4, 5, 6, 7, "drawn"] | None),
]


class Traits(BaseModel):
    """A trait that is left out goes unmentioned."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    openness: _Level = None
    conscientiousness: _Level = None
    extraversion: _Level = None
    agreeableness: _Level = None
    neuroticism: _Level = None


def _traits(given: object) -> object:
    if isinstance(given, str) and given != DRAWN:
        raise ValueError(f"Give {DRAWN!r}, or a table of traits")
    return dict.fromkeys(_NAMES, DRAWN) if given == DRAWN else given


Personality = Annotated[
    Traits, BeforeValidator(_traits, json_schema_input_type=Literal["drawn"] | Traits)
]


def give_personality(table: Table, seat: Seat, traits: Traits | None) -> Rows | None:
    """Draws and records the new player's levels, and returns what to tell them."""
    levels = {
        trait: table.random.choice(_LEVELS) if level == DRAWN else level
        for trait, level in traits or ()
        if level
    }
    if not levels:
        return None
    who = {"seat": seat, "player": table.player(seat), "agent": table.occupant(seat).agent}
    table.record("personalities", **who, **levels)
    told = {_NAMES[trait]: level for trait, level in levels.items()}
    return Rows("Your personality, from 1 (very low) to 7 (very high)", told)
