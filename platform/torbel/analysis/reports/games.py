"""A game's section: its figures, then treatments, people and agents compared."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from torbel.analysis.exports.independence import on_independence
from torbel.analysis.reports import charts, factors, generic, mixing, trends
from torbel.analysis.reports.blocks import Topic, contrast_listing
from torbel.analysis.reports.dataset import (
    PEOPLE,
    PLURALS,
    Actor,
    Dataset,
    Part,
    in_kind_order,
    registered,
    unit_of,
)
from torbel.analysis.reports.samples import (
    Contrast,
    Sample,
    against,
    among,
    in_order,
    samples,
    treatment_of,
)
from torbel.engine.findings import (
    Chart,
    Evidence,
    Finding,
    Listing,
    Observation,
    Outcome,
    Row,
)

# With more agents than this, as from a pool, those of a kind are shown together.
_MOST_AGENTS_APART = 6
_TOGETHER = "people and agents together"
_ALONE = "societies of agents alone"
_APART = (
    "Some societies here have both people and agents. An average over both would mostly show who "
    "was seated, so people come first, and then each agent."
)


def findings_of(
    dataset: Dataset, part: Part, baselines: Mapping[str, Sequence[Row]]
) -> list[Finding]:
    find = registered()[part.game].load() if part.game in registered() else generic.findings
    evidence = Evidence(dataset.parts[part], dataset.settings, baselines, dataset.language)
    found = [dataset.as_designed(f) if isinstance(f, Outcome) else f for f in find(evidence)]
    designs = dataset.designs.values()
    found += dict.fromkeys(note for design in designs for note in on_independence(design))
    if left_out := sum(row["finished"] for row in evidence.rows("scores")) - len(evidence.scores()):
        found.append(
            f"Scores that a default for the player went into: {left_out:,}. They are not counted "
            "as that player's result. The scores of those who played with them still count."
        )
    return [f for f in found if not isinstance(f, Outcome) or samples(f.observations, treatment_of)]


def topics(dataset: Dataset, findings: Sequence[Finding]) -> list[Topic]:
    outcomes = [finding for finding in findings if isinstance(finding, Outcome)]
    notes = [finding for finding in findings if isinstance(finding, str)]
    groups = by_whose(dataset, outcomes)
    return [
        Topic(notes=notes if "" in groups else [_APART, *notes]),
        *(topic for whose, own in groups.items() for topic in _compared(dataset, own, whose)),
        trends.topic(dataset, [outcome for own in groups.values() for outcome in own]),
        _players(dataset, outcomes),
        mixing.topic(dataset, outcomes),
        Topic(
            "In detail",
            charts=[finding for finding in findings if isinstance(finding, Chart)],
            listings=[finding for finding in findings if isinstance(finding, Listing)],
        ),
    ]


def _compared(dataset: Dataset, outcomes: Sequence[Outcome], whose: str = "") -> list[Topic]:
    """`whose` names the players that the outcomes are confined to."""
    of = f", for {whose}" if whose else ""
    courses = [chart for outcome in outcomes for chart in _courses(dataset, outcome)]
    found = [
        Topic("How play went", charts=courses),
        factors.topic(dataset, outcomes, f"Main effects{of}"),
        _treatments(dataset, outcomes, f"Treatment contrasts{of}"),
    ]
    return [replace(topic, title=topic.title + of) for topic in found]


def by_whose(dataset: Dataset, outcomes: Sequence[Outcome]) -> dict[str, list[Outcome]]:
    """Where a society has people and agents: people's outcomes, each agent's, those of societies
    with no people, and those that only a whole society has. Otherwise all, under no name."""
    lineups = [dataset.lineup(name) for name in dataset.treatments]
    if not any(PEOPLE in lineup and len(lineup) > 1 for lineup in lineups):
        return {"": list(outcomes)}
    actors = in_kind_order({actor for lineup in lineups for actor in lineup})
    many = len(actors) - 1 > _MOST_AGENTS_APART

    def whose(actor: Actor) -> str:
        return f"{PLURALS[actor.kind] if many else dataset.label(actor)} only"

    groups: dict[str, list[Outcome]] = defaultdict(list, {whose(actor): [] for actor in actors})
    shared = []
    for outcome in outcomes:
        own: dict[str, list[Observation]] = defaultdict(list)
        for seen in outcome.observations:
            if actor := dataset.actor(seen):
                own[whose(actor)].append(seen)
        for name, theirs in own.items():
            # Files that the researcher brings are shown once, beside people.
            published = [b for b in outcome.baselines if name == whose(PEOPLE) or not b.credit]
            title = f"{outcome.name}, {name}"
            groups[name].append(
                replace(outcome, name=title, observations=theirs, baselines=published)
            )
        if all(seen.player is None for seen in outcome.observations):
            shared.append(replace(outcome, name=f"{outcome.name}, {_TOGETHER}"))
    unmixed = _without_people(dataset, outcomes)
    return {
        name: [outcome for outcome in group if samples(outcome.observations, treatment_of)]
        for name, group in (*groups.items(), (_ALONE, unmixed), (_TOGETHER, shared))
    }


def _without_people(dataset: Dataset, outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Treatments of different agents share no agent by which they could be compared."""
    alone = [name for name in dataset.treatments if PEOPLE not in dataset.lineup(name)]
    if len({frozenset(dataset.lineup(name)) for name in alone}) < 2:
        return []
    return [
        replace(
            outcome,
            name=f"{outcome.name}, {_ALONE}",
            observations=[seen for seen in outcome.observations if treatment_of(seen) in alone],
            baselines=(),
        )
        for outcome in outcomes
    ]


