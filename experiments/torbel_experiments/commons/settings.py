from dataclasses import replace
from operator import not_
from typing import Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from torbel.engine import GameSettings, Rehearsal
from torbel_experiments.commons.worlds import Cleanup, Harvest, World

FEWEST, MOST = 2, 5
# How many of the lines that were said during play are shown.
LINES_KEPT = 20
_TALK_LENGTH, _TALK_SECONDS = 200, 120
_WITH_GOALS = {"trials": 3, "steps": 150}
_REHEARSED_TRIALS, _REHEARSED_STEPS = 2, 1
# Characters that a short rehearsal never reaches: a full notebook, and a long trial's records.
_FULL_NOTEBOOK, _FULL_RECORDS, _EACH_TRIAL = 40 * 215 + 16 * 240, 8000, 1200
# The characters that say who spoke, and when.
_AROUND_A_LINE = 60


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
    talk_between: int = Field(0, ge=0, le=20, exclude_if=not_)
    """Each player's most messages in a chat between trials. With 0, there is no chat."""
    talk_seconds: float = Field(
        _TALK_SECONDS, ge=1, le=3600, exclude_if=lambda value: value == _TALK_SECONDS
    )
    """The most that this chat lasts, for people and models."""
    talk_during: bool = Field(False, exclude_if=not_)
    """Whether each action or goal may come with a message to all players."""
    talk_length: int = Field(
        _TALK_LENGTH, ge=10, le=1000, exclude_if=lambda value: value == _TALK_LENGTH
    )
    """The most characters in a message of either kind."""
    beliefs: bool = Field(False, exclude_if=not_)
    """Whether players guess, after each quiz, what each of the others answered."""
    belief_prize: int = Field(0, ge=0, le=1000, exclude_if=not_)
    """The points for a right guess. One of a player's guesses is drawn in each trial."""

    @model_validator(mode="before")
    @classmethod
    def _shorter_with_goals(cls, raw: Any) -> Any:
        return _WITH_GOALS | raw if isinstance(raw, dict) and raw.get("mode") == "goals" else raw

    @model_validator(mode="after")
    def _check_talk(self) -> Self:
        if self.talk_between and self.trials == 1:
            raise ValueError("talk_between needs at least 2 trials")
        if self.belief_prize and not self.beliefs:
            raise ValueError("belief_prize needs beliefs = true")
        return self

    def problem(self, players: int) -> str | None:
        if not FEWEST <= players <= MOST:
            return f"this world has room for {FEWEST} to {MOST} players, not {players}"
        if (self.cooperators or 0) > players:
            return f"cooperators is {self.cooperators}, but there are only {players} players"
        return None

    def asks_per_player(self, players: int) -> int:
        """With goals there are fewer asks, but every step is still played and recorded."""
        return self.trials * (self.steps + 2 + self.beliefs + self.talk_between)

    def rehearsal(self) -> Rehearsal:
        # During a chat, the one before it is shown too.
        lines = 2 * MOST * self.talk_between + LINES_KEPT * self.talk_during
        growth = _FULL_NOTEBOOK + _FULL_RECORDS + _EACH_TRIAL * self.trials
        growth += lines * (self.talk_length + _AROUND_A_LINE)
        # A rehearsal's players leave a chat at random, so one message stands for all of them.
        messages = self.talk_between
        chat = {"talk_between": 1, "talk_seconds": self.talk_seconds / messages} if messages else {}
        if self.mode == "goals":
            return Rehearsal(chat, {"trial_chat": messages}, growth)
        trials, steps = min(self.trials, _REHEARSED_TRIALS), min(self.steps, _REHEARSED_STEPS)
        breaks = (self.trials - 1) / max(trials - 1, 1)
        times = {
            "action": self.trials * self.steps / (trials * steps),
            "rule": self.trials / trials,
            "beliefs": self.trials / trials,
            "lessons": breaks,
            "trial_chat": breaks * messages,
        }
        return Rehearsal({"trials": trials, "steps": steps, **chat}, times, growth)


class HarvestSettings(Settings):
    WORLD = Harvest

    steps: int = Field(300, ge=1, le=2000)
    """The most steps in a trial. With goals, 150."""
    references: bool = True
    """Whether teams of `greedy` and `oracle` bots play the same world, for the normalised score."""

    def rehearsal(self) -> Rehearsal:
        short = super().rehearsal()
        return replace(short, settings={**short.settings, "references": False})
