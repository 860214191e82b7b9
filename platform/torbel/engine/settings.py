"""The settings that every game has."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from math import prod
from operator import not_
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import (
    BaseModel,
    Field,
    PositiveInt,
    PrivateAttr,
    ValidationError,
    ValidationInfo,
    model_validator,
)

from torbel.engine.ancestors import Ancestors
from torbel.engine.docstrings import EXPLAINED
from torbel.engine.personality import Personality
from torbel.engine.schedule import Change, in_force
from torbel.engine.shown import Shown

# Of the settings here, those that a schedule may change. It may change all of a game's own.
_CHANGEABLE = {"goal", "selection", "newcomers", "deliberation"}


@dataclass(frozen=True)
class Rehearsal:
    """A short version of a long game, from which its length and cost are estimated."""

    settings: Mapping[str, Any] = field(default_factory=dict)
    # By ask name, how many of the whole game's asks each one stands for. Otherwise, one.
    times: Mapping[str, float] = field(default_factory=dict)
    # The most characters by which a prompt of the whole game is longer.
    growth: int = 0


class GameSettings(BaseModel):
    """The keys of a part in the study file. Every game has these, and adds its own."""

    model_config = EXPLAINED

    # Other defaults, for a treatment that has people.
    with_people: ClassVar[Mapping[str, Any]] = {}

    generations: PositiveInt = 1
    """How many times the game is played. Between them, half of the players survive."""
    strategies: bool | None = None
    """Whether each new player writes a strategy. By default, when there are several generations."""
    unselected: Literal["stay", "leave"] = "stay"
    """Whether a person who is not selected goes on as a newcomer, or is paid and leaves."""
    replacement: str | None = None
    """The agent that takes the seat of a person who leaves."""
    goal: bool = True
    """Whether the instructions tell players to earn the most, and speak of survival."""
    selection: Literal["top", "random", "reputation", "groups"] = "top"
    """Which half survives: by points, by lot, by reputation, or the better sub-societies."""
    subsocieties: int = Field(2, ge=2)
    """How many play apart, with selection between groups."""
    newcomers: Literal["founders", "survivors"] = "founders"
    """Whether new agents come in the founders' proportions, or each copies a survivor's kind."""
    deliberation: int = Field(0, ge=0, le=20)
    """Each player's most messages in a chat before strategies are written."""
    personality: Personality | None = None
    """The Big Five for every player: `"drawn"`, or a table of traits."""
    personalities: Annotated[dict[str, Personality], Shown(holds="player")] = {}
    """The same by an agent's name, or `human`. It prevails over `personality`."""
    ancestors: Annotated[Ancestors | None, Shown(holds="csv")] = None
    """An earlier export's lineage.csv. Models keep its survivors' strategies; others read them."""
    chain: bool = Field(False, exclude_if=not_)
    """Whether each person plays one generation, and the next to come takes their seat."""
    schedule: list[Change] = Field([], max_length=50)
    """Invasions and changes of settings, by generation."""

    # The settings from each generation in which they change.
    _eras: dict[int, Self] = PrivateAttr(default_factory=dict)

    @property
    def writes_strategies(self) -> bool:
        return self.generations > 1 if self.strategies is None else self.strategies

    def together(self, players: int) -> int:
        """How many of a society play the game with each other."""
        return players // self.subsocieties if self.selection == "groups" else players

    def at(self, generation: int) -> Self:
        begun = [start for start in self._eras if start <= generation]
        return self._eras[max(begun)] if begun else self

    def eras(self) -> Iterator[tuple[int, Self]]:
        yield 1, self
        yield from self._eras.items()

    def invaders(self, generation: int) -> list[str]:
        arriving = [change.invaders for change in self.schedule if change.generation == generation]
        return [name for each in arriving for name, count in each.items() for _ in range(count)]

    def agents(self) -> dict[str, str]:
        """The settings that name one of the study's agents, and the names."""
        named = {"replacement": self.replacement} if self.replacement else {}
        for number, change in enumerate(self.schedule, 1):
            key = f"schedule[{number}]"
            named |= {f"{key}.invaders.{name}": name for name in change.invaders}
            if change.set and self._eras:
                later = self.at(change.generation).agents()
                named |= {f"{key}.set.{k}": name for k, name in later.items() if k in change.set}
        return named

    def problem(self, players: int) -> str | None:
        """Why these settings cannot be played by this many, if they cannot."""
        return None

    def asks_per_player(self, players: int) -> int:
        """The most that a player is asked in a round, or in all if there is no setting `rounds`."""
        return 1

    def asks_in_generation(self, players: int) -> int:
        """The most asks to one player in a generation, by which a study's size is limited."""
        repeats = (getattr(self, name, 1) for name in ("plays", "rounds"))
        rounds = prod(count or 1 for count in repeats if isinstance(count, int))
        return rounds * self.asks_per_player(players) + self.deliberation

    def rehearsal(self) -> Rehearsal:
        """For a game too long for `validate` to play through."""
        return Rehearsal()

    def invasion_problem(self, agents: int) -> str | None:
        """Invaders never take a person's seat, so a society needs that many agents."""
        for change in self.schedule:
            if (count := len(self.invaders(change.generation))) > agents:
                return (
                    f"the invasion in generation {change.generation} needs {count} of the seats "
                    f"that agents hold, and there are {agents}"
                )
        return None

    @model_validator(mode="after")
    def _check_evolution(self, info: ValidationInfo) -> Self:
        if (self.deliberation or self.ancestors) and not self.writes_strategies:
            raise ValueError("deliberation and ancestors need strategies = true")
        if self.chain and (self.generations == 1 or self.unselected == "leave"):
            raise ValueError('A chain needs several generations, and no unselected = "leave"')
        self._check_schedule()
        changes = [change for change in self.schedule if change.set]
        starts = {change.generation for change in changes}
        starts |= {change.until + 1 for change in changes if change.until}
        for start in sorted(starts - {self.generations + 1}):
            self._eras[start] = self._era(start, info.context)
        for change in changes:
            # As validated, so that what reads a frozen design need not know the game.
            era = self._eras[change.generation]
            change.set.update(era.model_dump(mode="json", include=set(change.set)))
        return self

    def _check_schedule(self) -> None:
        seen: set[tuple[int, str]] = set()
        for number, change in enumerate(self.schedule, 1):
            if (last := change.until or change.generation) > self.generations:
                raise ValueError(
                    f"schedule[{number}] names generation {last}, of only {self.generations}"
                )
            for key in change.set:
                if key not in type(self).model_fields:
                    raise ValueError(f"schedule[{number}] sets {key!r}, which is no setting")
                if key in GameSettings.model_fields.keys() - _CHANGEABLE:
                    raise ValueError(f"schedule[{number}] sets {key}, which cannot change")
                if (change.generation, key) in seen:
                    raise ValueError(f"{key} is set twice in generation {change.generation}")
                seen.add((change.generation, key))

    def _era(self, generation: int, files: object) -> Self:
        raw = in_force(self.model_dump(mode="json"), generation)
        try:
            era = self.model_validate(raw | {"schedule": [], "ancestors": None}, context=files)
        except ValidationError as error:
            [first, *_] = error.errors()
            key = ".".join(map(str, first["loc"])) or "settings"
            reason = first["msg"].removeprefix("Value error, ")
            raise ValueError(f"schedule, in generation {generation}: {key}: {reason}") from None
        return era.model_copy(update={"schedule": self.schedule, "ancestors": self.ancestors})
