from dataclasses import replace
from typing import Any, ClassVar, Literal

from pydantic import Field, model_validator

from torbel.engine import GameSettings, Rehearsal
from torbel_experiments.commons.worlds import Cleanup, Harvest, World

FEWEST, MOST = 2, 5
_WITH_GOALS = {"trials": 3, "steps": 150}
_REHEARSED_TRIALS, _REHEARSED_STEPS = 2, 1
# Characters that a short rehearsal never reaches: a full notebook, and a long trial's records.
_FULL_NOTEBOOK, _FULL_RECORDS, _EACH_TRIAL = 40 * 215 + 16 * 240, 8000, 1200


class Settings(GameSettings):
    WORLD: ClassVar[type[World]] = Cleanup
    with_people = {"mode": "goals"}

    mode: Literal["steps", "goals"] = "steps"
    """Whether players choose each step, or goals that are carried out. With people, goals."""
    trials: int = Field(5, ge=1, le=20)
    """How often the world starts afresh, with the same map and rule. With goals, 3."""
    steps: int = Field(400, ge=1, le=2000)
    """The most steps in a trial. With goals, 150."""
    world: int | None = Field(None, ge=0)
    """The seed of the map, the rule and the world's luck. By default, each society draws one."""
    shift: int = Field(0, ge=0, lt=MOST)
    """Moves every seat on by this many places among the world's agents."""
    cooperators: int | None = Field(None, ge=0, le=MOST)
    """How many seats, from the first, are told to favour the group. The rest, only themselves."""
    reveal: bool = False
    """Whether the true rule is added to everyone's evidence."""
    window: int = Field(15, ge=5, le=50)
    """With goals: the steps from one pause to the next."""
    ticks_per_second: float = Field(2.5, ge=0.5, le=100)
    """With goals: how many steps people watch in a second."""
    pause: float = Field(2, ge=0, le=60)
    """With goals: the least seconds between two windows, in which people can still choose."""
    longest_pause: float = Field(15, ge=1, le=600)
    """With goals and people: the most seconds that a missing answer adds to a pause."""

    @model_validator(mode="before")
    @classmethod
    def _shorter_with_goals(cls, raw: Any) -> Any:
        return _WITH_GOALS | raw if isinstance(raw, dict) and raw.get("mode") == "goals" else raw

    def problem(self, players: int) -> str | None:
        if not FEWEST <= players <= MOST:
            return f"this world has room for {FEWEST} to {MOST} players, not {players}"
        if (self.cooperators or 0) > players:
            return f"cooperators is {self.cooperators}, but there are only {players} players"
        return None

    def asks_per_player(self, players: int) -> int:
        """With goals there are fewer asks, but every step is still played and recorded."""
        return self.trials * (self.steps + 2)

    def rehearsal(self) -> Rehearsal:
        growth = _FULL_NOTEBOOK + _FULL_RECORDS + _EACH_TRIAL * self.trials
        if self.mode == "goals":
            return Rehearsal(growth=growth)
        trials, steps = min(self.trials, _REHEARSED_TRIALS), min(self.steps, _REHEARSED_STEPS)
        times = {
            "action": self.trials * self.steps / (trials * steps),
            "rule": self.trials / trials,
            "lessons": (self.trials - 1) / max(trials - 1, 1),
        }
        return Rehearsal({"trials": trials, "steps": steps}, times, growth)


class HarvestSettings(Settings):
    WORLD = Harvest

    steps: int = Field(300, ge=1, le=2000)
    """The most steps in a trial. With goals, 150."""
    references: bool = True
    """Whether teams of `greedy` and `oracle` bots play the same world, for the normalised score."""

    def rehearsal(self) -> Rehearsal:
        short = super().rehearsal()
        return replace(short, settings={**short.settings, "references": False})
