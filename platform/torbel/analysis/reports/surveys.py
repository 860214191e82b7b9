"""A survey's section. People and models are never pooled, and free text is only counted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import cache

from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic, contrast_listing, rate
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset, Part
from torbel.analysis.reports.samples import Sample, among, in_order, samples, treatment_of
from torbel.engine.findings import Evidence, Listing, Outcome, Row, observed
from torbel.engine.questionnaire.questions import DECLINED, Item
from torbel.studies.survey_items import items_in

Answers = Mapping[tuple[Actor, str], Sequence[Row]]


def topics(dataset: Dataset, part: Part) -> list[Topic]:
    topic, contrasts = Topic(), []
    for item, answers in _answers(dataset, part):
        if item.kind in ("text", "date"):
            topic.listings.append(_counts(item, answers))
            continue
        actors = sorted({actor for actor, _ in answers}, key=lambda a: (a != PEOPLE, a))
        groups: dict[str, Sample] = {}
        for actor in actors:
            theirs = [row for (who, _), rows in answers.items() if who == actor for row in rows]
            seen = observed(
                theirs, lambda row: None if row["answer"] == DECLINED else row["answer"]
            )
            share, name = item.kind == "boolean", f"{item.name}: {actor}"
            note = f"{item.label} ({item.span})" if item.span else item.label
            outcome = dataset.as_designed(Outcome(name, seen, note, share, own_choice=True))
            own = in_order(samples(outcome.observations, treatment_of), dataset.treatments)
            contrasts += [(outcome, contrast) for contrast in among(own)]
            groups |= {f"{treatment}, {actor}": each for treatment, each in own.items()}
        if groups:
            topic.charts.append(charts.means(item.name, outcome, groups))
    topic.listings[:0] = contrast_listing("Treatment contrasts", contrasts)
    return [topic]


def _answers(dataset: Dataset, part: Part) -> list[tuple[Item, Answers]]:
    """An item that treatments word differently is kept apart."""

    @cache
    def items(session: str, treatment: str) -> dict[str, Item]:
        settings = dataset.settings(
            {"session": session, "treatment": treatment, "part": part.number}
        )
        return {item.name: item for item in items_in(settings)}

    found: dict[Item, dict[tuple[Actor, str], list[Row]]] = {}
    rows = Evidence(dataset.parts[part], dataset.settings).choices("surveys")
    for row in sorted(rows, key=lambda row: dataset.treatments.index(row["treatment"])):
        if row["source"] != "substitute":
            known = items(row["session"], row["treatment"])
            for item in known.values():  # In the file's order, whatever order was drawn.
                found.setdefault(item, defaultdict(list))
            found[known[row["question"]]][dataset.actor_named(row), row["treatment"]].append(row)
    return [(item, answers) for item, answers in found.items() if answers]


def _counts(item: Item, answers: Answers) -> Listing:
    given = {key: [row["answer"] for row in rows] for key, rows in answers.items()}
    # An amendment may have reworded an option.
    later = [each for theirs in given.values() for each in theirs] if item.options else []
    options = list(dict.fromkeys([*item.options, *later]))

    def cells(theirs: list[object]) -> list[str]:
        counts = [theirs.count(option) for option in options] or [sum(map(bool, theirs))]
        return [rate(count, len(theirs)) for count in counts]

    return Listing(
        item.label,
        ("Treatment", "Respondents", "Answers", *(options or ["Wrote something"])),
        [
            (name, str(actor), len(theirs), *cells(theirs))
            for (actor, name), theirs in given.items()
        ],
        "" if options else "What they wrote is in the export, and is not shown here.",
    )
