"""The entries of a log. Inputs come from outside a game; outputs are what it emits in return.

These classes are the stored format. Add optional fields freely; never rename one, or change a
default, since defaults are left out of the log.
"""

from decimal import Decimal
from typing import Any, Literal

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from torbel.engine.fields import AnyField, Hold

Kind = Literal["person", "model", "bot", "learned", "recording"]
TAGS = {
    "person": "person",
    "model": "AI",
    "bot": "bot",
    "learned": "trained program",
    "recording": "recording",
}
Source = Literal[
    "human", "model", "bot", "recorded", "substitute", "timeout", "model_failure", "platform",
    "fork", "borrowed", "learned",
]  # fmt: skip


PlayWord = Literal["play", "trial"]


class Place(Struct, frozen=True, omit_defaults=True, gc=False):
    """Where in the study something happened. Each counts from 1; 0 means not applicable, or for a
    total, that the players are not told."""

    part: int = 0
    generation: int = 0
    generations: int = 0
    play: int = 0
    plays: int = 0
    round: int = 0
    rounds: int = 0
    # What the game's instructions call a play.
    play_word: PlayWord = "play"

    def progress(self, parts: int, done: bool = False) -> float:
        """The share of a study of that many parts up to the start of this place, or its end."""
        share = float(done)
        for at, of in (
            (self.round, self.rounds),
            (self.play, self.plays),
            (self.generation, self.generations),
            (self.part, parts),
        ):
            if at and of:
                share = (at - 1 + share) / of
        return share


class Occupant(Struct, frozen=True, omit_defaults=True):
    agent: str
    kind: Kind
    participant: int | None = None


class _Event(Struct, tag_field="event", omit_defaults=True, gc=False):
    pass


class Answered(_Event, tag="answered"):
    """`chosen` is None where the default was applied. If a survey's time ran out, it holds the
    parts that had been filled in.

    With `hold`, the game learns of it only once `Revealed`, that many seconds after the ask.
    """

    ask: str
    source: Source
    applied: Any
    chosen: Any = None
    seconds: float = 0.0
    failure: str = ""
    hold: float = 0.0
    # The bot that answered was handed the game's hidden state.
    oracle: bool = False
    # Seconds into the round, as the game is told them.
    elapsed: float | None = None
    # The seconds that a widget measured in the browser.
    reaction: float | None = None
    # The participant whose answer was borrowed, for a seat that nobody took.
    lender: int | None = None

    @property
    def defaulted(self) -> bool:
        return self.source in ("timeout", "model_failure")

    def is_silence(self, race: str | bool) -> bool:
        """Keeping quiet in a chat is logged as a time-out, but is no default and no lapse."""
        return bool(race) and self.source == "timeout"


class Revealed(_Event, tag="revealed"):
    """A held answer now reaches the game."""

    ask: str


class Attendance(_Event, tag="attendance"):
    """A person stopped answering, or came back. Nobody waits for someone who is away."""

    seat: int
    away: bool
    substitute: Occupant | None = None


class Flagged(_Event, tag="flagged"):
    """The page saw a paste, or lost the focus, during this ask of the person's society."""

    ask: str
    signal: str


class Intervened(_Event, tag="intervened"):
    """A change from outside. `by` is the researcher's intervention, or 0 for the platform's own.

    extend: `amount` more seconds for open asks. advance: their time ends now.
    extra_time: time limits are multiplied by `amount` from now on. message: `text` is its id.
    """

    action: Literal["extend", "advance", "extra_time", "message"]
    by: int = 0
    seat: int | None = None
    amount: float = 0.0
    text: str = ""


class Stopped(_Event, tag="stopped"):
    """The log was ended from outside. This needs no game code, so it works on a broken game."""

    outcome: str


class Seated(_Event, tag="seated"):
    seat: int
    player: int
    occupant: Occupant
    tag: str = ""
    # Set for a guest, such as a mediator, who is asked things but does not play.
    role: str = ""
    # For a guest that is an assistant: whose, and what it is told that it is for.
    serves: list[int] = []
    purpose: str = ""
    # It is also told all that its player is told.
    sees_history: bool = False
    # The id of the row that a model plays, if its agent has a table of personas.
    persona: str = ""


class Began(_Event, tag="began"):
    """Parts are numbered as they are played."""

    part: int
    game: str
    title: str
    instructions: str
    scored: bool = True
    # Its number in the study file, where the order of parts is drawn.
    listed: int = 0
    # The seats that skip it.
    without: list[int] = []


class Asked(_Event, tag="asked"):
    id: str
    seat: int
    name: str
    field: AnyField
    place: Place
    show: list[dict[str, Any]] = []
    facts: dict[str, Any] = {}
    seconds: float | None = None
    min_seconds: float = 0.0
    # Asks with one `race` share a deadline, and an answer to one may withdraw the others.
    race: str = ""
    # Not a decision in a game: reading the instructions, for one.
    aside: bool = False
    widget: str = ""
    # The answer is a model's summary, which replaces all that its seat was told before this ask.
    remembers: bool = False
    # Seconds into the round. msgspec leaves out a default of 0, but would write one of 0.0.
    elapsed: float = 0
    # It never times out and has no default. Its race's timer closes it.
    continuous: bool = False

    @property
    def timer(self) -> str:
        return self.field.timer if isinstance(self.field, Hold) else ""


class Withdrawn(_Event, tag="withdrawn"):
    ask: str


class Told(_Event, tag="told"):
    """With `pin`, the message stays in view until another has that pin."""

    audience: list[int]
    message: dict[str, Any]
    place: Place
    pin: str = ""


class Relabelled(_Event, tag="relabelled"):
    """Each viewer's private labels for seats. An empty set of labels restores the public ones."""

    labels: dict[int, dict[int, str]]


class Paid(_Event, tag="paid"):
    seat: int
    points: Decimal
    place: Place
    # No points, since this round could not be played through no fault of theirs.
    excused: bool = False
    # What such a round usually earns.
    usual: Decimal = Decimal(0)
    # The numbers of rounds and plays that the place leaves out, since players are not told them.
    unannounced: dict[str, int] = {}

    @property
    def true_place(self) -> Place:
        return replace(self.place, **self.unannounced) if self.unannounced else self.place


class Recorded(_Event, tag="recorded"):
    table: str
    row: dict[str, Any]
    place: Place
    branch: str


class Dismissed(_Event, tag="dismissed"):
    """This person has finished, and need not wait for the rest of the society."""

    seat: int


class Ended(_Event, tag="ended"):
    outcome: str


Input = Answered | Revealed | Attendance | Flagged | Intervened | Stopped
Output = (
    Seated | Began | Asked | Withdrawn | Told | Relabelled | Paid | Recorded | Dismissed | Ended
)
Event = Input | Output

_encoder = msgspec.json.Encoder()
_decoder: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)


def check(event: Event) -> None:
    """Raises if the event could not be read back."""
    _decoder.decode(_encoder.encode(event))


def dump(event: Event) -> str:
    return _encoder.encode(event).decode()


def load(stored: str) -> Event:
    return _decoder.decode(stored)
