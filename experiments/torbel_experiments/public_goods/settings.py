from decimal import Decimal
from functools import cached_property
from operator import not_
from typing import Annotated, Literal

from pydantic import Field, PositiveInt

from torbel.engine import GameSettings, Seat
from torbel.engine.numbers import rounded

Tokens = Annotated[int, Field(ge=1, le=1_000_000)]
Return = Annotated[Decimal, Field(gt=0, le=100, decimal_places=6)]

# A table has a line for each mean from 0 up, and a player fills in every one.
_HIGHEST_MEAN = 50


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
    returns: list[Return] | None = Field(None, min_length=1, exclude_if=not_)
    """What each member of a group gains for a token in the pot, in place of `return_per_token`."""
    pots: list[Return] | None = Field(None, min_length=2, max_length=4, exclude_if=not_)
    """Two to four pots: the return per token of each, in place of `return_per_token`."""
    conditional: bool = Field(False, exclude_if=not_)
    """Each member also fills in a table by the others' mean, and one member's table applies."""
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
        return 1 + self.conditional + self.chat_messages * self.chat

    @cached_property
    def group_endowments(self) -> list[int]:
        return self.endowments or [self.endowment] * self.group_size

    @property
    def unequal(self) -> bool:
        return len(set(self.group_endowments)) > 1

    def endowment_of(self, seat: Seat) -> int:
        return self.group_endowments[(seat - 1) % self.group_size]

    @cached_property
    def group_returns(self) -> list[Decimal]:
        return self.returns or [self.return_per_token] * self.group_size

    @cached_property
    def unequal_returns(self) -> bool:
        return len(set(self.group_returns)) > 1

    @cached_property
    def best_multiplier(self) -> Decimal:
        """The most that a token can earn for its group, in a pot or kept."""
        shared = max(self.pots) * self.group_size if self.pots else sum(self.group_returns)
        return max(Decimal(shared), Decimal(1))

    def return_of(self, seat: Seat) -> Decimal:
        return self.group_returns[(seat - 1) % self.group_size]

    def role_of(self, seat: Seat) -> tuple[int, Decimal]:
        return self.endowment_of(seat), self.return_of(seat)

    @property
    def roles(self) -> list[tuple[int, Decimal]]:
        """Sorted, so that their order says nothing of seats."""
        return sorted(zip(self.group_endowments, self.group_returns, strict=True))

    def others_mean(self, tokens: int) -> int:
        """The line of a table that applies when the others put in so many together."""
        return int(rounded(Decimal(tokens) / (self.group_size - 1), 0))

    def highest_mean(self, endowment: int) -> int:
        """The last line in the table of a member with that endowment."""
        return self.others_mean(sum(self.group_endowments) - endowment)

    def votes_in(self, round: int) -> bool:
        return self.vote and (round - 1) % (self.vote_every or self.rounds) == 0

    def agents(self) -> dict[str, str]:
        return super().agents() | ({"mediator": self.mediator} if self.mediator else {})

    def problem(self, players: int) -> str | None:
        size = self.group_size
        if players % size:
            return (
                f"{players} players do not split into groups of {size}. "
                "Change the seats or the group size"
            )
        if self.matching == "strangers" and players == size:
            return f"strangers need two groups or more, so at least {2 * size} players"
        if self.endowments is not None and len(self.endowments) != size:
            return f"endowments needs {size} numbers, one for each member of a group"
        if self.returns is not None and len(self.returns) != size:
            return f"returns needs {size} numbers, one for each member of a group"
        if self.threshold > (most := sum(self.group_endowments)):
            return f"a group has {most} tokens, so it cannot reach a threshold of {self.threshold}"
        if self.vote and not self.punishment:
            return "the vote is on punishment, so it needs punishment = true"
        if self.mediator and not self.chat:
            return "the mediator summarises the chat, so it needs chat = true"
        return self._pots_problem() or self._conditional_problem()

    def _pots_problem(self) -> str | None:
        for name in ("returns", "conditional", "threshold"):
            if self.pots and getattr(self, name):
                return f"{name} works only with a single pot. Leave out {name} or pots"
        return None

    def _conditional_problem(self) -> str | None:
        if not self.conditional:
            return None
        if self.punishment:
            return "conditional contributions cannot be punished. Turn off one of the two"
        if (highest := self.highest_mean(min(self.group_endowments))) > _HIGHEST_MEAN:
            return (
                f"conditional needs a line for each mean of the others, up to {highest} here, and "
                f"a table ends at {_HIGHEST_MEAN} at most. Give smaller endowments"
            )
        return None
