"""The typed part of an ask. A field is data: it draws a form, gives a schema and checks answers."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from random import Random
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.language import ENGLISH
from torbel.engine.lens import Lens
from torbel.engine.numbers import exact, read_number, rounded, tidy
from torbel.engine.values import Json, Seat, Words, encode

T = TypeVar("T", covariant=True)

# NUL cannot be stored in PostgreSQL, nor half a surrogate pair in UTF-8.
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass
class Reading:
    """The context of one answer: the labels that it may use, and the text that it brings."""

    ask: str = ""
    labels: Mapping[int, str] | None = None
    texts: dict[str, str] = field(default_factory=dict)
    language: str = ENGLISH

    def label(self, seat: int) -> str:
        return str(int(seat)) if self.labels is None else self.labels[seat]

    def keep(self, text: str) -> Words:
        id = f"{self.ask}#{len(self.texts) + 1}"
        self.texts[id] = text
        return Words(text, id)


class Field(Struct, Generic[T], tag_field="kind", omit_defaults=True):
    prompt: Any

    def __post_init__(self) -> None:
        self.prompt = encode(self.prompt)

    def parse(self, raw: object, reading: Reading) -> T:
        """The value for the game, or `Rejected` with what the player should change."""
        raise NotImplementedError

    def fallback(self) -> T:
        """What is applied when no answer comes."""
        default = getattr(self, "default", None)
        if default is None:
            raise GameError("This ask needs a default, to apply when nobody answers: default=...")
        try:
            return self.parse(default, Reading())
        except Rejected as rejection:
            raise GameError(f"The default {default!r} is no valid answer. {rejection}") from None

    def shown(self, lens: Lens) -> "Field[Any]":
        """The field as its viewer gets it: plain words, and labels in place of seats."""
        return replace(self, prompt=lens.show(self.prompt))

    def schema(self) -> dict[str, Json]:
        """The JSON Schema of a shown field."""
        raise NotImplementedError

    def sample(self, random: Random) -> Json:
        """A random valid answer to a shown field."""
        raise NotImplementedError


class Effect(Struct):
    """A line in the preview of a choice: `base + per_unit × the number being entered`."""

    label: Any
    base: Decimal
    per_unit: Decimal

    def __post_init__(self) -> None:
        self.label = encode(self.label)
        self.base, self.per_unit = Decimal(exact(self.base)), Decimal(exact(self.per_unit))

    def shown(self, lens: Lens) -> "Effect":
        return replace(self, label=lens.show(self.label))


def _within(raw: object, low: Decimal | int, high: Decimal | int, language: str) -> Decimal:
    number = read_number(raw, language)
    if not low <= number <= high:
        least, most = tidy(low, language=language), tidy(high, language=language)
        raise Rejected("Enter a number from {low} to {high}.", low=least, high=most)
    return number


class Integer(Field[int], tag="integer"):
    low: int
    high: int
    default: int | None = None
    preview: Sequence[Effect] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        if any(number % 1 for number in (self.low, self.high, self.default or 0)):
            raise GameError("An Integer's bounds and default are whole numbers. Or use Amount.")
        self.low, self.high = int(self.low), int(self.high)
        self.default = None if self.default is None else int(self.default)

    def parse(self, raw: object, reading: Reading) -> int:
        if type(raw) is int and self.low <= raw <= self.high:
            return raw
        number = _within(raw, self.low, self.high, reading.language)
        if number != int(number):
            raise Rejected("Enter a whole number.")
        return int(number)

    def shown(self, lens: Lens) -> Field[Any]:
        preview = [effect.shown(lens) for effect in self.preview]
        return replace(self, prompt=lens.show(self.prompt), preview=preview)

    def schema(self) -> dict[str, Json]:
        return {"type": "integer", "minimum": self.low, "maximum": self.high}

    def sample(self, random: Random) -> Json:
        return random.randint(self.low, self.high)


class Amount(Field[Decimal], tag="amount"):
    """A number with up to two decimals."""

    low: Decimal
    high: Decimal
    default: Decimal | None = None
    preview: Sequence[Effect] = []

    def __post_init__(self) -> None:
        super().__post_init__()
        self.low, self.high = Decimal(exact(self.low)), Decimal(exact(self.high))
        self.default = None if self.default is None else Decimal(exact(self.default))
        if rounded(self.low, 2) != self.low or rounded(self.high, 2) != self.high:
            raise GameError("The bounds of an Amount have at most two decimals.")

    def parse(self, raw: object, reading: Reading) -> Decimal:
        number = _within(raw, self.low, self.high, reading.language)
        if number != rounded(number, 2):
            raise Rejected("Use at most two decimals.")
        return number

    def shown(self, lens: Lens) -> Field[Any]:
        preview = [effect.shown(lens) for effect in self.preview]
        return replace(self, prompt=lens.show(self.prompt), preview=preview)

    def schema(self) -> dict[str, Json]:
        return {
            "type": ["number", "string"],
            "minimum": float(self.low),
            "maximum": float(self.high),
        }

    def sample(self, random: Random) -> Json:
        return exact(Decimal(random.randint(int(self.low * 100), int(self.high * 100))) / 100)


class Boolean(Field[bool], tag="boolean"):
    default: bool | None = None
    yes: Any = "Yes"
    no: Any = "No"

    def __post_init__(self) -> None:
        super().__post_init__()
        self.yes, self.no = encode(self.yes), encode(self.no)

    def parse(self, raw: object, reading: Reading) -> bool:
        if not isinstance(raw, bool):
            raise Rejected("Answer true or false.")
        return raw

    def shown(self, lens: Lens) -> Field[Any]:
        prompt, yes, no = lens.show([self.prompt, self.yes, self.no])
        return replace(self, prompt=prompt, yes=yes, no=no)

    def schema(self) -> dict[str, Json]:
        return {"type": "boolean"}

    def sample(self, random: Random) -> Json:
        return random.random() < 0.5


class Continue(Field[bool], tag="continue"):
    """A button to press after reading. The prompt is its label."""

    def parse(self, raw: object, reading: Reading) -> bool:
        if raw is not True:
            raise Rejected("Answer true to go on.")
        return True

    def fallback(self) -> bool:
        return False

    def schema(self) -> dict[str, Json]:
        return {"type": "boolean", "const": True}

    def sample(self, random: Random) -> Json:
        return True


class Choice(Field[str], tag="choice"):
    """One of a list of words, or one key of a dict of keys and their labels."""

    options: Sequence[str] | Mapping[str, Any]
    default: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(type(option) is str for option in self.options):
            raise GameError("A Choice's options are text. For seats, use SeatChoice.")
        if not isinstance(self.options, Mapping):
            self.options = {option: option[:1].upper() + option[1:] for option in self.options}
        self.options = encode(self.options)

    def parse(self, raw: object, reading: Reading) -> str:
        if not isinstance(raw, str) or raw not in self.options:
            raise Rejected("Choose one of: {options}.", options=", ".join(self.options))
        return raw

    def shown(self, lens: Lens) -> Field[Any]:
        assert isinstance(self.options, Mapping)
        options = {key: lens.show(label) for key, label in self.options.items()}
        return replace(self, prompt=lens.show(self.prompt), options=options)

    def schema(self) -> dict[str, Json]:
        return {"type": "string", "enum": list(self.options)}

    def sample(self, random: Random) -> Json:
        return random.choice(list(self.options))


class Text(Field[str], tag="text"):
    """Free text. With no answer, the game gets an empty string."""

    max_length: int = 500
    optional: bool = False

    def parse(self, raw: object, reading: Reading) -> str:
        if not isinstance(raw, str):
            raise Rejected("Answer with text.")
        if len(raw) > self.max_length:
            raise Rejected(
                "Use at most {most} characters, not {n}.", most=self.max_length, n=len(raw)
            )
        if _UNSTORABLE.search(raw):
            raise Rejected("The text holds a character that cannot be stored. Type it again.")
        if raw.strip():
            return reading.keep(raw)
        if self.optional:
            return ""
        raise Rejected("Write something first.")

    def fallback(self) -> str:
        return ""

    def schema(self) -> dict[str, Json]:
        return {"type": "string", "minLength": int(not self.optional), "maxLength": self.max_length}

    def sample(self, random: Random) -> Json:
        if self.optional and random.random() < 0.3:
            return ""
        return f"Random text {random.randrange(10**6)}"[: self.max_length]


class Form(Field[dict[str, Any]], tag="form"):
    """Several fields that are answered together."""

    fields: "dict[str, AnyField]"

    def parse(self, raw: object, reading: Reading) -> dict[str, Any]:
        return _parse_each(self.fields, raw, reading)

    def fallback(self) -> dict[str, Any]:
        return {key: part.fallback() for key, part in self.fields.items()}

    def shown(self, lens: Lens) -> Field[Any]:
        fields = {key: part.shown(lens) for key, part in self.fields.items()}
        return replace(self, prompt=lens.show(self.prompt), fields=fields)

    def schema(self) -> dict[str, Json]:
        return {
            "type": "object",
            "properties": {key: part.schema() for key, part in self.fields.items()},
            "required": list(self.fields),
            "additionalProperties": False,
        }

    def sample(self, random: Random) -> Json:
        return {key: part.sample(random) for key, part in self.fields.items()}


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


class SeatChoice(Field[Seat | None], tag="seat"):
    """One of these seats, shown as a `Choice` of labels. With no answer, the game gets None."""

    seats: Sequence[int]
    # Keep the order given, in place of the order of the labels.
    as_listed: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        seats = list(map(int, self.seats))
        self.seats = seats if self.as_listed else sorted(seats)

    @classmethod
    def drawn(cls, prompt: object, seats: Sequence[int], random: Random) -> "SeatChoice":
        """In an order of its own, so that no seat gains from its place in the list."""
        return cls(prompt, random.sample(seats, len(seats)), as_listed=True)

    def parse(self, raw: object, reading: Reading) -> Seat:
        by_label = {reading.label(seat): Seat(seat) for seat in self.seats}
        if str(raw) not in by_label:
            raise Rejected("Choose one of: {options}.", options=", ".join(sorted(by_label)))
        return by_label[str(raw)]

    def fallback(self) -> None:
        return None

    def shown(self, lens: Lens) -> Field[Any]:
        seats = self.seats if self.as_listed else lens.ordered(self.seats)
        names = {lens.label(seat): lens.show({"$seat": seat}) for seat in seats}
        return Choice(lens.show(self.prompt), names)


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

    def shown(self, lens: Lens) -> Field[Any]:
        each = self.each.shown(lens)
        fields: dict[str, Any] = {
            lens.label(seat): replace(each, prompt=lens.show({"$seat": seat}))
            for seat in lens.ordered(self.seats)
        }
        return Form(lens.show(self.prompt), fields)


class Hold(Field[Any], tag="hold"):
    """A wait that the platform ends, not the player: the lobby, for one."""

    def parse(self, raw: object, reading: Reading) -> Any:
        raise Rejected("There is nothing to answer here.")

    def fallback(self) -> None:
        return None


AnyField = (
    Integer | Amount | Boolean | Continue | Choice | Text | Form | SeatChoice | PerSeat | Hold
)
