"""A survey's section. People and models are never pooled, and free text is only counted."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import Any

from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic, contrast_listing, rate
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset, Part
from torbel.analysis.reports.samples import among, in_order, samples, treatment_of
from torbel.engine.findings import Evidence, Listing, Outcome, Row, observed

Answers = Mapping[tuple[Actor, str], Sequence[Row]]


def topics(dataset: Dataset, part: Part) -> list[Topic]:
    asked: dict[tuple[str, str], dict[tuple[Actor, str], list[Row]]] = {}
    questions: dict[tuple[str, str], Mapping[str, Any]] = {}
    order = dataset.treatments
    rows = Evidence(dataset.parts[part], dataset.settings).choices("surveys")
    for row in sorted(rows, key=lambda row: order.index(row["treatment"])):
        if row["source"] != "substitute":
            question = next(
                q for q in dataset.settings(row)["questions"] if q["name"] == row["question"]
            )
            key = question["text"], repr(question)
            questions[key] = question
            answers = asked.setdefault(key, defaultdict(list))
            answers[dataset.actor_named(row), row["treatment"]].append(row)
    topic, contrasts = Topic(), []
    for key, question in questions.items():
        if question.get("low") is None:
            topic.listings.append(_counts(question, asked[key]))
            continue
        for actor in sorted({actor for actor, _ in asked[key]}, key=lambda a: (a != PEOPLE, a)):
            theirs = [row for (who, _), rows in asked[key].items() if who == actor for row in rows]
            note = f"{question['text']} ({question['low']} to {question['high']})"
            seen = observed(theirs, itemgetter("answer"))
            name = f"{question['name']}: {actor}"
            outcome = dataset.as_designed(Outcome(name, seen, note, own_choice=True))
            groups = in_order(samples(outcome.observations, treatment_of), order)
            topic.charts.append(charts.means(outcome.name, outcome, groups))
            contrasts += [(outcome, contrast) for contrast in among(groups)]
    topic.listings[:0] = contrast_listing("Treatment contrasts", contrasts)
    return [topic]


def _counts(question: Mapping[str, Any], answers: Answers) -> Listing:
    options = list(question.get("options") or ())
    options += ["declined"] if options and question.get("optional", True) else []

    def cells(rows: Sequence[Row]) -> list[str]:
        given = [row["answer"] for row in rows]
        counts = [given.count(option) for option in options] or [sum(map(bool, given))]
        return [rate(count, len(given)) for count in counts]

    return Listing(
        question["text"],
        ("Treatment", "Respondents", "Answers", *(options or ["Wrote something"])),
        [
            (treatment, str(actor), len(rows), *cells(rows))
            for (actor, treatment), rows in answers.items()
        ],
        "" if options else "What they wrote is in the export, and is not shown here.",
    )
