"""The values that games pass around, and their form in the log.

In the log a special value is a JSON object with one key that starts with `$`.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Self

from torbel.engine.errors import GameError
from torbel.engine.numbers import exact

Json = Any
Texts = Mapping[str, str]


class Seat(int):
    """A place in a society. Each viewer sees it under their own label for it."""


class Share(Decimal):
    """A fraction that is shown as a percentage."""


class Words(str):
    """A player's free text. The log holds only its id, so that the text can be erased."""

    id: str

    def __new__(cls, text: str, id: str) -> Self:
        words = super().__new__(cls, text)
        words.id = id
        return words


class Verbatim(str):
    """A researcher's own text, which is never translated."""


class Phrase:
    """A sentence kept as a template and its values: `Phrase("{who} gave {n}", who=seat, n=3)`."""

    def __init__(self, template: str, /, **values: object) -> None:
        if isinstance(template, Words):
            template, values = "{words}", {"words": template}
        try:
            template.format_map(dict.fromkeys(values, ""))
        except (KeyError, IndexError, ValueError, AttributeError) as error:
            raise GameError(
                f"Cannot fill in {template!r} ({error!r}). Give each {{name}} as a keyword."
            ) from None
        self.template = template
        self.values = values


@dataclass(frozen=True)
class Decision:
    """How an ask was settled. Recorded in a table, it is exported as the answer's source."""

    ask: str
    defaulted: bool


def encode(value: object) -> Json:
    """A game's value as JSON. Encoding twice changes nothing."""
    if value is None or type(value) in (str, int, bool):
        return value
    match value:
        case list() | tuple() | range():
            return [encode(item) for item in value]
        case Seat():
            return {"$seat": int(value)}
        case Words():
            return {"$text": value.id}
        case Verbatim():
            return {"$verbatim": str(value)}
        case Share():
            return {"$share": exact(value)}
        case Decimal():
            return {"$number": exact(value)}
        case float():
            return {"$number": exact(Decimal(repr(value)))}
        case Phrase():
            return {"$phrase": [value.template, encode(value.values)]}
        case Decision():
            return {"$source": value.ask}
        case Mapping() if any(isinstance(key, Seat) for key in value):
            return {"$seats": [[int(seat), encode(value[seat])] for seat in sorted(value)]}
        case Mapping():
            return {str(key): encode(item) for key, item in value.items()}
        case str():
            return str(value)
        case set() | frozenset():
            raise GameError("A set has no fixed order, so it would not replay. Use sorted(...).")
    raise GameError(
        f"A {type(value).__name__} cannot be logged. Use numbers, text, lists or dicts."
    )


def decode(value: Json, texts: Texts) -> Any:
    """The inverse of `encode`. Erased text comes back empty."""
    match value:
        case list():
            return [decode(item, texts) for item in value]
        case {"$number": number} | {"$share": number}:
            return Decimal(number)
        case {"$seat": seat}:
            return Seat(seat)
        case {"$text": id}:
            return Words(texts.get(id, ""), id)
        case {"$verbatim": words}:
            return decode(words, texts)
        case {"$seats": pairs}:
            return {Seat(seat): decode(item, texts) for seat, item in pairs}
        case {"$phrase": [template, values]}:
            return template.format_map(decode(values, texts))
        case dict():
            return {key: decode(item, texts) for key, item in value.items()}
    return value
