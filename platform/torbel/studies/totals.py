"""The estimates of several treatments, added up over all their societies."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

from torbel.studies.design import Design
from torbel.studies.estimate import Cell, estimate


@dataclass(frozen=True)
class Totals:
    societies: int
    decisions: int
    model_asks: int
    # In US dollars. None if a model has no known price.
    worst_model_cost: Decimal | None

    @classmethod
    def of(cls, cells: Sequence[Cell]) -> "Totals":
        costs = [cell.societies * cell.worst_cost for cell in cells if cell.worst_cost is not None]
        return cls(
            sum(cell.societies for cell in cells),
            sum(cell.societies * cell.decisions for cell in cells),
            sum(cell.societies * cell.model_asks for cell in cells),
            sum(costs, Decimal(0)) if len(costs) == len(cells) else None,
        )


def cells_of(design: Design) -> list[Cell]:
    return [estimate(design, treatment) for treatment in design.study.treatments]
