"""Fields that take one choice, a text or nothing."""

from collections.abc import Mapping, Sequence
from random import Random
from typing import Any, Literal

from msgspec.structs import replace

from torbel.engine.errors import GameError, Rejected
from torbel.engine.fields.base import Field, Reading, Say
from torbel.engine.lens import Lens, quoted
from torbel.engine.messages import Image
from torbel.engine.rewording import capitalised
from torbel.engine.values import UNSTORABLE, Json, Phrase, Seat, encode

RANDOM_TEXT = "Random text"
_NOBODY = "nobody"

# An option with this label stays last when a treatment reverses the others.
DECLINING = "I prefer not to say"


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

    def labelled(self, value: Any) -> object:
        return self.yes if value else self.no

    def limits(self, say: Say) -> str:
        return say("true ({yes}) or false ({no})", yes=self.yes, no=self.no)

    def worded(self, value: Any) -> str:
        return str(self.yes if value else self.no)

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

    def limits(self, say: Say) -> str:
        return say("true, to go on")

    def worded(self, value: Any) -> str:
        return str(self.prompt)

    def schema(self) -> dict[str, Json]:
        return {"type": "boolean", "const": True}

    def sample(self, random: Random) -> Json:
        return True


class Choice(Field[str], tag="choice"):
    """One of a list of words, or one key of a dict of keys and their labels, or pictures."""

    options: Sequence[str] | Mapping[str, Any]
    default: str | None = None
    # The options that are an `Image`. Their label is its `alt`.
    pictures: dict[str, Any] = {}
    # How many of the first options are steps of a scale, and so are drawn side by side.
    steps: int = 0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(type(option) is str for option in self.options):
            raise GameError("A Choice's options are text. For seats, use SeatChoice.")
        if not isinstance(self.options, Mapping):
            self.options = {option: capitalised(option) for option in self.options}
        if pictures := {k: v.logged for k, v in self.options.items() if isinstance(v, Image)}:
            self.options = {**self.options, **{key: each["alt"] for key, each in pictures.items()}}
            self.pictures = pictures
        self.options = encode(self.options)

    def parse(self, raw: object, reading: Reading) -> str:
        if not isinstance(raw, str) or raw not in self.options:
            raise Rejected("Choose one of: {options}.", options=", ".join(self.options))
        return raw

    def shown(self, lens: Lens) -> Field[Any]:
        assert isinstance(self.options, Mapping)
        options = {key: lens.show(label) for key, label in self.options.items()}
        if lens.language.reverses_options:
            keys = list(options)
            ordered = self.steps or len(keys) - (self.options[keys[-1]] == DECLINING)
            options = {key: options[key] for key in (*keys[:ordered][::-1], *keys[ordered:])}
        pictures = {key: lens.show(picture) for key, picture in self.pictures.items()}
        return replace(self, prompt=lens.show(self.prompt), options=options, pictures=pictures)

    def labelled(self, value: Any) -> object:
        if value in self.pictures:  # People are not shown its label.
            return Phrase("picture {number}", number=list(self.pictures).index(value) + 1)
        return self.options[value]

    def limits(self, say: Say) -> str:
        labels = {key: self.worded(key) for key in self.options}
        options = (f'"{k}"' if k == label else f'"{k}" ({label})' for k, label in labels.items())
        return say("one of {options}", options=", ".join(options))

    def worded(self, value: Any) -> str:
        return str(self.options[value])

    def schema(self) -> dict[str, Json]:
        return {"type": "string", "enum": list(self.options)}

    def sample(self, random: Random) -> Json:
        return random.choice(list(self.options))


class SeatChoice(Field[Seat | None], tag="seat"):
    """One of these seats, shown as a `Choice` of labels. With no answer, the game gets None."""

    seats: Sequence[int]
    # Keep the order given, in place of the order of the labels.
    as_listed: bool = False
    # The label of one more option, for which the game gets None.
    nobody: Any = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.nobody = "Nobody" if self.nobody is True else encode(self.nobody or None)
        if not (self.seats or self.nobody):
            raise GameError("A SeatChoice needs a seat to choose, or nobody=True.")
        seats = list(map(int, self.seats))
        self.seats = seats if self.as_listed else sorted(seats)

    @classmethod
    def drawn(
        cls, prompt: object, seats: Sequence[int], random: Random, nobody: object = None
    ) -> "SeatChoice":
        """In an order of its own, so that no seat gains from its place in the list."""
        return cls(prompt, random.sample(seats, len(seats)), as_listed=True, nobody=nobody)

    def parse(self, raw: object, reading: Reading) -> Seat | None:
        by_label: dict[str, Seat | None] = {reading.label(s): Seat(s) for s in self.seats}
        by_label |= {_NOBODY: None} if self.nobody else {}
        if str(raw) not in by_label:
            raise Rejected("Choose one of: {options}.", options=", ".join(sorted(by_label)))
        return by_label[str(raw)]

    def fallback(self) -> None:
        return None

    def shown(self, lens: Lens) -> Field[Any]:
        seats = self.seats if self.as_listed else lens.ordered(self.seats)
        names = {lens.label(seat): lens.show({"$seat": seat}) for seat in seats}
        names |= {_NOBODY: lens.show(self.nobody)} if self.nobody else {}
        return Choice(lens.show(self.prompt), names)

    def labelled(self, value: Any) -> object:
        return self.nobody if value is None else value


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
        if UNSTORABLE.search(raw):
            raise Rejected("The text holds a character that cannot be stored. Type it again.")
        if raw.strip():
            return reading.keep(raw)
        if self.optional:
            return ""
        raise Rejected("Write something first.")

    def fallback(self) -> str:
        return ""

    def limits(self, say: Say) -> str:
        if self.optional:
            return say("text of up to {n} characters, or an empty string", n=self.max_length)
        return say("text of up to {n} characters", n=self.max_length)

    def worded(self, value: Any) -> str:
        return quoted(value)

    def schema(self) -> dict[str, Json]:
        return {"type": "string", "minLength": int(not self.optional), "maxLength": self.max_length}

    def sample(self, random: Random) -> Json:
        if self.optional and random.random() < 0.3:
            return ""
        return f"{RANDOM_TEXT} {random.randrange(10**6)}"[: self.max_length]


class Hold(Field[Any], tag="hold"):
    """A wait that the platform ends, not the player: the lobby, for one."""

    # A timer ends when its time is up. It is one player's `own`, which their extra time stretches,
    # or `shared` by several, or the `pace` before an agent's action, which nothing moves.
    timer: Literal["", "own", "shared", "pace"] = ""

    def parse(self, raw: object, reading: Reading) -> Any:
        raise Rejected("There is nothing to answer here.")

    def fallback(self) -> None:
        return None
