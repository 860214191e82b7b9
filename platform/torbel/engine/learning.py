"""Learned policies, and the learners that train them. A learner is registered under
`torbel.learners`, and its module must import without the learning library."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Any, Protocol

from torbel.engine.findings import Row
from torbel.engine.view import AskView

# The files of a policy's folder. The card is a JSON object, whose `learner` is a registered name.
CARD, WEIGHTS = "card.json", "weights.safetensors"

Files = Mapping[str, bytes]


class LearningError(Exception):
    """Data, options or a folder that cannot be used. The message says what to change."""


class Policy(Protocol):
    """It keeps nothing between asks, draws only from `random`, and may be called by any thread."""

    def answer(self, ask: AskView, random: Random) -> object:
        """As a bot does, for the asks that its learner names."""

    def candidates(self, ask: AskView, count: int, random: Random) -> Sequence[object]:
        """As many answers, drawn at once."""

    def plan(
        self, ask: AskView, candidates: Sequence[Any], playouts: int, random: Random
    ) -> object:
        """The best of anyone's candidates, with this policy playing on for both sides."""


@dataclass(frozen=True)
class Training:
    """What `torbel train` gives a learner. Called again with the same `out`, it goes on."""

    out: Path
    seed: int
    # Those that the learner's `arguments` added.
    options: Namespace
    # Takes the share that is done, and a few words on it.
    show: Callable[[float, str], None] = lambda share, words: None
    # By its id, a stored session's tables. It is None for anything that is no session.
    tables: Callable[[str], Mapping[str, Sequence[Row]] | None] = lambda id: None


@dataclass(frozen=True)
class Learner:
    summary: str
    # The games that its policies play, and there the names of the asks that they answer.
    games: Collection[str]
    asks: Collection[str]
    # Raises `LearningError`.
    load: Callable[[Files], Policy]
    arguments: Callable[[ArgumentParser], None]
    # Writes one or more policies' folders, and gives its figures for the command to print.
    train: Callable[[Training], Mapping[str, Any]]
    # The asks for which its policies have `candidates` and `plan`.
    plans: Collection[str] = field(default_factory=tuple)
    # Given a policy's card, a game's settings and the language: why it cannot play them, or None.
    problem: Callable[[Mapping[str, Any], Any, str], str | None] = lambda *given: None
    # The modules that training and loading import. Without one, the user is told what to install.
    needs: Collection[str] = ("torch", "safetensors")
