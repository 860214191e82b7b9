"""Who did what under which conditions, and the people that an agent is set against."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from torbel.analysis.reports.baselines import Result, note_on, shipped
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset, Part, counts, unit_of
from torbel.analysis.reports.games import findings_of
from torbel.engine.findings import Observation, Outcome, society_of
from torbel.engine.survey import survey
from torbel.stats.samples import Sample
from torbel.studies.design import Design

# What a treatment can change for people and agents alike, beside its parts' settings.
_CONDITIONS = {"instructions", "cover_story", "reword", "reverse_options", "assistants"}
_SEATING = {"players", "pool", "disclosure", "claimed_agents", "opening"}


class Cell(NamedTuple):
    """One kind of player, in one game of one treatment."""

    game: str
    # Which of a study's parts with that game, from 0.
    repeat: int
    # The same for treatments that differ only in who plays, in any study.
    conditions: str
    treatment: str
    actor: Actor


@dataclass
class Play:
    """A cell's choices, by the name of the outcome."""

    settings: Mapping[str, Any]
    alone: bool
    # Of its treatment, among all.
    place: int
    seen: dict[str, list[Observation]] = field(default_factory=lambda: defaultdict(list))


@dataclass
class Side:
    """One side of a comparison. A published one has counts in place of observations."""

    name: str
    seen: Mapping[str, list[Observation]] = field(default_factory=dict)
    published: Result | None = None
    note: str = ""

    def sample(self, outcome: str, along: str = "") -> Sample | None:
        if self.published:
            found = None if along else self.published.counts.get(outcome)
            return Sample.counted(dict(found), self.published.units) if found else None
        rows = [
            (unit_of(seen), float(seen.value), float(seen.weight), float(step))
            for seen in self.seen.get(outcome, ())
            if (step := seen.row.get(along) if along else 0) is not None
        ]
        return Sample.of(rows) if rows else None


