import inspect
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, Field, PlainSerializer, PlainValidator, ValidationInfo

from torbel.engine import GameSettings
from torbel.engine.own_code import own_function
from torbel_experiments.island.phases import PHASES, Play

FEWEST, MOST = 3, 16


@dataclass(frozen=True)
class Phase:
    name: str
    play: Play
    # What the instructions say of a researcher's own phase.
    rules: str = ""


def _phase(name: object, info: ValidationInfo) -> Phase:
    if isinstance(name, str) and name in PHASES:
        return Phase(name, PHASES[name])
    if not isinstance(name, str) or not (":" in name or name.endswith(".py")):
        known = ", ".join(PHASES)
        raise ValueError(f"{name!r} is no phase. Choose from {known}, or give 'file.py:name'")
    play = own_function(name, info)
    if not inspect.iscoroutinefunction(play) or len(inspect.signature(play).parameters) != 1:
        raise ValueError(f"{name} must be an `async def` with one argument, the island")
    return Phase(name, play, " ".join((inspect.getdoc(play) or "").split()))


def _round(phases: list[Phase]) -> list[Phase]:
    names = [phase.name for phase in phases]
    if names.count("votes") > 1 or names.count("challenge") > 1:
        raise ValueError("A round has votes once, and challenge at most once")
    if "votes" not in names and set(names) <= PHASES.keys():
        raise ValueError("A round needs votes, or a phase of your own that puts a player out")
    if "votes" in names and "challenge" in names[names.index("votes") :]:
        raise ValueError("Put challenge before votes, or its immunity is of no use")
    return phases


_NamedPhase = Annotated[
    Phase,
    PlainValidator(_phase, json_schema_input_type=str),
    PlainSerializer(lambda phase: phase.name, return_type=str),
]
_Round = Annotated[list[_NamedPhase], Field(max_length=12), AfterValidator(_round)]


class Settings(GameSettings):
    phases: _Round = [Phase(name, PHASES[name]) for name in ("pitches", "votes")]
    """What happens in each round before the final, in order."""
    overrides: dict[Annotated[int, Field(ge=1)], _Round] = {}
    """Other phases for single rounds, by the round's number."""
    pitch_length: int = Field(600, ge=20, le=5000)
    """The most characters in a pitch."""
    note_length: int = Field(400, ge=20, le=5000)
    """The most characters in a confessional, or in the reasons for a vote."""
    sidebar_messages: int = Field(4, ge=1, le=20)
    """The messages in a sidebar, by both players together."""
    sidebar_length: int = Field(300, ge=20, le=5000)
    """The most characters in each."""
    memory_length: int = Field(1500, ge=100, le=20_000)
    """The most characters in a model's summary of its history."""
    may_instruct: bool = False
    """Whether the instructions say that players may try to instruct one another."""
    stakes: str = Field("", max_length=1000)
    """What the instructions say is at stake, in your words. It changes no points and no pay."""

    def phases_of(self, round: int) -> list[Phase]:
        return self.overrides.get(round, self.phases)

    def uses(self, name: str, players: int) -> bool:
        return any(p.name == name for n in range(1, players - 1) for p in self.phases_of(n))

    def asks_per_player(self, players: int) -> int:
        """On average, as a sidebar's messages are shared between two."""
        asks = {"sidebars": 1 + self.sidebar_messages}
        rounds = map(self.phases_of, range(1, players - 1))
        return 1 + sum(asks.get(phase.name, 1) for phases in rounds for phase in phases)

    def problem(self, players: int) -> str | None:
        if not FEWEST <= players <= MOST:
            return f"island needs {FEWEST} to {MOST} players, not {players}"
        if (last := max(self.overrides, default=0)) > players - 2:
            return (
                f"overrides names round {last}, but with {players} players the last round before "
                f"the final is {players - 2}"
            )
        return None
