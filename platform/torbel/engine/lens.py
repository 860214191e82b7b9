"""How one viewer sees logged values: seats by their labels, in the study's language."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from torbel.engine.language import Language, filled
from torbel.engine.markdown import without_comments
from torbel.engine.numbers import tidy
from torbel.engine.rewording import capitalised
from torbel.engine.values import Json, Texts

# The parts of a message that are not wording.
_AS_LOGGED = ("kind", "lines", "heights", "prices", "private", "assistant", "file")


@dataclass(frozen=True, slots=True)
class Lens:
    viewer: int
    labels: Mapping[int, str]
    tags: Mapping[int, str]
    texts: Texts
    language: Language = field(default_factory=Language)
    # By seat, each guest's role and tag. All lenses share it, since there can be thousands.
    guests: Mapping[int, tuple[str, str]] = field(default_factory=dict)
    # For a person's page, in a round that an agent played for them.
    substituted: bool = False

    def label(self, seat: int) -> str:
        return self.labels.get(seat) or self.guests.get(seat, "?")[0]

    def name(self, seat: int) -> str:
        say = self.language.say
        if seat == self.viewer:
            return say("your substitute" if self.substituted else "you")
        if seat in self.guests:
            role, tag = self.guests[seat]
            name = say(role)
        else:
            name, tag = (
                say("Player {label}").format(label=self.label(seat)),
                self.tags.get(seat, ""),
            )
        return say("{name} ({tag})").format(name=name, tag=say(tag)) if tag else name

    def ordered(self, seats: Iterable[int]) -> list[int]:
        """The viewer first, then by label: the order of true seats would undo a shuffle."""
        return sorted(seats, key=lambda s: (s != self.viewer, len(self.label(s)), self.label(s)))

    def show(self, value: Json) -> Json:
        """The value with every leaf ready to print. A dict by seat becomes [name, value] pairs."""
        if isinstance(value, list):
            return [self.show(item) for item in value]
        if not isinstance(value, dict):
            return self._inline(value)
        match _tagged(value):
            case "$phrase", (template, values):
                template = self._worded(template, values)
                sentence = self._filled(template, values)
                opens = template[:1] == "{" and self._opens_with_seat(template, values)
                return capitalised(sentence) if opens else sentence
            case "$number" | "$share" | "$text", _:
                return self._inline(value)
            case "$seat", seat:
                return capitalised(self.name(seat))
            case "$seats", pairs:
                return [[capitalised(self.name(s)), self.show(v)] for s, v in self._sorted(pairs)]
            case "$verbatim", words:
                return self.fact(words)
        if value.get("kind") == "items" and "rows" in value:
            named = [[picture, *self.show(rest)] for picture, *rest in value["rows"]]
            return self._message(value | {"rows": []}) | {"rows": named}
        if value.get("kind") == "page" and "markdown" in value:
            return value | {"markdown": without_comments(value["markdown"])}
        if isinstance(value.get("kind"), str):
            return self._message(value)
        return {key: self.show(item) for key, item in value.items()}

    def fact(self, value: Json) -> Any:
        """The value for a program to read: exact numbers, and seats as labels."""
        match value:
            case str() | int() | None:
                return value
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
            case {"$phrase": _} | {"$verbatim": _}:
                return self.show(value)
            case dict():
                return {key: self.fact(item) for key, item in value.items()}
        return value

    def _message(self, logged: Json) -> dict[str, Json]:
        return {key: item if key in _AS_LOGGED else self.show(item) for key, item in logged.items()}

    def _inline(self, value: Json) -> str:
        language = self.language
        match value:
            case str():
                return language.say(value)
            case bool():
                return language.say("yes" if value else "no")
            case int():
                return tidy(value, 2, language.code)
            case dict():
                return self._inline_dict(value)
            case list():
                return language.say(", ").join(map(self._inline, value))
        return "–" if value is None else str(value)

    def _inline_dict(self, value: dict[str, Json]) -> str:
        code = self.language.code
        match _tagged(value):
            case "$number", number:
                return tidy(Decimal(number), 2, code)
            case "$seat", seat:
                return self.name(seat)
            case "$phrase", (template, values):
                return self._filled(self._worded(template, values), values)
            case "$verbatim", words:
                return str(self.fact(words))
            case "$share", share:
                return self.language.say("{share}%").format(
                    share=tidy(Decimal(share) * 100, 1, code)
                )
            case "$text", id:
                return quoted(self.texts.get(id, ""))
            case "$seats", pairs:
                return ", ".join(
                    f"{self.name(s)}: {self._inline(v)}" for s, v in self._sorted(pairs)
                )
        return ", ".join(f"{key}: {self._inline(item)}" for key, item in value.items())

    def _filled(self, template: str, values: Json) -> str:
        return filled(template, {key: self._inline(value) for key, value in values.items()})

    def _worded(self, template: str, values: Json) -> str:
        if not (self.language.entries or self.language.reword):
            return template
        if self.substituted:
            return self.language.say(template)
        you = (key for key in sorted(values) if values[key] == {"$seat": self.viewer})
        return self.language.say(template, next(you, ""))

    def _opens_with_seat(self, template: str, values: Json) -> bool:
        value = values.get(template[1:].partition("}")[0])
        return {"$seat": self.viewer} in (value[:1] if isinstance(value, list) else [value])

    def _sorted(self, pairs: Json) -> list[tuple[int, Json]]:
        by_seat = dict(pairs)
        return [(seat, by_seat[seat]) for seat in self.ordered(by_seat)]


def _tagged(value: dict[str, Json]) -> tuple[str, Json]:
    """A special value's tag and content. Matching those is far quicker than matching a dict."""
    return next(iter(value.items())) if len(value) == 1 else ("", None)


def quoted(words: str) -> str:
    """A player's text on one line, within quotation marks that nothing inside can close."""
    text = json.dumps(words, ensure_ascii=False)
    return text.translate({code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)})
