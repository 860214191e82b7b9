"""Each factor's main effect: a level against the first, with the other factors held fixed."""

from collections import defaultdict
from collections.abc import Sequence

from torbel import stats
from torbel.analysis.reports.blocks import Topic, contrast_listing
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.samples import Contrast, samples
from torbel.engine.findings import Observation, Outcome

Cell = frozenset[tuple[str, str]]

_METHOD = (
    "A main effect is the difference between two levels, averaged with equal weight over the "
    "combinations of the other factors that have both. Its test needs two societies in every "
    "cell. An average can hide an interaction, so "
    "read it beside the cells below."
)


def topic(dataset: Dataset, outcomes: Sequence[Outcome], title: str = "Main effects") -> Topic:
    factors: dict[str, dict[str, None]] = defaultdict(dict)
    for design in dataset.designs.values():
        for factor, levels in design.factors.items():
            factors[factor] |= dict.fromkeys(levels)

    def cell_of(seen: Observation) -> Cell | None:
        levels = dataset.designs[seen.row["session"]].levels.get(seen.row["treatment"])
        return frozenset(levels.items()) if levels else None

    contrasts = []
    for outcome in outcomes if factors else ():
        cells = {c: [*s.values()] for c, s in samples(outcome.observations, cell_of).items()}
        for factor, (first, *others) in factors.items():
            for level in others:
                if strata := _strata(cells, (factor, level), (factor, first)):
                    contrast = Contrast(f"{factor}: {level}", first, stats.across(strata))
                    contrasts.append((outcome, contrast))
    listings = contrast_listing(title, contrasts)
    return Topic("By factor", [_METHOD] if listings else [], listings=listings)


def _strata(
    cells: dict[Cell, list[float]], level: tuple[str, str], first: tuple[str, str]
) -> list[tuple[list[float], list[float]]]:
    pairs = [
        (cell, cell - {level} | {first}) for cell in sorted(cells, key=sorted) if level in cell
    ]
    return [(cells[one], cells[other]) for one, other in pairs if other in cells]
