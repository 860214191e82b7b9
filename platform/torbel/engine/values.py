"""The values that games pass around, and their form in the log.

In the log a special value is a JSON object with one key that starts with `$`.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cache
from typing import Any, Self

from torbel.engine.errors import GameError
from torbel.engine.numbers import exact

Json = Any
Texts = Mapping[str, str]

# NUL cannot be stored in PostgreSQL, nor half a surrogate pair in UTF-8.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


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

    def __getnewargs__(self) -> tuple[str, str]:  # type: ignore[override]
        return str(self), self.id


class Unquoted(Words):
    """Text about a player that is not their own: erasable, and shown with no quotation marks."""


def ask_of(text_id: str) -> str:
    """The ask that a text answered."""
    return text_id.rpartition("#")[0]


def texts_by_ask(texts: Texts) -> dict[str, dict[str, str]]:
    by_ask: dict[str, dict[str, str]] = defaultdict(dict)
    for id, text in sorted(texts.items()):
        by_ask[ask_of(id)][id] = text
    return by_ask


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


# Not frozen, which would take several times as long to make.
@dataclass(unsafe_hash=True, slots=True)
class Decision:
    """How an ask was settled. Recorded in a table, it is exported as the answer's source."""

    ask: str
    defaulted: bool
    oracle: bool = False
    # Of a form whose time ran out, the parts that had been filled in.
    kept: tuple[str, ...] = ()
    # What players see for each key, if it was a `Choice`.
    labels: Mapping[str, Any] | None = field(default=None, compare=False)
    # The seconds that a widget measured in the browser.
    reaction: float | None = None
    # Seconds into the round at which it was given, which with hidden seats is before it is known.
    elapsed: float | None = field(default=None, compare=False)


class Logged:
    """Something that brings its own form for the log, as a message does."""

    logged: dict[str, Json]


def encode(value: object) -> Json:
    """A game's value as JSON. Encoding twice changes nothing."""
    kind: type = type(value)
    return value if kind in _PLAIN else _encoder(kind)(value)


def _encode_list(items: Iterable[object]) -> Json:
    return [item if type(item) in _PLAIN else encode(item) for item in items]


def _encode_mapping(mapping: Mapping[Any, object]) -> Json:
    if Seat in map(type, mapping):
        return {"$seats": [[int(seat), encode(mapping[seat])] for seat in sorted(mapping)]}
    return {
        str(key): item if type(item) in _PLAIN else encode(item) for key, item in mapping.items()
    }


_PLAIN = frozenset({str, int, bool, type(None)})
# In order, since a subclass must come before its base.
_ENCODERS: list[tuple[type | tuple[type, ...], Callable[[Any], Json]]] = [
    ((list, tuple, range), _encode_list),
    (Seat, lambda seat: {"$seat": int(seat)}),
    (Unquoted, lambda words: {"$verbatim": {"$text": words.id}}),
    (Words, lambda words: {"$text": words.id}),
    (Verbatim, lambda text: {"$verbatim": str(text)}),
    (Share, lambda share: {"$share": exact(share)}),
    (Decimal, lambda number: {"$number": exact(number)}),
    (float, lambda number: {"$number": exact(Decimal(repr(number)))}),
    (Phrase, lambda phrase: {"$phrase": [phrase.template, _encode_mapping(phrase.values)]}),
    (Decision, lambda decision: {"$source": decision.ask}),
    (Logged, lambda value: value.logged),
    (Mapping, _encode_mapping),
    (str, str),
]


@cache
def _encoder(kind: type) -> Callable[[Any], Json]:
    for kinds, encoder in _ENCODERS:
        if issubclass(kind, kinds):
            return encoder
    if issubclass(kind, set | frozenset):
        raise GameError("A set has no fixed order, so it would not replay. Use sorted(...).")
    raise GameError(f"A {kind.__name__} cannot be logged. Use numbers, text, lists or dicts.")


def decode(value: Json, texts: Texts) -> Any:
    """The inverse of `encode`. Erased text comes back empty."""
    if type(value) in _PLAIN:
        return value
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
