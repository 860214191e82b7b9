"""Each agent against people: its distributions, its curves, and the treatments' effects on it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from torbel.analysis.reports.dataset import PEOPLE
from torbel.analysis.reports.likeness.sides import Cell, Side, Sides
from torbel.engine.findings import Outcome, compared_pairs
from torbel.stats import Estimate, likeness
from torbel.stats.likeness import Judgement
from torbel.stats.samples import Sample

Aspect = Literal["distribution", "path", "response", "effect"]

_TIME = ("round", "play", "generation", "trial")


@dataclass(frozen=True)
class Comparison:
    cell: Cell
    outcome: Outcome
    aspect: Aspect
    people: Side
    judged: Judgement
    # The agent's and people's. For an effect, those of the treatment and then of its control.
    samples: tuple[Sample, ...]
    # The column that a curve runs along, or the control of an effect.
    along: str = ""

    @property
    def measure(self) -> str:
        name = self.outcome.name + f", part {self.cell.repeat + 1} of its game" * bool(
            self.cell.repeat
        )
        if self.aspect == "effect":
            return f"Effect on “{name}”"
        return f"{name} by {self.along}" if self.along else name

    @property
    def treatment(self) -> str:
        own = self.cell.treatment
        return f"{own} − {self.along}" if self.aspect == "effect" else own

    @property
    def means(self) -> tuple[float, float]:
        """The agent's and people's, or their effects."""
        if self.aspect == "effect":
            own, theirs = self.effects
            return own.value, theirs.value
        if self.people.published and len(self.samples) == 1:
            return self.samples[0].mean, self.people.published.means[self.outcome.name]
        return self.samples[0].mean, self.samples[1].mean

    @property
    def effects(self) -> list[Estimate]:
        return [likeness.effect(*self.samples[side::2]) for side in (0, 1)]

    @property
    def spread_ratio(self) -> Estimate | None:
        whole = self.aspect == "distribution" and len(self.samples) == 2
        return likeness.spread_ratio(*self.samples) if whole else None

    @property
    def sizes(self) -> list[int]:
        """The independent units of the agent, and of people."""
        return [sum(each.size for each in self.samples[side::2]) for side in (0, 1)]

    def as_row(self) -> dict[str, Any]:
        judged, ratio = self.judged, self.spread_ratio
        low, high = judged.interval or (None, None)
        return {
            "game": self.cell.game,
            "measure": self.measure,
            "agent": self.cell.actor.agent,
            "n": self.sizes[0],
            "distance": judged.distance,
            "floor": judged.floor,
            "verdict": judged.verdict,
            "low": low,
            "high": high,
            "reason": judged.reason,
            "aspect": self.aspect,
            "kind": self.cell.actor.kind,
            "treatment": self.treatment,
            "against": self.people.name,
            "people_n": self.sizes[1] or None,
            "mean": self.means[0],
            "people_mean": self.means[1],
            "spread_ratio": ratio.value if ratio else None,
        }


def comparisons(sides: Sides, margin: float, kind: str = "") -> list[Comparison]:
    """With `kind`, only of such agents."""
    found: list[Comparison] = []
    cells = [c for c in sides.plays if c.actor != PEOPLE and kind in ("", c.actor.kind)]
    for cell in sorted(cells, key=lambda cell: sides.plays[cell].place):
        own = Side(cell.treatment, sides.plays[cell].seen)
        for people in sides.people_for(cell):
            for outcome in sides.outcomes[cell.game].values():
                found += _of_outcome(cell, own, people, outcome, margin)
    return [*found, *_effects(found, margin)]


def _of_outcome(
    cell: Cell, own: Side, people: Side, outcome: Outcome, margin: float
) -> Iterator[Comparison]:
    if not (agent := own.sample(outcome.name)):
        return
    if not (theirs := people.sample(outcome.name)):
        if people.published and outcome.name in people.published.means:
            judged = Judgement(reason="This baseline has only a mean.")
            yield Comparison(cell, outcome, "distribution", people, judged, (agent,))
        return
    # Partners have one value, which would make anyone like the people that they faced.
    if outcome.shared and not set(agent.units).isdisjoint(theirs.units):
        return
    judged = likeness.distributions(agent, theirs, margin)
    yield Comparison(cell, outcome, "distribution", people, judged, (agent, theirs))
    for column in outcome.over:
        one, other = own.sample(outcome.name, column), people.sample(outcome.name, column)
        if one and other and np.ptp(other.steps):
            aspect: Aspect = "path" if column in _TIME else "response"
            judged = likeness.curves(one, other, margin)
            yield Comparison(cell, outcome, aspect, people, judged, (one, other), column)


def _effects(found: list[Comparison], margin: float) -> Iterator[Comparison]:
    """Between treatments that have different people to be set against, from the same source."""
    series: dict[tuple[Any, ...], list[Comparison]] = defaultdict(list)
    for each in found:
        if each.aspect == "distribution" and len(each.samples) == 2:
            source = each.people.published and each.people.published.name
            series[each.cell.game, each.cell.actor, each.measure, source].append(each)
    for treatments in series.values():
        for control, treated in compared_pairs(treatments):
            if control.people.name != treated.people.name:
                samples = (*treated.samples, *control.samples)
                own, theirs = (samples[0], samples[2]), (samples[1], samples[3])
                yield replace(
                    treated,
                    aspect="effect",
                    people=Side(f"{treated.people.name} − {control.people.name}"),
                    judged=likeness.effects(own, theirs, margin),
                    samples=samples,
                    along=control.cell.treatment,
                )
