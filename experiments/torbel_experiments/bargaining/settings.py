from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo

from torbel.engine import GameSettings
from torbel.engine.csv_files import load_table
from torbel_experiments.bargaining.scenarios import Scenario, read_scenarios


@dataclass(frozen=True)
class ScenarioFile:
    name: str
    rows: tuple[Scenario, ...]


def _load(name: object, info: ValidationInfo) -> ScenarioFile:
    return ScenarioFile(*load_table(name, info, read_scenarios))


_NamedFile = Annotated[
    ScenarioFile,
    PlainValidator(_load, json_schema_input_type=str),
    PlainSerializer(lambda file: file.name, return_type=str),
]


class Settings(GameSettings):
    negotiations: int = Field(1, ge=1, le=1000)
    """Negotiations for each player, each over a new scenario."""
    partners: Literal["same", "new"] = "same"
    """Whether a player keeps one partner, or meets the others in turn."""
    scenarios: _NamedFile | None = None
    """A CSV file of scenarios. Without it, they are drawn from all the valid ones."""
    offers: bool = False
    """Whether a message can carry a structured offer, which the other can accept."""
    turns: bool = True
    """Whether the players take turns. Otherwise either writes at any time."""
    max_turns: int = Field(20, ge=2, le=100)
    """The talk ends after this many turns. Without turns, each player has half as many messages."""
    no_deal_after: int = Field(10, ge=0)
    """How many turns must have passed before a player may declare no deal."""
    max_length: int = Field(300, ge=100, le=2000)
    """The most characters in a message."""
    talk_seconds: int = Field(180, ge=1)
    """The time for a whole talk without turns, in a society with people."""
    winner_bonus: Decimal = Field(Decimal(0), ge=0, le=10**6, decimal_places=2)
    """Extra points for the higher score in a negotiation. A tie earns none."""
    offer_reader: str | None = None
    """The agent that extracts the offers from a free-text talk once it is over."""

    def asks_per_player(self, players: int) -> int:
        return self.negotiations * self.max_turns

    def agents(self) -> dict[str, str]:
        reader = {"offer_reader": self.offer_reader} if self.offer_reader else {}
        return super().agents() | reader

    def problem(self, players: int) -> str | None:
        if players % 2:
            return f"bargaining needs an even number of players, not {players}"
        if self.offers and self.offer_reader:
            return "offer_reader is for free text. Remove it, or set offers = false"
        # Meeting a scenario again, from either side, would give the partner's values away.
        if self.scenarios and len(self.scenarios.rows) < self.negotiations:
            return (
                f"{self.negotiations} negotiations need as many scenarios, and "
                f"{self.scenarios.name} has {len(self.scenarios.rows)}"
            )
        return None
