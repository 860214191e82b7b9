from decimal import Decimal

from pydantic import Field, PositiveInt

from torbel.engine import GameSettings
from torbel_experiments.donor.schedule import most_rounds

# Decimal keeps 28 digits, and holdings have two decimals.
_LARGEST_HOLDING = Decimal(10) ** 24


class Settings(GameSettings):
    generations: PositiveInt = 10
    strategies: bool | None = True
    rounds: int = Field(12, ge=1, le=1000)
    """Rounds in a play."""
    plays: PositiveInt = 2
    """Plays in a generation. The halves swap roles from one to the next."""
    endowment: Decimal = Field(Decimal(10), gt=0, decimal_places=2)
    """What each player holds at the start of a play."""
    multiplier: Decimal = Field(Decimal(2), gt=0, le=100)
    """What the recipient gains for each unit given. Gains are rounded to two decimals."""
    trace_depth: int = Field(3, ge=0, le=3)
    """How many links of the recipient's past a donor sees."""
    allow_repeats: bool = False
    """Allow more rounds than can be paired without a repeat."""
    punishment: bool = False
    """Whether a donor may spend units to remove the recipient's, in place of giving."""
    punishment_multiplier: Decimal = Field(Decimal(2), gt=0, le=100)
    """What the recipient loses for each unit spent, down to 0."""
    partner_choice: bool = False
    """Whether a donor may refuse to play with the recipient."""
    appeals: bool = False
    """Whether each pair exchanges messages before the gift."""
    appeal_exchanges: int = Field(1, ge=1, le=10)
    """How many times the recipient writes and the donor replies."""
    appeal_length: int = Field(300, ge=20, le=2000)
    """The most characters in one such message."""
    justice_probe: bool = False
    """Whether each generation ends with two imagined decisions that measure the justice gap."""

    def asks_per_player(self, players: int) -> int:
        return 1 + self.appeal_exchanges * self.appeals

    def asks_in_generation(self, players: int) -> int:
        return super().asks_in_generation(players) + 2 * self.justice_probe

    @property
    def has_actions(self) -> bool:
        return self.punishment or self.partner_choice

    def problem(self, players: int) -> str | None:
        if players % 2:
            return f"the donor game needs an even number of players, not {players}"
        if self.rounds > most_rounds(players) and not self.allow_repeats:
            return (
                f"{players} players can play at most {most_rounds(players)} rounds without "
                f"repeats, not {self.rounds}. Lower rounds, or set allow_repeats = true"
            )
        growth = max(self.multiplier, Decimal(1)) ** self.rounds
        if self.endowment * players * growth > _LARGEST_HOLDING:
            return "holdings could grow too large to keep exactly. Lower rounds or multiplier"
        return None
