"""What a game adds to `torbel profile`. It registers a list of trials under `torbel.trials`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from torbel.engine.findings import Evidence, Observation


@dataclass(frozen=True)
class Framing:
    """The same game in other words. These are keys of a treatment."""

    name: str
    opening: str | None = None
    reword: Mapping[str, str] = field(default_factory=dict)
    reverse_options: bool = False


@dataclass(frozen=True)
class Trial:
    """One agent plays the game among fixed opponents, and one trait of its play is measured."""

    trait: str
    # In plain words, for whoever reads the profile.
    definition: str
    settings: Mapping[str, Any]
    # The game's bot in each of the other seats.
    opponents: Sequence[str]
    # Shares, for every player. The profile keeps those of the agent on trial.
    measure: Callable[[Evidence], Sequence[Observation]]
    # The least that the measure can be. The most is 1.
    least: float = 0
    # If the measure means nothing among bots, why not. Then it is played only among models.
    needs_models: str = ""
    # By default, the name that its list is registered under.
    game: str = ""
    # It is played again in each, and each is compared with the game as it is.
    framings: Sequence[Framing] = ()
