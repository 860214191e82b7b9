"""What a declared analysis refers to in its design, and what is wrong with that."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from torbel.engine.questionnaire.questions import Item
from torbel.engine.survey import survey
from torbel.studies import names_in_code
from torbel.studies.analysis_plan import (
    AGENTS,
    PEOPLE,
    SOCIETY,
    TREATMENT,
    Analysis,
    PrimaryOutcome,
)
from torbel.studies.design import Design
from torbel.studies.problems import suggestion
from torbel.studies.schema import HUMAN
from torbel.studies.survey_items import questions_of

Problem = tuple[str, str]


def cell_levels(design: Design) -> dict[str, dict[str, str]]:
    """By treatment, its level of each factor."""
    return design.levels or {name: {TREATMENT: name} for name in design.cells}


def factors_of(design: Design) -> dict[str, list[str]]:
    """Those that vary, with their levels."""
    found = design.factors or {TREATMENT: list(design.cells)}
    return {name: levels for name, levels in found.items() if len(levels) > 1}


def parts_meant(design: Design, outcome: PrimaryOutcome) -> list[int]:
    """There is exactly one in a valid study."""
    parts = dict(enumerate(design.study.parts, 1))
    if outcome.part is None:
        return [n for n, part in parts.items() if part.game != survey.name] or list(parts)
    return [n for n, part in parts.items() if str(outcome.part) in (str(n), part.label)]


def whose(design: Design, outcome: PrimaryOutcome) -> str:
    return outcome.of or (PEOPLE if design.study.has_people else AGENTS)


def includes(of: str, agent: str) -> bool:
    """Whether a player of that agent, or `human`, is among those that `of` names."""
    return {PEOPLE: agent == HUMAN, AGENTS: agent != HUMAN, SOCIETY: True}.get(of, agent == of)


def treatments_with(design: Design, of: str) -> list[str]:
    return [t.name for t in design.study.treatments if any(includes(of, a) for a in t.cast)]


def untreated_parts(design: Design) -> set[int]:
    """The parts that are over before anything differs between treatments."""
    study = design.study

    def differ(*keys: str) -> bool:
        return any(
            getattr(t, k) != getattr(study.treatments[0], k) for t in study.treatments for k in keys
        )

    seating = differ("players", "pool", "disclosure", "claimed_agents")
    if seating or differ("reword", "opening", "reverse_options") or study.continues:
        return set()
    in_games = differ("cover_story", "assistants")
    numbers = range(1, len(study.parts) + 1)
    treated = [
        number
        for number, (first, *others) in zip(
            numbers, zip(*design.cells.values(), strict=True), strict=True
        )
        if any(other != first for other in others) or (in_games and first.game != survey.name)
    ]
    drawn = [n for n in numbers if {str(n), study.parts[n - 1].label} & {*study.shuffle_parts}]
    onset = min(treated, default=len(numbers) + 1)
    # A part that changes places may come at the first of them, or at the last.
    onset = min([onset, *drawn]) if drawn and onset <= drawn[-1] else onset
    return set(range(1, onset))


def items_of(design: Design, part: int) -> dict[str, Item]:
    return {
        i.name: i for n, question in questions_of(design) if n == part for i in question.items()
    }


def analysis_problems(design: Design) -> Iterator[Problem]:
    """A game's outcomes are known only from play, so those are checked in a trial."""
    if (plan := design.study.analysis) is None:
        return
    yield from _of_factors(design, plan)
    seen = set()
    for number, outcome in enumerate(plan.outcomes, 1):
        key = f"analysis.outcomes[{number}]"
        yield from ((f"{key}.{k}", problem) for k, problem in _of_outcome(design, outcome))
        same = (outcome.name, *parts_meant(design, outcome), whose(design, outcome))
        if same in seen:
            yield key, "This outcome is declared twice"
        seen.add(same)
        for name in plan.covariates_of(outcome):
            if problem := _of_covariate(design, plan, outcome, name):
                yield f"{'analysis' if outcome.covariates is None else key}.covariates", problem
    used = {name for outcome in plan.outcomes for name in plan.covariates_of(outcome)}
    for name in (name for name in plan.unaffected if name not in used):
        yield "analysis.unaffected", f"{name!r} is not a covariate.{suggestion(name, used)}"


