"""What a public page may hold. None of these has room for an id, a time or an address."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import ClassVar

from torbel.engine.messages import Shown

LINES_ON_A_PAGE = 2500


@dataclass
class Player:
    name: str
    # Such as "a person", or "saint (scripted bot)".
    played_by: str
    model: str = ""
    # By each part that they were in.
    points: dict[int, Decimal] = field(default_factory=dict)
    defaults: int = 0


@dataclass
class Value:
    label: str
    words: str
    # The id of its text, if it is free text.
    text: str = ""


@dataclass
class Answer:
    kind: ClassVar = "answer"
    who: str
    played_by: str
    name: str
    prompt: str
    shown: list[Shown]
    values: list[Value]
    # Why nobody chose it, or nobody in that seat.
    caveat: str
    defaulted: bool
    reasoning: str


@dataclass
class Telling:
    kind: ClassVar = "telling"
    message: Shown
    audience: list[str]
    players: int
    pinned: bool
    # The answer whose words these are.
    spoken: Answer | None = None

    @property
    def public(self) -> bool:
        return len(self.audience) >= self.players


@dataclass
class Points:
    kind: ClassVar = "points"
    earned: dict[str, Decimal]


@dataclass
class Notice:
    kind: ClassVar = "notice"
    text: str


Line = Answer | Telling | Points | Notice


@dataclass
class Scene:
    title: str
    lines: list[Line] = field(default_factory=list)


@dataclass
class Transcript:
    withheld: bool
    # By part, leaving out surveys.
    games: dict[int, str] = field(default_factory=dict)
    players: dict[int, Player] = field(default_factory=dict)
    scenes: list[Scene] = field(default_factory=list)
    defaults: Counter[str] = field(default_factory=Counter)
    relabelled: bool = False
    # Whether later questions come without what was shown with them.
    abridged: bool = False
    completed: bool = False


def paged(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """At least one page. A scene is cut only if it would not fit on a page of its own."""
    pages: list[list[Scene]] = [[]]
    room = LINES_ON_A_PAGE
    for scene in scenes:
        for start in range(0, len(scene.lines), LINES_ON_A_PAGE):
            lines = scene.lines[start : start + LINES_ON_A_PAGE]
            if len(lines) > room:
                pages.append([])
                room = LINES_ON_A_PAGE
            pages[-1].append(Scene(f"{scene.title}, continued" if start else scene.title, lines))
            room -= len(lines)
    return pages
