"""The effects and the spread that a pilot shows, with each society as one number."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean, variance

from torbel.analysis.exports.rows import call_rows, session_rows
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.games import by_whose, findings_of
from torbel.analysis.reports.samples import in_order, samples, treatment_of
from torbel.engine.findings import Outcome
from torbel.engine.survey import survey
from torbel.rehearsal.power import Need, needed
from torbel.sessions.lifecycle import design_of
from torbel.storage.database import snapshot
from torbel.storage.models import Session


def from_pilot(session: Session, effect: float | None) -> Iterator[Need]:
    """For each of the report's outcomes, each treatment against the first, or else `effect`."""
    dataset = Dataset()
    with snapshot():
        rows = session_rows(session, frames=False)
        dataset.add(session.pk, design_of(session.pk), rows, call_rows(session))
    for part in sorted(part for part in dataset.parts if part.game != survey.name):
        outcomes = [f for f in findings_of(dataset, part, {}) if isinstance(f, Outcome)]
        for outcome in chain.from_iterable(by_whose(dataset, outcomes).values()):
            name = (
                f"{outcome.name} (part {part.number})" if len(dataset.parts) > 1 else outcome.name
            )
            groups = in_order(samples(outcome.observations, treatment_of), dataset.treatments)
            treatments = {
                treatment: [*each.values()] for treatment, each in groups.items() if len(each) > 1
            }
            if treatments:
                yield from _needs(name, treatments, effect)


def _needs(name: str, treatments: dict[str, list[float]], effect: float | None) -> Iterator[Need]:
    if effect is not None:
        sd = _pooled_sd([*treatments.values()])
        yield Need(name, "", effect, sd, needed(effect, sd))
        return
    first, *others = treatments
    for other in others:
        seen, sd = (
            fmean(treatments[other]) - fmean(treatments[first]),
            _pooled_sd([treatments[other], treatments[first]]),
        )
        yield Need(name, f"{other} against {first}", seen, sd, needed(seen, sd))


def _pooled_sd(treatments: Sequence[list[float]]) -> float:
    squares = sum(variance(treatment) * (len(treatment) - 1) for treatment in treatments)
    return math.sqrt(squares / sum(len(treatment) - 1 for treatment in treatments))