class Sides:
    def __init__(self, dataset: Dataset) -> None:
        self._dataset = dataset
        self.plays: dict[Cell, Play] = {}
        # By game and name.
        self.outcomes: dict[str, dict[str, Outcome]] = defaultdict(dict)
        self._seatings: dict[tuple[str, str, Actor], dict[str, str]] = {}
        self._names = _agents_names(dataset)
        for part in sorted(dataset.parts):
            if part.game != survey.name:
                self._read(part)

    def _read(self, part: Part) -> None:
        dataset = self._dataset
        outcomes = [f for f in findings_of(dataset, part, {}) if isinstance(f, Outcome)]
        self.outcomes[part.game] |= {outcome.name: outcome for outcome in outcomes}
        chosen = [
            (outcome.name, seen, actor)
            for outcome in outcomes
            for seen in filter(counts, outcome.observations)
            if (actor := self._whose(seen))
        ]
        peopled = {society_of(seen.row) for _, seen, actor in chosen if actor == PEOPLE}
        cells: dict[tuple[str, str, Actor], Play] = {}
        for name, seen, actor in chosen:
            # Where all its people left, an agent played against defaults.
            if society_of(seen.row) in peopled or not dataset.had_default(seen.row):
                if (key := (seen.row["session"], seen.row["treatment"], actor)) not in cells:
                    cells[key] = self._play(part, *key)
                cells[key].seen[name].append(seen)

    def _whose(self, seen: Observation) -> Actor | None:
        """What a group made together is an agent's, or people's, only if it had no others."""
        if seen.player is not None:
            return self._dataset.actor(seen)
        study = self._dataset.designs[seen.row["session"]].study
        first, *others = study.treatment(seen.row["treatment"]).cast
        return None if others else self._dataset.actor_named({**seen.row, "agent": first})

    def _play(self, part: Part, session: str, treatment: str, actor: Actor) -> Play:
        design = self._dataset.designs[session]
        *earlier, own = design.cells[treatment][: part.number]
        named = actor._replace(agent=self._names.get((session, actor.agent), actor.agent))
        repeat = sum(each.game == part.game for each in earlier)
        chosen, conditions = design.study.treatment(treatment), _conditions(design, treatment, part)
        # Treatments of one name are pooled only if their seats are alike too.
        seats = chosen.model_dump_json(include=_SEATING)
        first = self._seatings.setdefault((conditions, treatment, named), {})
        since = first.setdefault(seats, session)
        name = treatment if seats == next(iter(first)) else f"{treatment} of {since}"
        cell = Cell(part.game, repeat, conditions, name, named)
        place = self._dataset.treatments.index(treatment)
        return self.plays.setdefault(cell, Play(own.settings, len(chosen.cast) == 1, place))

    def people_for(self, cell: Cell) -> Iterator[Side]:
        """Those in its own treatment, or else those under the same conditions, and first of all
        people among themselves. With none, each published result that fits."""
        alike = {c: p for c, p in self.plays.items() if c.actor == PEOPLE and c[:3] == cell[:3]}
        chosen = (
            [c for c in alike if c.treatment == cell.treatment]
            or [c for c in alike if alike[c].alone]
            or [*alike]
        )
        if chosen:
            seen: dict[str, list[Observation]] = defaultdict(list)
            for name, observations in (each for c in chosen for each in alike[c].seen.items()):
                seen[name] += observations
            yield Side(f"people in {', '.join(c.treatment for c in chosen)}", seen)
            return
        # A published baseline had none of a treatment's own wording or assistants.
        if not _CONDITIONS.isdisjoint(json.loads(cell.conditions)):
            return
        settings = self.plays[cell].settings
        for result in shipped(cell.game):
            if result.fits(settings):
                note = note_on(result, {cell.treatment: settings}, for_all=True)
                yield Side(result.label, published=result, note=note)

    def mismatches(self) -> Iterator[str]:
        """Where people who were named are not an agent's, though the researcher may think so."""
        people = [cell for cell in self.plays if cell.actor == PEOPLE]
        for cell in (cell for cell in self.plays if cell.actor != PEOPLE):
            theirs = [each for each in people if each.game == cell.game]
            namesakes = [each for each in theirs if each.treatment == cell.treatment]
            about = f"{cell.actor} in {cell.treatment}, in {cell.game},"
            if theirs and all(each[:3] != cell[:3] for each in namesakes or theirs):
                nearest = min(namesakes or theirs, key=lambda other: len(_differing(cell, other)))
                keys = ", ".join(_differing(cell, nearest)) or "the order of parts"
                passed = f"is not set against the people in {nearest.treatment}"
                yield f"{about} {passed}. They differ in: {keys}."
            elif not any(self.people_for(cell)):
                yield f"{about} has no people who played with the same settings and wording."


def _differing(one: Cell, other: Cell) -> list[str]:
    own, theirs = json.loads(one.conditions), json.loads(other.conditions)
    return [key for key in own | theirs if own.get(key) != theirs.get(key)]


def _conditions(design: Design, treatment: str, part: Part) -> str:
    own = design.study.treatment(treatment)
    *earlier, settings = (each.settings for each in design.cells[treatment][: part.number])
    # An earlier part counts where it is what sets treatments apart, as a prime does.
    primes = [
        each
        for number, each in enumerate(earlier)
        if any(cell[number].settings != each for cell in design.cells.values())
    ]
    shared = own.model_dump(include=_CONDITIONS, exclude_defaults=True)
    rest = {"earlier parts": primes, "language": design.study.language, "society size": own.size}
    return json.dumps({**settings, **shared, **rest}, sort_keys=True, default=str)


def _agents_names(dataset: Dataset) -> dict[tuple[str, str], str]:
    """By session and name. Different agents that share a name are told apart by their session."""
    versions: dict[str, dict[str, str]] = defaultdict(dict)
    first = {}
    for session, design in dataset.designs.items():
        for name, agent in design.agents_in_use.items():
            table = design.files.get(getattr(agent, "personas", None) or "", b"")
            first[session, name] = versions[name].setdefault(f"{agent!r}{table!r}", session)
    return {
        (session, name): f"{name} in {since}"
        for (session, name), since in first.items()
        if len(versions[name]) > 1
    }
