"""An earlier session's means, as a baseline."""

from collections.abc import Iterator
from statistics import fmean

from torbel.analysis.exports.rows import session_rows
from torbel.analysis.reports.baselines import YOURS, Result, own_settings
from torbel.analysis.reports.dataset import PEOPLE, Dataset
from torbel.analysis.reports.games import findings_of
from torbel.analysis.reports.samples import samples, treatment_of
from torbel.engine.findings import Observation, Outcome
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session


def from_session(label: str, session: Session) -> Iterator[Result]:
    """One for each game and treatment. Where it had people, agents' choices are left out."""
    dataset, design = Dataset(), design_of(session.pk)
    dataset.add(session.pk, design, session_rows(session, frames=False), ())

    def treatment(seen: Observation) -> str | None:
        lineup = dataset.lineup(name := treatment_of(seen))
        mixed = PEOPLE in lineup and len(lineup) > 1
        return None if mixed and dataset.actor(seen) != PEOPLE else name

    for part in (part for part in dataset.parts if part.game != "survey"):
        outcomes = [f for f in findings_of(dataset, part, {}) if isinstance(f, Outcome)]
        found = {outcome.name: samples(outcome.observations, treatment) for outcome in outcomes}
        for name, cell in design.cells.items():
            lineup = dataset.lineup(name)
            who = PEOPLE if PEOPLE in lineup else ", ".join(map(str, lineup))
            yield Result(
                name=label,
                label=label if len(design.cells) == 1 else f"{label} {name}",
                kind=YOURS,
                game=part.game,
                population=f"It is of {who}, in {'test ' * session.test}session {session.pk}.",
                settings=own_settings(cell[part.number - 1].settings),
                means={o: fmean(each[name].values()) for o, each in found.items() if name in each},
            )
