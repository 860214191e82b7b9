"""The estimate for any treatment, where a pool makes one society unlike the next."""

import math
from collections import Counter
from dataclasses import replace
from decimal import Decimal

from torbel.studies import estimate as one_society
from torbel.studies.design import Design
from torbel.studies.estimate import Cell
from torbel.studies.schema import POOL, Treatment


def estimate(design: Design, treatment: Treatment) -> Cell:
    """Each agent is tried in all of the pool's seats, and counts by the most that it can get."""
    cell = one_society.estimate(design, treatment)
    if not treatment.pool:
        return cell
    cells = [_filled_by(agent, design, treatment) for agent in treatment.pool]
    each, spare = divmod(cell.societies * treatment.players[POOL], len(cells))

    def most(figures: list[Decimal]) -> Decimal:
        total = each * sum(figures) + sum(sorted(figures, reverse=True)[:spare])
        return total / Decimal(each * len(figures) + spare)

    costs = [one.worst_cost for one in cells if one.worst_cost is not None]
    return replace(
        cell,
        model_asks=math.ceil(most([Decimal(one.model_asks) for one in cells])),
        worst_cost=most(costs) if len(costs) == len(cells) else None,
    )


def _filled_by(agent: str, design: Design, treatment: Treatment) -> Cell:
    players = Counter(treatment.players)
    players[agent] += players.pop(POOL)
    fixed = treatment.model_copy(update={"players": dict(players), "pool": []})
    treatments = [fixed if t is treatment else t for t in design.study.treatments]
    study = design.study.model_copy(update={"treatments": treatments})
    return one_society.estimate(design.model_copy(update={"study": study}), fixed)
