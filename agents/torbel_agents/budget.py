"""A spending cap that cannot be passed: a call is sent only once its worst case is set aside."""

import asyncio
from dataclasses import dataclass, field
from decimal import Decimal

from torbel_agents.calls import Call

CAPPED = "Model calls have cost"
NOTHING = Decimal(0)


class OverBudget(Exception):
    """Says what is spent, and what the next call needs."""


def has_room(
    cap: Decimal, spent: Decimal, unsure: Decimal, in_flight: Decimal, wanted: Decimal | None
) -> bool:
    """False while calls in flight may yet leave room. `unsure` is the worst case of those that
    were cut off or reported no usage, which a provider may still bill."""
    if wanted is not None and spent + unsure + in_flight + wanted <= cap:
        return True
    if in_flight:
        return False
    words = [f"{CAPPED} {dollars(spent)}, and the cap is {dollars(cap)}."]
    if unsure:
        words.append(f"Calls of unknown cost may have cost {dollars(unsure)} more.")
    next_call = "has no known price" if wanted is None else f"could cost {dollars(wanted)}"
    raise OverBudget(" ".join([*words, f"The next call {next_call}."]))


def dollars(amount: Decimal) -> str:
    return f"${amount:,.2f}" if amount >= Decimal("0.1") or not amount else f"${amount:.4f}"


@dataclass
class Budget:
    """For calls that one process makes alone."""

    cap: Decimal | None
    spent: Decimal = NOTHING
    unsure: Decimal = NOTHING
    _in_flight: dict[int, Decimal] = field(default_factory=dict)

    async def permit(self, call: Call) -> None:
        while self.cap is not None:
            held = sum(self._in_flight.values(), NOTHING)
            if has_room(self.cap, self.spent, self.unsure, held, call.worst_cost):
                self._in_flight[id(call)] = call.worst_cost or NOTHING
                return
            await asyncio.sleep(0.05)

    def settle(self, call: Call) -> None:
        self._in_flight.pop(id(call), None)
        self.count(call.cost, call.worst_cost)

    def count(self, cost: Decimal | None, worst_cost: Decimal | None) -> None:
        self.spent += cost or 0
        self.unsure += (worst_cost or 0) if cost is None else 0