def _courses(dataset: Dataset, outcome: Outcome) -> Iterator[Chart]:
    for column in outcome.over:
        points = _along(dataset, outcome, column)
        if len({step for _, step in points}) > 1:
            yield charts.course(outcome, column, points, dataset.treatments)


def _along(dataset: Dataset, outcome: Outcome, column: str) -> dict[tuple[str, int], Sample]:
    def point(seen: Observation) -> tuple[str, int] | None:
        step = seen.row.get(column)
        partial = column == "generation" and not dataset.finished(seen.row)
        return None if step is None or partial else (treatment_of(seen), step)

    points, order = samples(outcome.observations, point), dataset.treatments
    return {key: points[key] for key in sorted(points, key=lambda k: (order.index(k[0]), k[1]))}


def _treatments(dataset: Dataset, outcomes: Sequence[Outcome], title: str) -> Topic:
    topic, contrasts, beyond = Topic("By treatment"), [], []
    for outcome in outcomes:
        groups = in_order(samples(outcome.observations, treatment_of), dataset.treatments)
        topic.charts.append(charts.means(outcome.name, outcome, groups, outcome.baselines))
        contrasts += [(outcome, contrast) for contrast in among(groups)]
        beyond += [(outcome, contrast) for contrast in _against_chance(outcome, groups)]
    credits = dict.fromkeys(b.credit for outcome in outcomes for b in outcome.baselines)
    topic.notes = [
        f"Diamonds are our measures over the published data that you supplied, from {credit} "
        "Read them as context, and not as a treatment of this study."
        for credit in filter(None, credits)
    ]
    topic.listings = contrast_listing(title, contrasts) + contrast_listing("Against chance", beyond)
    return topic


def _against_chance(outcome: Outcome, groups: Mapping[str, Sample]) -> Iterator[Contrast]:
    for chance in (b.value for b in outcome.baselines if b.name == "chance"):
        for name, sample in groups.items():
            yield Contrast(name, "chance", next(against(sample, dict.fromkeys(sample, chance))))


def _players(dataset: Dataset, outcomes: Sequence[Outcome]) -> Topic:
    topic, contrasts, kinds = Topic("By agent"), [], set()
    for outcome in outcomes:
        found = _comparable(dataset, outcome)
        if len(found) < 2:
            continue
        actors = in_kind_order(found)
        kinds |= {actor.kind for actor in actors}
        groups = {dataset.label(actor): found[actor] for actor in actors}
        topic.charts.append(charts.means(f"{outcome.name}, by who played", outcome, groups))
        for agent in actors[1:] if PEOPLE in found else ():
            contrasts += [
                (outcome, Contrast(str(PEOPLE), dataset.label(agent), estimate))
                for estimate in against(found[PEOPLE], found[agent], outcome.shared)
            ]
    if contrasts:
        others = " and ".join(PLURALS[kind] for kind in PLURALS if kind in kinds - {"person"})
        topic.title = f"People against {others} in the same seats"
        topic.notes.append(
            "The figures pool all treatments. A paired contrast uses only the societies that had "
            "both sides. Any other compares the societies that had just one of them."
        )
        topic.listings = contrast_listing("Contrasts with people", contrasts)
    return topic


def _comparable(dataset: Dataset, outcome: Outcome) -> dict[Actor, Sample]:
    """Without the societies whose people all dropped out, where agents played against defaults."""
    people = samples(outcome.observations, dataset.actor).get(PEOPLE, {})
    peopled = {name for name in dataset.treatments if people and PEOPLE in dataset.lineup(name)}

    def actor(seen: Observation) -> Actor | None:
        deserted = treatment_of(seen) in peopled and unit_of(seen) not in people
        return None if deserted and dataset.had_default(seen.row) else dataset.actor(seen)

    return samples(outcome.observations, actor)
