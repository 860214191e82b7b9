"""One pair's negotiation: who knows what, what was said, and how it came out."""

from dataclasses import dataclass, field
from decimal import Decimal

from torbel.engine import Seat, Table
from torbel.engine.values import Decision
from torbel_experiments.bargaining.settings import Settings
from torbel_experiments.bargaining.splits import Counts, Values, rest, worth
from torbel_experiments.bargaining.talk import Talk

SIDES = (0, 1)


@dataclass
class Negotiation:
    """Seats, values and takes are by side. Where players take turns, side 0 speaks first."""

    table: Table
    settings: Settings
    seats: list[Seat]
    values: list[Values]
    talk: Talk
    # How each move of the talk was settled.
    decisions: list[Decision] = field(default_factory=list)
    ending: str = ""
    # A side that made no entry has no take: that is not the same as taking nothing.
    takes: dict[int, Counts] = field(default_factory=dict)
    selections: dict[int, Decision] = field(default_factory=dict)

    @property
    def outcome(self) -> str:
        if self.ending == "no_deal":
            return "no_deal"
        if len(self.takes) < len(SIDES):
            return "unfinished"
        if rest(self.talk.pool, self.takes[0]) == self.takes[1]:
            return "deal"
        return "unfinished" if self.ending == "silence" else "mismatch"

    def is_silent(self, side: int) -> bool:
        """Out of messages, in a talk without turns."""
        return not (self.settings.turns or self.talk.messages_left(side))

    def score(self, side: int) -> int:
        return worth(self.takes[side], self.values[side]) if self.outcome == "deal" else 0

    def won(self, side: int) -> bool:
        return self.score(side) > self.score(1 - side)

    def bonus(self, side: int) -> Decimal:
        return self.settings.winner_bonus if self.won(side) else Decimal(0)
