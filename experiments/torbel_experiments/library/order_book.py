"""The rules by which a double auction's orders trade."""

from dataclasses import dataclass, field
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass
class Book(Generic[T]):
    # Each trader's standing price, with the oldest first.
    bids: dict[T, int] = field(default_factory=dict)
    asks: dict[T, int] = field(default_factory=dict)

    def order(self, trader: T, buys: bool, price: int) -> tuple[T, int] | None:
        """It replaces their last. If it meets an order, returns that one's trader and price. The
        best order trades first, and of equal ones the oldest."""
        own, other = (self.bids, self.asks) if buys else (self.asks, self.bids)
        own.pop(trader, None)
        best = (min if buys else max)(other, key=other.__getitem__, default=None)
        if best is not None and (other[best] <= price if buys else other[best] >= price):
            return best, other.pop(best)
        own[trader] = price
        return None


def clearing(values: list[int], costs: list[int]) -> tuple[int, float]:
    """The most that all can gain together, and the middle of the prices that clear the market."""
    values, costs = sorted(values, reverse=True), sorted(costs)
    gains = [value - cost for value, cost in zip(values, costs, strict=False) if value > cost]
    n = len(gains)
    low, high = max([*costs[:n], *values[n:]]), min([*values[:n], *costs[n:]])
    return sum(gains), (low + high) / 2
