"""A paper's methods paragraph, from the design and from what happened."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from torbel.analysis.exports.independence import on_independence
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.declared.results import Declared
from torbel.analysis.reports.preregistration import Records
from torbel.engine.survey import survey
from torbel.sessions.balance import Balance
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN, BotAgent, LearnedAgent, ModelAgent

_RECRUITED = {
    "link": "by a link",
    "lab": "in a lab",
    "prolific": "on Prolific",
    "mturk": "on MTurk",
}
_TOLD = {
    "labelled": "what held each seat",
    "count": "how many seats agents held",
    "maybe": "that agents might hold some seats",
}


def paragraph(
    dataset: Dataset, balances: Sequence[Balance], records: Records, declared: Sequence[Declared]
) -> str:
    designs = dataset.designs.values()
    # What sessions share is said once.
    sentences = [*dict.fromkeys(said for design in designs for said in _design(design))]
    sentences += _events(dataset, balances, records)
    for each in declared:
        sentences += _analysis(each)
    sentences += dict.fromkeys(note for design in designs for note in on_independence(design))
    if declared:
        return " ".join([*sentences, "All other analyses are exploratory."])
    return " ".join([*sentences, "The study file declared no analysis, so all are exploratory."])


def _design(design: Design) -> Iterator[str]:
    study = design.study
    if len(design.cells) > 1:
        crossed = " × ".join(f"{f} ({', '.join(levels)})" for f, levels in design.factors.items())
        how = "were assigned at random, in blocks, to"
        how = "that had been stored were each continued in" if study.continues else how
        yield f"Societies {how} {len(design.cells)} treatments: {crossed or _and(design.cells)}."
    parts = (
        "a questionnaire" if p.game == survey.name else f"the game {p.game.rpartition(':')[2]}"
        for p in study.parts
    )
    drawn = ", in an order that was counterbalanced" if study.shuffle_parts else ""
    yield f"The study consisted of {_and(parts)}{drawn}."
    lineups: dict[str, list[str]] = {}
    for treatment in study.treatments:
        seats = (
            _counted(count, "person", "people")
            if name == HUMAN
            else f"{count} drawn from {_and(treatment.pool)}"
            if treatment.is_drawn(name)
            else f"{count} of the agent {name}"
            for name, count in treatment.players.items()
            if count
        )
        lineups.setdefault(_and(seats), []).append(treatment.name)
    for lineup, names in lineups.items():
        yield f"A society began with {lineup}{f' in {_and(names)}' if len(lineups) > 1 else ''}."
    for name, agent in (design.agents_in_use | design.models).items():
        if isinstance(agent, ModelAgent):
            what = f"the language model {agent.model}"
            # Nothing can tell what answers behind another address.
            what = f"a custom endpoint that was asked for {agent.model}" if agent.base_url else what
            what += "" if agent.temperature is None else f", at temperature {agent.temperature:g}"
            what += f", with personas from {agent.personas}" if agent.personas else ""
        elif isinstance(agent, LearnedAgent):
            what = _policy(design, agent.learned)
        else:
            what = f"the scripted bot {agent.bot}" if isinstance(agent, BotAgent) else "a recording"
        if rollouts := getattr(agent, "rollouts", None):
            what += f", with rollouts ({rollouts.candidates} candidates, each played out "
            what += _counted(rollouts.playouts, "time", "times")
            what += f" by {_policy(design, rollouts.partner)})" if rollouts.partner else ")"
        yield f"The agent {name} was {what}."
    if design.stand_in:
        yield f"After a fork, the agent {design.stand_in} played in the people's place."
    elif study.has_people:
        yield f"People were recruited {_RECRUITED[study.participants.recruiter]}."
        told = dict.fromkeys(_TOLD[t.disclosure] for t in study.treatments if t.people)
        if design.agents_in_use:
            yield f"They were told {', or in other treatments '.join(told)}."
        if any(treatment.deceives for treatment in study.treatments):
            yield "The study used deception."
        if study.ethics.reference:
            yield f"The reference of the ethics approval is {study.ethics.reference}."


def _policy(design: Design, folder: str) -> str:
    policy = design.policies[folder]
    return f"a learned policy ({policy.learner}, weights with hash {policy.digest})"


def _events(dataset: Dataset, balances: Sequence[Balance], records: Records) -> Iterator[str]:
    n: Counter[str] = Counter()
    for balance in balances:
        n.update({key: value for key, value in vars(balance).items() if isinstance(value, int)})
    yield (
        f"In {_counted(len(records), 'session', 'sessions')}, {n['started']:,} of "
        f"{_counted(n['planned'], 'planned society', 'planned societies')} started, and "
        f"{n['completed']:,} finished."
    )
    if n["seated"]:
        seated = _counted(n["seated"], "person", "people")
        yield f"Of {seated} seated, {n['finished']:,} finished and {n['left']:,} left early."
    asks = sum(dataset.asks.values(), Counter[tuple[str, str]]())
    for kind, plural in (
        ("person", "people"),
        ("model", "models"),
        ("learned", "learned policies"),
    ):
        if total := sum(count for (whose, _), count in asks.items() if whose == kind):
            lost = asks[kind, "timeout"] + asks[kind, "model_failure"]
            yield (
                f"Of the decisions asked of {plural}, {lost:,} of {total:,} ended in a default, "
                "which was not counted as a choice."
            )
    if stood_in := sum(count for (_, source), count in asks.items() if source == "substitute"):
        yield f"Substitutes made {_counted(stood_in, 'decision', 'decisions')} for absent people."
    if frozen := [record for record in records.values() if record]:
        which = "The design" if len(frozen) == len(records) else "For some sessions, the design"
        deviations = _counted(sum(len(r.deviations) for r in frozen), "deviation", "deviations")
        hashes = _and(dict.fromkeys(record.sha256[:12] for record in frozen))
        yield f"{which} was frozen beforehand (hash {hashes}), with {deviations} recorded."


def _analysis(declared: Declared) -> Iterator[str]:
    yield declared.standing
    outcomes = (
        result.title + (f", adjusted for {_and(result.covariates)}" if result.covariates else "")
        for result in declared.results
    )
    yield f"Its primary outcomes were: {'; '.join(outcomes)}."
    sessions = " and each session" if declared.plan.session_effects else ""
    yield (
        f"Each was fitted by least squares, with a term for each treatment{sessions}, and equal "
        "weight for each society."
    )
    if compared := dict.fromkeys(words for r in declared.results for words in r.compared):
        yield f"We tested {_and(compared)}."
    if any(not own for r in declared.results for c in r.cases for own in c.covariates.values()):
        yield "Missing covariates were replaced by their mean."
    if declared.plan.unaffected:
        yield f"We took {_and(declared.plan.unaffected)} to be unaffected by treatment."
    yield (
        "Standard errors were clustered by society (CR2; Bell and McCaffrey, 2002), with "
        "Satterthwaite degrees of freedom that allow for unequal spreads, less up to a half."
    )
    if (count := len(declared.tests)) == 1:
        yield "The p-value is two-sided."
    else:
        yield f"P-values are two-sided, and corrected by Holm's method for {count:,} tests."
    if failed := sum(bool(test.problem) for _, test in declared.tests):
        yield (
            "The test could not be run." if count == 1 else f"Of those, {failed} could not be run."
        )


def _and(words: Iterable[str]) -> str:
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def _counted(count: int, one: str, several: str) -> str:
    return f"{count:,} {one if count == 1 else several}"
