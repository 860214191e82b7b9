"""The effects and the spread that a pilot shows, with each society as one number."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain
from statistics import fmean, variance

from torbel.analysis.exports.rows import call_rows, session_rows
from torbel.analysis.reports.dataset import Pool
from torbel.analysis.reports.games import by_whose, findings_of
from torbel.analysis.reports.samples import in_order, samples, treatment_of
from torbel.engine.findings import Outcome
from torbel.engine.survey import survey
from torbel.rehearsal.power import Need, needed
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.storage.snapshot import snapshot


def from_pilot(session: Session, effect: float | None) -> Iterator[Need]:
    """For each of the report's outcomes, each treatment against the first, or else `effect`."""
    pool = Pool()
    with snapshot():
        rows = session_rows(session, frames=False)
        pool.add(session.pk, design_of(session.pk), rows, call_rows(session))
    for part in sorted(part for part in pool.parts if part.game != survey.name):
        outcomes = [f for f in findings_of(pool, part, {}) if isinstance(f, Outcome)]
        for outcome in chain.from_iterable(by_whose(pool, outcomes).values()):
            name = f"{outcome.name} (part {part.number})" if len(pool.parts) > 1 else outcome.name
            groups = in_order(samples(outcome.observations, treatment_of), pool.treatments)
            arms = {arm: [*each.values()] for arm, each in groups.items() if len(each) > 1}
            if arms:
                yield from _needs(name, arms, effect)


def _needs(name: str, arms: dict[str, list[float]], effect: float | None) -> Iterator[Need]:
    if effect is not None:
        sd = _pooled_sd([*arms.values()])
        yield Need(name, "", effect, sd, needed(effect, sd))
        return
    first, *others = arms
    for other in others:
        seen, sd = fmean(arms[other]) - fmean(arms[first]), _pooled_sd([arms[other], arms[first]])
        yield Need(name, f"{other} against {first}", seen, sd, needed(seen, sd))


def _pooled_sd(arms: Sequence[list[float]]) -> float:
    squares = sum(variance(arm) * (len(arm) - 1) for arm in arms)
    return math.sqrt(squares / sum(len(arm) - 1 for arm in arms))
