"""How one viewer sees logged values: seats under their labels, numbers tidy, text filled in."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from torbel.engine.numbers import tidy
from torbel.engine.values import Json, Texts


@dataclass(frozen=True, slots=True)
class Lens:
    viewer: int
    labels: Mapping[int, str]
    tags: Mapping[int, str]
    texts: Texts

    def label(self, seat: int) -> str:
        return self.labels.get(seat, "?")

    def name(self, seat: int) -> str:
        if seat == self.viewer:
            return "you"
        tag = self.tags.get(seat)
        return f"Player {self.label(seat)} ({tag})" if tag else f"Player {self.label(seat)}"

    def ordered(self, seats: Iterable[int]) -> list[int]:
        """The viewer first, then by label: the order of true seats would undo a shuffle."""
        return sorted(seats, key=lambda s: (s != self.viewer, len(self.label(s)), self.label(s)))

    def show(self, value: Json) -> Json:
        """The value with every leaf ready to print. A dict by seat becomes [name, value] pairs."""
        match value:
            case list():
                return [self.show(item) for item in value]
            case {"$seat": seat}:
                return _capitalised(self.name(seat))
            case {"$seats": pairs}:
                return [[_capitalised(self.name(s)), self.show(v)] for s, v in self._sorted(pairs)]
            case {"$phrase": [template, _]}:
                sentence = self._inline(value)
                return (
                    _capitalised(sentence) if self._opens_with_seat(template, value) else sentence
                )
            case {"$verbatim": words}:
                return self.fact(words)
            case {"$number": _} | {"$share": _} | {"$text": _}:
                return self._inline(value)
            case dict():
                return {key: self.show(item) for key, item in value.items()}
        return self._inline(value)

    def fact(self, value: Json) -> Any:
        """The value for a program to read: exact numbers, and seats as labels."""
        match value:
            case list():
                return [self.fact(item) for item in value]
            case {"$number": number} | {"$share": number}:
                return Decimal(number)
            case {"$seat": seat}:
                return self.label(seat)
            case {"$seats": pairs}:
                return {self.label(seat): self.fact(item) for seat, item in self._sorted(pairs)}
            case {"$text": id}:
                return self.texts.get(id, "")
            case {"$phrase": _}:
                return self.show(value)
            case dict():
                return {key: self.fact(item) for key, item in value.items()}
        return value

    def _inline(self, value: Json) -> str:
        match value:
            case bool():
                return "yes" if value else "no"
            case int():
                return tidy(value)
            case list():
                return ", ".join(map(self._inline, value))
            case {"$number": number}:
                return tidy(Decimal(number))
            case {"$share": share}:
                return f"{tidy(Decimal(share) * 100, 1)}%"
            case {"$seat": seat}:
                return self.name(seat)
            case {"$text": id}:
                return quoted(self.texts.get(id, ""))
            case {"$seats": pairs}:
                return ", ".join(
                    f"{self.name(s)}: {self._inline(v)}" for s, v in self._sorted(pairs)
                )
            case {"$phrase": [str(template), values]}:
                return template.format_map({key: self._inline(v) for key, v in values.items()})
            case dict():
                return ", ".join(f"{key}: {self._inline(item)}" for key, item in value.items())
        return "–" if value is None else str(value)

    def _opens_with_seat(self, template: str, phrase: Json) -> bool:
        opening = template[1:].partition("}")[0] if template.startswith("{") else None
        value = phrase["$phrase"][1].get(opening)
        return {"$seat": self.viewer} in (value[:1] if isinstance(value, list) else [value])

    def _sorted(self, pairs: Json) -> list[tuple[int, Json]]:
        by_seat = dict(pairs)
        return [(seat, by_seat[seat]) for seat in self.ordered(by_seat)]


def _capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def quoted(words: str) -> str:
    """A player's text on one line, within quotation marks that nothing inside can close."""
    text = json.dumps(words, ensure_ascii=False)
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})
