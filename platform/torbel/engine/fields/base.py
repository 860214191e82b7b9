"""What every field does."""

from collections.abc import Callable
from dataclasses import dataclass, field
from random import Random
from typing import Any, Generic, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.language import ENGLISH
from torbel.engine.lens import Lens
from torbel.engine.numbers import exact
from torbel.engine.values import Json, Words, encode

T = TypeVar("T", covariant=True)
# Translates a template, and fills it in.
Say = Callable[..., str]


@dataclass
class Reading:
    """The context of one answer: the labels that it may use, and the text that it brings."""

    ask: str = ""
    label: Callable[[int], str] = "{:d}".format
    texts: dict[str, str] = field(default_factory=dict)
    language: str = ENGLISH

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

    def labelled(self, value: Any) -> object:
        """An answer in the words that its player saw, to put in a message."""
        return value

    def limits(self, say: Say) -> str:
        """What a shown field accepts, as a model is told it."""
        raise NotImplementedError

    def worded(self, value: Any) -> str:
        """An answer to a shown field, as a model is reminded of it."""
        return exact(value)

    def schema(self) -> dict[str, Json]:
        """The JSON Schema of a shown field."""
        raise NotImplementedError

    def sample(self, random: Random) -> Json:
        """A random valid answer to a shown field."""
        raise NotImplementedError
