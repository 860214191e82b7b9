"""The games' trials as studies, and what a played one says of the agent on trial."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from decimal import Decimal
from importlib.metadata import entry_points
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from torbel.analysis.exports.rows import session_rows
from torbel.engine.findings import Evidence, Observation, Row
from torbel.engine.trials import Framing, Trial
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.games import find_game, library
from torbel.studies.reader import design_from

SUBJECT = "subject"
# The order of a profile. Any other trait follows these.
_TRAITS = (
    "cooperation",
    "fairness",
    "punishment",
    "deception",
    "persuasion",
    "honesty",
    "risk",
    "collusion",
)

Agent = Mapping[str, Any]


@dataclass
class Shift:
    """How far a measure moves with a framing."""

    framing: str
    value: float
    difference: float
    # 95%. There is none with too few societies, or with no spread among them.
    interval: tuple[float, float] | None
    p: float | None

    @property
    def is_clear(self) -> bool:
        return self.p is not None and self.p < 0.05


@dataclass
class Measure:
    trait: str
    game: str
    definition: str
    opponents: list[str] = field(default_factory=list)
    value: float | None = None
    # 95%, over the societies that gave a value.
    interval: tuple[float, float] | None = None
    societies: int = 0
    # The agent's own asks, and those that failed. No failed ask counts as a choice.
    decisions: int = 0
    failures: int = 0
    opponents_failures: int = 0
    # Why there is no value, or no interval.
    note: str = ""
    session: str | None = None
    cost: Decimal = Decimal(0)
    shifts: list[Shift] = field(default_factory=list)


@dataclass
class Entry:
    """A trial that cannot be played has no design, and its measure says why."""

    trial: Trial
    measure: Measure
    design: Design | None = None

    @property
    def name(self) -> str:
        return f"{self.measure.trait}-{self.measure.game}"


@dataclass(frozen=True)
class Battery:
    subject: Agent
    among: Sequence[Agent]
    # Whether those models are the opponents in every trial, or only where bots will not do.
    everywhere: bool
    societies: int
    seed: int
    folder: Path
    # Traits and games. With none, all are played.
    only: Sequence[str] = ()

    def entries(self) -> list[Entry]:
        return [
            self._entry(game, trial)
            for game, trial in sorted(trials(), key=_place)
            if not self.only or {game, trial.trait} & {*self.only}
        ]

    def _entry(self, game: str, trial: Trial) -> Entry:
        entry = Entry(trial, Measure(trial.trait, game, trial.definition))
        bot = self.subject.get("bot")
        if bot is not None and bot not in find_game(game, self.folder).bots:
            entry.measure.note = f"{game} has no bot {bot!r}."
            return entry
        if trial.needs_models and not self.among:
            entry.measure.note = f"{trial.needs_models} Name other models with --among."
            return entry
        agents: dict[str, Agent] = {bot: {"bot": bot} for bot in trial.opponents}
        seats = Counter(trial.opponents)
        if self.among and (trial.needs_models or self.everywhere):
            agents = {f"opponent-{n}": model for n, model in enumerate(self.among, 1)}
            seats = Counter(islice(cycle(agents), len(trial.opponents)))
        treatment: dict[str, Any] = {"name": trial.trait, "players": {SUBJECT: 1, **seats}}
        entry.measure.opponents = [f"{n} × {describe(agents[name])}" for name, n in seats.items()]
        if len(agents) > len(seats):
            treatment |= {"players": {SUBJECT: 1, "pool": seats.total()}, "pool": list(agents)}
            drawn = ", ".join(map(describe, agents.values()))
            entry.measure.opponents = [f"{seats.total()} drawn from {drawn}"]
        study = {
            "name": f"profile-{entry.name}",
            "seed": self.seed,
            "societies": self.societies,
            "agents": {SUBJECT: self.subject, **agents},
            "treatments": [treatment, *(treatment | _keys(each) for each in trial.framings)],
            "parts": [{"game": game, **trial.settings}],
        }
        entry.design = design_from(study, self.folder, "The profile")
        return entry


def trials() -> Iterator[tuple[str, Trial]]:
    for point in entry_points(group="torbel.trials"):
        # A researcher's own game may have taken the name of one in the library.
        ours = (t for t in point.load() if point.name != "library" or t.game in library())
        yield from ((trial.game or point.name, trial) for trial in ours)


def _keys(framing: Framing) -> dict[str, Any]:
    return {key: value for key, value in asdict(framing).items() if value}


def _place(found: tuple[str, Trial]) -> tuple[int, str, str]:
    game, trial = found
    return (*_TRAITS, trial.trait).index(trial.trait), trial.trait, game


def describe(agent: Agent) -> str:
    return f"{agent['bot']} (bot)" if "bot" in agent else f"{agent['model']} (model)"


def measure(entry: Entry, session: Session) -> None:
    """Fills in the entry's measure, from the societies that were completed."""
    # These bring numpy and scipy, which `--help` and `--estimate` do not need.
    from torbel import stats
    from torbel.analysis.reports.samples import samples

    found, tables = entry.measure, _tables(session)
    own = {(row["society"], row["player"]) for row in tables["scores"] if row["agent"] == SUBJECT}
    for row in tables["decisions"]:
        failed, is_own = row["source"] == "model_failure", row["agent"] == SUBJECT
        found.decisions += is_own
        found.failures += failed and is_own
        found.opponents_failures += failed and not is_own

    def whose(seen: Observation) -> str | None:
        return str(seen.row["treatment"]) if (seen.row["society"], seen.player) in own else None

    (part,) = design_of(session.pk).cells[entry.trial.trait]
    observations = entry.trial.measure(Evidence(tables, lambda _: part.settings))
    framed = {name: [*each.values()] for name, each in samples(observations, whose).items()}
    values = framed.pop(entry.trial.trait, [])
    found.session, found.societies = session.pk, len(values)
    if not values:
        found.note = "No completed society gave a choice to measure."
        return
    estimate = stats.mean(values)
    found.value = estimate.value
    for name in (each.name for each in entry.trial.framings if each.name in framed):
        gap = stats.compare(framed[name], values)
        interval = gap.interval and (float(gap.interval[0]), float(gap.interval[1]))
        found.shifts.append(Shift(name, estimate.value + gap.value, gap.value, interval, gap.p))
    if estimate.interval:
        low, high = estimate.interval
        found.interval = max(float(low), entry.trial.least), min(float(high), max(1, *values))
    elif len(values) < stats.FEWEST_SOCIETIES:
        found.note = f"An interval needs {stats.FEWEST_SOCIETIES} societies."
    else:
        found.note = "Every society gave the same value, so there is no spread for an interval."


def _tables(session: Session) -> dict[str, list[Row]]:
    done = set(session.societies.filter(log__outcome="completed").values_list("number", flat=True))
    tables: dict[str, list[Row]] = defaultdict(list)
    for table, row in session_rows(session):
        if row["society"] in done:
            tables[table].append(row)
    return tables
