"""The arithmetic of one group's round. Nothing is rounded."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property

from torbel.engine import Seat
from torbel_experiments.public_goods.settings import Settings

NOTHING = Decimal(0)


@dataclass(frozen=True)
class Outcome:
    settings: Settings
    contributions: Mapping[Seat, int]
    # Each giver's points for each target. Empty in a round without punishment.
    points: Mapping[Seat, Mapping[Seat, int]] = field(default_factory=dict)
    # With several pots, each member's tokens in each. `contributions` then holds their sums.
    splits: Mapping[Seat, Sequence[int]] = field(default_factory=dict)
    # With conditional contributions, the member whose table applied.
    drawn: Seat | None = None

    def ask_of(self, seat: Seat) -> str:
        """The name of the ask that settled the seat's contribution."""
        return "contribution_table" if seat == self.drawn else "contribution"

    def others_mean(self, seat: Seat) -> int:
        return self.settings.others_mean(self.pot - self.contributions[seat])

    @cached_property
    def pots(self) -> list[int]:
        return [sum(tokens) for tokens in zip(*self.splits.values(), strict=True)]

    @cached_property
    def pot(self) -> int:
        return sum(self.contributions.values())

    @property
    def provided(self) -> bool:
        return self.pot >= self.settings.threshold

    @cached_property
    def shares(self) -> dict[Seat, Decimal]:
        return {seat: self._share(seat) for seat in self.contributions}

    def _share(self, seat: Seat) -> Decimal:
        if rates := self.settings.pots:
            return sum((rate * pot for rate, pot in zip(rates, self.pots, strict=True)), NOTHING)
        return self.settings.return_of(seat) * self.pot if self.provided else NOTHING

    def kept(self, seat: Seat) -> int:
        refunded = self.settings.refund and not self.provided
        return self.settings.endowment_of(seat) - (0 if refunded else self.contributions[seat])

    def income(self, seat: Seat) -> Decimal:
        """Earnings before punishment."""
        return self.kept(seat) + self.shares[seat]

    def given(self, seat: Seat) -> int:
        return sum(self.points.get(seat, {}).values())

    def received(self, seat: Seat) -> int:
        return sum(targets.get(seat, 0) for targets in self.points.values())

    def loss(self, seat: Seat) -> Decimal:
        """Others' points can take the round's income, and no more."""
        return min(self.income(seat), self.settings.cost_to_target * self.received(seat))

    def cost(self, seat: Seat) -> Decimal:
        return self.settings.cost_to_giver * self.given(seat)

    def earned(self, seat: Seat) -> Decimal:
        punishment = self.loss(seat) + self.cost(seat) if self.points else NOTHING
        return self.income(seat) - punishment

    def optimum(self, seat: Seat) -> Decimal:
        """The most that the seat's tokens could earn for its group."""
        return self.settings.endowment_of(seat) * self.settings.best_multiplier
