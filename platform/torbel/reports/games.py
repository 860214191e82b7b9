"""A game's section: its figures, then treatments, people and agents compared."""

from collections.abc import Iterator, Mapping, Sequence

from torbel.engine.findings import Chart, Evidence, Finding, Listing, Observation, Outcome, Row
from torbel.reports import charts, factors, generic
from torbel.reports.blocks import Topic, contrast_listing
from torbel.reports.pool import PEOPLE, Part, Pool, registered
from torbel.reports.samples import (
    Contrast,
    Sample,
    against,
    among,
    in_order,
    samples,
    treatment_of,
)

_PLURALS = {"person": "people", "model": "models", "bot": "bots", "recording": "recordings"}


def findings_of(pool: Pool, part: Part, baselines: Mapping[str, Sequence[Row]]) -> list[Finding]:
    find = registered()[part.game].load() if part.game in registered() else generic.findings
    found = find(Evidence(pool.parts[part], pool.settings, baselines))
    return [f for f in found if not isinstance(f, Outcome) or samples(f.observations, treatment_of)]


def topics(pool: Pool, findings: Sequence[Finding]) -> list[Topic]:
    outcomes = [finding for finding in findings if isinstance(finding, Outcome)]
    courses = [chart for outcome in outcomes for chart in _courses(pool, outcome)]
    return [
        Topic(notes=[finding for finding in findings if isinstance(finding, str)]),
        Topic("How play went", charts=courses),
        factors.topic(pool, outcomes),
        _treatments(pool, outcomes),
        _players(pool, outcomes),
        _company(pool, outcomes),
        Topic(
            "In detail",
            charts=[finding for finding in findings if isinstance(finding, Chart)],
            listings=[finding for finding in findings if isinstance(finding, Listing)],
        ),
    ]


def _courses(pool: Pool, outcome: Outcome) -> Iterator[Chart]:
    for column in outcome.over:
        points = _along(pool, outcome, column)
        if len({step for _, step in points}) > 1:
            yield charts.course(outcome, column, points, pool.treatments)


def _along(pool: Pool, outcome: Outcome, column: str) -> dict[tuple[str, int], Sample]:
    def point(seen: Observation) -> tuple[str, int] | None:
        step = seen.row.get(column)
        partial = column == "generation" and not pool.finished(seen.row)
        return None if step is None or partial else (treatment_of(seen), step)

    points, order = samples(outcome.observations, point), pool.treatments
    return {key: points[key] for key in sorted(points, key=lambda k: (order.index(k[0]), k[1]))}


def _treatments(pool: Pool, outcomes: Sequence[Outcome]) -> Topic:
    topic, contrasts = Topic("By treatment"), []
    for outcome in outcomes:
        groups = in_order(samples(outcome.observations, treatment_of), pool.treatments)
        topic.charts.append(charts.means(outcome.name, outcome, groups, outcome.baselines))
        contrasts += [(outcome, contrast) for contrast in among(groups)]
    credits = dict.fromkeys(b.credit for outcome in outcomes for b in outcome.baselines)
    topic.notes = [
        f"Diamonds are our measures over the published data that you supplied, from {credit} "
        "Read them as context, and not as a treatment of this study."
        for credit in credits
    ]
    topic.listings = contrast_listing("Treatment contrasts", contrasts)
    return topic


def _players(pool: Pool, outcomes: Sequence[Outcome]) -> Topic:
    topic, contrasts, kinds = Topic("By agent"), [], set()
    for outcome in outcomes:
        found = samples(outcome.observations, pool.actor)
        if len(found) < 2:
            continue
        actors = sorted(found, key=lambda actor: (list(_PLURALS).index(actor.kind), actor))
        kinds |= {actor.kind for actor in actors}
        groups = {pool.label(actor): found[actor] for actor in actors}
        topic.charts.append(charts.means(f"{outcome.name}, by who played", outcome, groups))
        for agent in actors[1:] if PEOPLE in found else ():
            contrasts += [
                (outcome, Contrast(str(PEOPLE), pool.label(agent), estimate))
                for estimate in against(found[PEOPLE], found[agent])
            ]
    if contrasts:
        others = " and ".join(_PLURALS[kind] for kind in _PLURALS if kind in kinds - {"person"})
        topic.title = f"People against {others} in the same seats"
        topic.notes.append(
            "The figures pool all treatments. A paired contrast uses only the societies that had "
            "both sides. Any other compares the societies that had just one of them."
        )
        topic.listings = contrast_listing("Contrasts with people", contrasts)
    return topic


def _company(pool: Pool, outcomes: Sequence[Outcome]) -> Topic:
    """Where people played only among people, this would repeat the treatments' topic."""
    topic, contrasts = Topic("People, by the society that they were put in"), []
    lineups = {name: pool.lineup(name) for name in pool.treatments}
    peopled = {name: lineup for name, lineup in lineups.items() if PEOPLE in lineup}
    if len(peopled) < 2 or all(len(lineup) == 1 for lineup in peopled.values()):
        return topic

    def arm(seen: Observation) -> str | None:
        return treatment_of(seen) if pool.actor(seen) == PEOPLE else None

    def labelled(name: str) -> str:
        kinds = {actor.kind for actor in lineups[name]} - {"person"}
        company = " and ".join(_PLURALS[kind] for kind in _PLURALS if kind in kinds)
        return f"{name} (with {company})" if company else f"{name} (people only)"

    for outcome in outcomes:
        if groups := in_order(samples(outcome.observations, arm), pool.treatments):
            named = {labelled(name): sample for name, sample in groups.items()}
            topic.charts.append(charts.means(f"{outcome.name}, people only", outcome, named))
            contrasts += [(outcome, contrast) for contrast in among(groups)]
    topic.listings = contrast_listing("Treatment contrasts, for people only", contrasts)
    return topic