def _of_factors(design: Design, plan: Analysis) -> Iterator[Problem]:
    if not (known := factors_of(design)):
        yield "analysis", "There is only one treatment, and so no effect to test"
        return
    for key, lists in (("factors", [plan.factors or []]), ("interactions", plan.interactions)):
        for name in (name for names in lists for name in names if name not in known):
            yield f"analysis.{key}", f"No factor {name!r} varies here.{suggestion(name, known)}"
        if any(len({*names}) < len(names) for names in lists):
            yield f"analysis.{key}", "A factor is named twice"
    if len({frozenset(names) for names in plan.interactions}) < len(plan.interactions):
        yield "analysis.interactions", "An interaction is declared twice"


def _of_outcome(design: Design, outcome: PrimaryOutcome) -> Iterator[Problem]:
    study, parts = design.study, parts_meant(design, outcome)
    if not parts:
        hint = suggestion(outcome.part, {part.label for part in study.parts})
        yield "part", f"There is no part {outcome.part!r}.{hint}"
    elif len(parts) > 1:
        listed = ", ".join(f"{n} ({study.parts[n - 1].label})" for n in parts)
        yield "part", f"Say which part it is of: {listed}"
    elif study.parts[parts[0] - 1].game == survey.name:
        items = items_of(design, parts[0])
        if outcome.name not in items:
            yield "name", f"There is no item {outcome.name!r}.{suggestion(outcome.name, items)}"
        elif items[outcome.name].kind in ("text", "date"):
            yield "name", "An outcome must be a number, a scale, or yes or no"
        if outcome.of == SOCIETY:
            yield "of", "Each answer is one player's, and people are never pooled with agents"
    agents = {name for treatment in study.treatments for name in treatment.cast} - {HUMAN}
    known = {SOCIETY, *agents, *[PEOPLE] * study.has_people, *[AGENTS] * bool(agents)}
    if outcome.of is None and study.has_people and agents:
        yield "of", f"People are never pooled with agents. Choose from: {', '.join(sorted(known))}"
    elif (of := whose(design, outcome)) not in known:
        yield "of", f"No treatment seats {of!r}.{suggestion(of, known)}"
    elif outcome.of in agents & {PEOPLE, AGENTS, SOCIETY}:
        yield "of", f"An agent is named {of!r} too. Give it another name"
    elif len(design.cells) > 1 and len(treatments_with(design, of)) < 2:
        yield "of", f"Only one treatment seats {of!r}, so there is no effect to test"


def _of_covariate(design: Design, plan: Analysis, outcome: PrimaryOutcome, name: str) -> str | None:
    brought, of = design.typical_vars or {}, whose(design, outcome)
    # By part, with 0 for what people bring, the variables that it may set.
    sources = {0: set(brought)}
    for number, part in enumerate(design.dry_plan(next(iter(design.cells))).parts, 1):
        listed = part.listed or number
        sources[listed] = names_in_code.variables(part.game) | items_of(design, listed).keys()
    found = [n for n, names in sources.items() if any(fnmatchcase(name, each) for each in names)]
    if not found or name.startswith("_"):
        known = {each for names in sources.values() for each in names if each.isidentifier()}
        hint = suggestion(name, {each for each in known if not each.startswith("_")})
        return f"No question, column or exported variable is named {name!r}.{hint}"
    first = min(found)
    if found == [0] and (of not in (PEOPLE, SOCIETY)):
        return f"Only people have {name!r}. Give the outcome of {of!r} covariates of its own"
    item = items_of(design, first).get(name)
    if item and item.kind in ("text", "date") and not item.options:
        return f"{name!r} is free text or a date. A covariate is a number or a choice"
    if name == outcome.name and [first] == parts_meant(design, outcome):
        return f"{name!r} is the outcome itself"
    if first and first not in untreated_parts(design) and name not in plan.unaffected:
        return (
            f"{name!r} is measured in part {first}, when treatment may have changed it, and "
            "adjusting for it could bias the effect. Measure it earlier, as in the screening. If "
            "treatment cannot change it, as with age, list it in `unaffected` too"
        )
    return None
