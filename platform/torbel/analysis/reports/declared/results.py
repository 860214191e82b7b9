"""Runs each declared analysis, and gives its section of the report."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from torbel import stats
from torbel.analysis.reports.blocks import NOTHING, Section, Topic, amount, interval, p_value
from torbel.analysis.reports.dataset import PLURALS, Actor, Dataset
from torbel.analysis.reports.declared.data import Case, Players, named, outcomes_of
from torbel.analysis.reports.declared.model import CannotRun, Test, comparisons, tests
from torbel.engine.findings import Listing, Outcome
from torbel.studies import analysis_checks as meant
from torbel.studies.analysis_plan import AGENTS, PEOPLE, SOCIETY, Analysis, PrimaryOutcome
from torbel.studies.design import Design
from torbel.studies.problems import suggestion
from torbel.studies.schema import HUMAN

TITLE = "Declared analysis"


@dataclass
class Result:
    title: str
    covariates: list[str]
    share: bool = False
    cases: list[Case] = field(default_factory=list)
    tests: list[Test] = field(default_factory=list)
    # What they test, in words.
    compared: list[str] = field(default_factory=list)


@dataclass
class Declared:
    plan: Analysis
    # Those that declared it. It is run on all of the report's.
    sessions: list[str]
    results: list[Result]
    # Whether it was frozen in a bundle, and if so whether it was changed afterwards.
    frozen: bool
    changed: bool
    frozen_for_some: bool = False

    @property
    def tests(self) -> list[tuple[Result, Test]]:
        return [(result, test) for result in self.results for test in result.tests]

    @property
    def standing(self) -> str:
        if self.changed:
            return "The analysis was changed after the study was frozen."
        if self.frozen:
            return "The analysis was declared in the study file, and frozen with it."
        if self.frozen_for_some:
            return "The analysis was declared in the study file, and frozen for only some sessions."
        return "The analysis was declared in the study file, which was not frozen beforehand."


def run(dataset: Dataset) -> list[Declared]:
    """One for each different plan among the sessions."""
    plans: dict[str, list[str]] = {}
    for session, design in dataset.designs.items():
        if plan := design.study.analysis:
            plans.setdefault(plan.model_dump_json(), []).append(session)
    players = Players(dataset) if plans else None
    return [_run(dataset, players, sessions) for sessions in plans.values() if players]


def _run(dataset: Dataset, players: Players, sessions: list[str]) -> Declared:
    design = dataset.designs[sessions[0]]
    plan = design.study.analysis
    assert plan
    mains = meant.factors_of(design) if plan.factors is None else plan.factors
    terms, results = [*([factor] for factor in mains), *plan.interactions], []
    found: dict[int, list[Outcome]] = {}
    for primary in plan.outcomes:
        [part], of = meant.parts_meant(design, primary), meant.whose(design, primary)
        levels = {t: meant.cell_levels(design)[t] for t in meant.treatments_with(design, of)}
        wanted = [each for term in terms for each in comparisons(levels, term)]
        result = Result(_title(design, primary, part, of), plan.covariates_of(primary))
        result.compared = [each.words for each in wanted]
        if part not in found:
            found[part] = outcomes_of(dataset, design, part)
        try:
            if (outcome := named(found[part], primary.name)) is None:
                hint = suggestion(primary.name, {each.name for each in found[part]})
                raise CannotRun(f"The game gave no such outcome.{hint}")
            cases = players.cases(outcome, of, result.covariates, plan.unaffected)
            result.share = outcome.share
            result.cases = [case for case in cases if case.key.treatment in levels]
            if not result.cases:
                raise CannotRun("These players have no data for this outcome.")
            result.tests = tests(result.cases, wanted, plan.session_effects)
        except CannotRun as error:
            result.tests = [Test(each.name, problem=str(error)) for each in wanted]
        results.append(result)
    bundles = [dataset.designs[session].registration for session in sessions]
    places = [at for b in bundles if b for deviation in b.deviations for at in deviation.where]
    changed = any(at.partition(".")[0] == "analysis" or at == "design.json" for at in places)
    frozen = all(bundles) and len(sessions) == len(dataset.designs)
    return Declared(plan, sessions, results, frozen, changed, any(bundles))


def _title(design: Design, primary: PrimaryOutcome, part: int, of: str) -> str:
    who = "whole societies" if of == SOCIETY else of
    if of == AGENTS:
        seated = {agent for each in design.study.treatments for agent in each.cast} - {HUMAN}
        kinds = {design.occupant(agent).kind for agent in seated}
        who = " and ".join(plural for kind, plural in PLURALS.items() if kind in kinds)
    elif of not in (PEOPLE, SOCIETY):
        who = str(Actor(design.occupant(of).kind, of))
    return f"{primary.name}{f' in part {part}' if len(design.study.parts) > 1 else ''}, of {who}"


def cautions(dataset: Dataset, declared: Sequence[Declared]) -> Iterator[str]:
    for each in declared:
        if others := [session for session in dataset.designs if session not in each.sessions]:
            yield (
                f"The analysis that {each.sessions[0]} declared is also run on sessions that "
                f"declared none, or another: {', '.join(others)}."
            )
        if each.changed:
            yield each.standing
        if failed := sum(bool(test.problem) for _, test in each.tests):
            yield f"Declared tests that cannot be run: {failed} of {len(each.tests)}. See {TITLE}."


def section(declared: Declared, among_several: bool) -> Section:
    notes = [declared.standing]
    if unaffected := declared.plan.unaffected:
        notes.append(f"It takes these to be unaffected by treatment: {', '.join(unaffected)}.")
    listings = [_primary(declared)]
    if failed := [(r.title, t.name, t.problem) for r, t in declared.tests if t.problem]:
        listings.append(Listing("Tests that cannot be run", ("Outcome", "Contrast", "Why"), failed))
    listings.append(_samples(declared))
    title = f"{TITLE} of {declared.sessions[0]}" if among_several else TITLE
    return Section(title, [Topic(notes=notes, listings=listings)])


def _primary(declared: Declared) -> Listing:
    ps = [test.effect.p if test.effect else None for _, test in declared.tests]
    adjusted = declared.plan.session_effects or any(r.covariates for r in declared.results)
    # One that cannot be run still counts, or failing would make the others easier to pass.
    holms = stats.holm([1 if p is None else p for p in ps])
    rows: list[list[str | int]] = []
    for (result, test), holm in zip(declared.tests, holms, strict=True):
        share, e = result.share, test.effect
        values = [e.value if e else None, *[test.unadjusted] * adjusted]
        row = [NOTHING if value is None else amount(value, share, " pp") for value in values]
        if e and e.error and e.p is not None:
            spread = interval(stats.Estimate(e.value, (), e.interval), share, "")
            row += [amount(e.error, share, ""), f"{e.freedom:.1f}", spread]
            row += [p_value(e.p), p_value(holm)]
        else:
            row += [NOTHING, NOTHING, "not tested", NOTHING, NOTHING]
        rows.append([result.title, test.name, test.societies, *row])
    columns = ["Outcome", "Contrast", "Societies", "Effect", *["Unadjusted"] * adjusted]
    columns += ["Standard error", "df", "95% interval", "p", "Holm's p"]
    note = f"Errors are clustered by society. Holm's p allows for all declared tests: {len(ps)}. "
    note += "The intervals are not adjusted for their number."
    note += " pp: percentage points." * any(result.share for result in declared.results)
    return Listing("Primary tests", columns, rows, note)


def _samples(declared: Declared) -> Listing:
    def covariate(result: Result, name: str) -> str:
        return f"{name} ({sum(not case.covariates[name] for case in result.cases):,} missing)"

    rows = [
        (
            result.title,
            len({case.key.session for case in result.cases}),
            len({case.key.unit for case in result.cases}),
            len(result.cases),
            ", ".join(covariate(result, name) for name in result.covariates) or "none",
        )
        for result in declared.results
    ]
    note = "A case is one player's mean, or a society's own value."
    return Listing("Data", ("Outcome", "Sessions", "Societies", "Cases", "Covariates"), rows, note)
