"""What a game adds to `torbel profile`. It registers a list of trials under `torbel.trials`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torbel.engine.findings import Evidence, Observation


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
