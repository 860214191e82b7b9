from decimal import Decimal
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from torbel.engine import GameSettings, Seat

Tokens = Annotated[int, Field(ge=1, le=1_000_000)]


class Settings(GameSettings):
    rounds: int = Field(10, ge=1, le=1000)
    """Rounds in a generation."""
    group_size: int = Field(4, ge=2)
    """Players who share one pot."""
    endowment: Tokens = 20
    """The tokens that each player gets in each round."""
    endowments: list[Tokens] | None = None
    """Unequal endowments, one for each member of a group. They take the place of `endowment`."""
    return_per_token: Decimal = Field(Decimal("0.4"), gt=0, le=100, decimal_places=6)
    """What every member gains for each token in the pot."""
    threshold: int = Field(0, ge=0)
    """A pot with fewer tokens than this returns nothing."""
    refund: bool = False
    """Give contributions back when the pot misses the threshold."""
    matching: Literal["partners", "strangers"] = "partners"
    """Whether groups stay together, or are drawn again from the society in each round."""
    shuffle_labels: bool = True
    """Show the others under new letters in each round, so that nobody can be tracked."""

    punishment: bool = False
    """After seeing the contributions, each member may give the others punishment points."""
    max_points: int = Field(10, ge=1, le=1000)
    """The most points that one member can give another in a round."""
    cost_to_giver: Decimal = Field(Decimal(1), ge=0, le=1000, decimal_places=2)
    """What a point costs the member who gives it."""
    cost_to_target: Decimal = Field(Decimal(3), ge=0, le=1000, decimal_places=2)
    """What a point costs the member who gets it."""
    vote: bool = False
    """Allow punishment only if a majority votes for it."""
    vote_every: PositiveInt | None = None
    """Vote again after this many rounds. By default the first vote stands."""

    chat: bool = False
    """Let each group talk before it contributes."""
    chat_messages: int = Field(5, ge=1, le=50)
    """The most messages that a member can send in a round."""
    chat_length: int = Field(300, ge=1, le=2000)
    """The most characters in a message."""
    chat_seconds: PositiveInt | None = None
    """How long a chat stays open when people play. By default, the part's `seconds`."""
    mediator: str | None = None
    """The agent that summarises each chat for the group."""
    summary_length: int = Field(400, ge=50, le=2000)
    """The most characters in a summary."""

    def asks_per_player(self, players: int) -> int:
        return 1 + self.chat_messages * self.chat

    @property
    def group_endowments(self) -> list[int]:
        return self.endowments or [self.endowment] * self.group_size

    @property
    def unequal(self) -> bool:
        return len(set(self.group_endowments)) > 1

    def endowment_of(self, seat: Seat) -> int:
        return self.group_endowments[(seat - 1) % self.group_size]

    def votes_in(self, round: int) -> bool:
        return self.vote and (round - 1) % (self.vote_every or self.rounds) == 0

    def agents(self) -> dict[str, str]:
        return super().agents() | ({"mediator": self.mediator} if self.mediator else {})

    def problem(self, players: int) -> str | None:
        size = self.group_size
        if players % size:
            return f"{players} players do not split into groups of {size}. Change group_size"
        if self.matching == "strangers" and players == size:
            return f"strangers need two groups or more, so at least {2 * size} players"
        if self.endowments is not None and len(self.endowments) != size:
            return f"endowments needs {size} numbers, one for each member of a group"
        if self.threshold > (most := sum(self.group_endowments)):
            return f"a group has {most} tokens, so it cannot reach a threshold of {self.threshold}"
        if self.vote and not self.punishment:
            return "the vote is on punishment, so it needs punishment = true"
        if self.mediator and not self.chat:
            return "the mediator summarises the chat, so it needs chat = true"
        return None
