"""Fields that hold other fields."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from random import Random
from typing import Any

from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.fields.lists import Date, Ranking, Several
from torbel.engine.fields.numeric import Amount, Integer
from torbel.engine.fields.simple import Boolean, Choice, Continue, Hold, SeatChoice, Text
from torbel.engine.lens import Lens
from torbel.engine.values import Json, Phrase, Seat


def _indented(lines: str) -> str:
    """So that the keys of a form within a form do not read as the outer one's."""
    return lines.replace("\n", "\n  ")


class Form(Field[dict[str, Any]], tag="form"):
    """Several fields that are answered together."""

    fields: "dict[str, AnyField]"
    # What its numbers must add up to.
    total: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.total is not None and not all(
            isinstance(part, Integer) and part.low == 0 and part.high >= self.total
            for part in self.fields.values()
        ):
            raise GameError("With a total, every field is an Integer from 0 to that total.")

    def parse(self, raw: object, reading: Reading) -> dict[str, Any]:
        values = _parse_each(self.fields, raw, reading)
        if self.total is not None and (given := sum(values.values())) != self.total:
            raise Rejected("These must add up to {total}, not {n}.", total=self.total, n=given)
        return values

    def fallback(self) -> dict[str, Any]:
        return {key: part.fallback() for key, part in self.fields.items()}

    def shown(self, lens: Lens) -> Field[Any]:
        fields = {key: part.shown(lens) for key, part in self.fields.items()}
        return replace(self, prompt=lens.show(self.prompt), fields=fields)

    def labelled(self, value: Any) -> object:
        return [
            Phrase("{question} {answer}", question=part.prompt, answer=part.labelled(value[key]))
            for key, part in self.fields.items()
        ]

    def limits(self, say: Say) -> str:
        parts = (
            f'- "{key}" ({part.prompt}): {_indented(part.limits(say))}'
            for key, part in self.fields.items()
        )
        opening = "an object with these keys:"
        if self.total is not None:
            opening = "an object with these keys, whose numbers add up to {total}:"
        return "\n".join([say(opening, total=self.total), *parts])

    def worded(self, value: Any) -> str:
        return "".join(
            f"\n- {part.prompt}: {_indented(part.worded(value[key]))}"
            for key, part in self.fields.items()
        )

    def schema(self) -> dict[str, Json]:
        return object_schema({key: part.schema() for key, part in self.fields.items()})

    def sample(self, random: Random) -> Json:
        if self.total is None:
            return {key: part.sample(random) for key, part in self.fields.items()}
        cuts = sorted(random.randint(0, self.total) for _ in range(len(self.fields) - 1))
        shares = (end - start for start, end in pairwise([0, *cuts, self.total]))
        return dict(zip(self.fields, shares, strict=True))


class PerSeat(Field[dict[Seat, Any]], tag="per_seat"):
    """One field for each of these seats, shown as a `Form` by label."""

    seats: Sequence[int]
    each: "AnyField"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.seats = sorted(map(int, self.seats))

    def parse(self, raw: object, reading: Reading) -> dict[Seat, Any]:
        # In label order, so that which mistake is named first says nothing of true seats.
        labels = sorted(reading.label(seat) for seat in self.seats)
        values = _parse_each(dict.fromkeys(labels, self.each), raw, reading)
        return {Seat(seat): values[reading.label(seat)] for seat in self.seats}

    def fallback(self) -> dict[Seat, Any]:
        return {Seat(seat): self.each.fallback() for seat in self.seats}

    def labelled(self, value: Any) -> object:
        return {seat: self.each.labelled(each) for seat, each in value.items()}

    def shown(self, lens: Lens) -> Field[Any]:
        each = self.each.shown(lens)
        fields: dict[str, Any] = {
            lens.label(seat): replace(each, prompt=lens.show({"$seat": seat}))
            for seat in lens.ordered(self.seats)
        }
        return Form(lens.show(self.prompt), fields)


AnyField = (
    Integer
    | Amount
    | Boolean
    | Continue
    | Choice
    | Text
    | Form
    | SeatChoice
    | PerSeat
    | Hold
    | Several
    | Ranking
    | Date
)


def object_schema(properties: dict[str, Json]) -> dict[str, Json]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _parse_each(fields: Mapping[str, Field[Any]], raw: object, reading: Reading) -> dict[str, Any]:
    if not isinstance(raw, Mapping) or set(raw) != set(fields):
        raise Rejected(
            "Give exactly one value for each of: {keys}.", keys=", ".join(sorted(fields))
        )
    values = {}
    for key, part in fields.items():
        try:
            values[key] = part.parse(raw[key], reading)
        except Rejected as rejection:
            raise Rejected("{key}: {problem}", key=key, problem=rejection) from None
    return values
