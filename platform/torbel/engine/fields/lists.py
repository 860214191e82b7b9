"""Fields whose answer is a list of options, and the date."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from random import Random
from typing import Any

from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.fields.simple import Choice
from torbel.engine.lens import Lens
from torbel.engine.values import Json


class ListField(Field[list[str]]):
    """Its options are as a `Choice` takes them."""

    options: Sequence[str] | Mapping[str, Any]

    def __post_init__(self) -> None:
        super().__post_init__()
        self.options = self.as_choice.options

    @property
    def as_choice(self) -> Choice:
        return Choice(self.prompt, self.options)

    def _listed(self, raw: object, reading: Reading) -> list[str]:
        if not isinstance(raw, list | tuple):
            raise Rejected("Answer with a list of options.")
        listed = [self.as_choice.parse(each, reading) for each in raw]
        if len(set(listed)) < len(listed):
            raise Rejected("Name each option only once.")
        return listed

    def shown(self, lens: Lens) -> Field[Any]:
        choice: Any = self.as_choice.shown(lens)
        return replace(self, prompt=choice.prompt, options=choice.options)

    def labelled(self, value: Any) -> object:
        return list(map(self.as_choice.labelled, value))

    def worded(self, value: Any) -> str:
        return ", ".join(map(self.as_choice.worded, value)) or "–"

    def _schema(self, least: int, most: int) -> dict[str, Json]:
        items = self.as_choice.schema()
        return {"type": "array", "items": items, "minItems": least, "maxItems": most}


class Several(ListField, tag="several"):
    """Any number of the options, from `least` to `most`. With no answer, the game gets none."""

    least: int = 0
    most: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.most = len(self.options) if self.most is None else self.most
        if not 0 <= self.least <= self.most <= len(self.options):
            raise GameError("least and most lie between 0 and the number of options.")

    def parse(self, raw: object, reading: Reading) -> list[str]:
        chosen = self._listed(raw, reading)
        if not self.least <= len(chosen) <= (self.most or 0):
            raise Rejected("Choose from {low} to {high} options.", low=self.least, high=self.most)
        return [option for option in self.options if option in chosen]

    def fallback(self) -> list[str]:
        return []

    def limits(self, say: Say) -> str:
        limits = "a list of {low} to {high} different options, each {each}"
        return say(limits, low=self.least, high=self.most, each=self.as_choice.limits(say))

    def schema(self) -> dict[str, Json]:
        return self._schema(self.least, self.most or 0)

    def sample(self, random: Random) -> Json:
        return random.sample(list(self.options), random.randint(self.least, self.most or 0))


class Ranking(ListField, tag="ranking"):
    """All the options in order, the first best. With no answer, the game gets an empty list."""

    def parse(self, raw: object, reading: Reading) -> list[str]:
        if len(ranked := self._listed(raw, reading)) < len(self.options):
            raise Rejected("Put all the options in order.")
        return ranked

    def fallback(self) -> list[str]:
        return []

    def limits(self, say: Say) -> str:
        limits = "a list of all {n} options in order, from first to last, each {each}"
        return say(limits, n=len(self.options), each=self.as_choice.limits(say))

    def schema(self) -> dict[str, Json]:
        return self._schema(len(self.options), len(self.options))

    def sample(self, random: Random) -> Json:
        return random.sample(list(self.options), len(self.options))


class Date(Field[str], tag="date"):
    """A day, written as 2031-03-14. With no answer, the game gets an empty string."""

    earliest: date = date(1900, 1, 1)
    latest: date = date(2100, 12, 31)

    def parse(self, raw: object, reading: Reading) -> str:
        try:
            day = date.fromisoformat(raw) if isinstance(raw, str) else None
        except ValueError:
            day = None
        if day is None or not self.earliest <= day <= self.latest:
            low, high = self.earliest.isoformat(), self.latest.isoformat()
            raise Rejected("Enter a date from {low} to {high}.", low=low, high=high)
        return day.isoformat()

    def fallback(self) -> str:
        return ""

    def limits(self, say: Say) -> str:
        return say("a date from {low} to {high}", low=self.earliest, high=self.latest)

    def worded(self, value: Any) -> str:
        return str(value)

    def schema(self) -> dict[str, Json]:
        return {"type": "string", "pattern": "^[0-9]{4}-[0-9]{2}-[0-9]{2}$"}

    def sample(self, random: Random) -> Json:
        days = random.randint(0, (self.latest - self.earliest).days)
        return (self.earliest + timedelta(days)).isoformat()
