"""How well people told agents from people, where seats were hidden."""

from collections import defaultdict
from operator import itemgetter

from torbel import stats
from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic, contrast_listing, rate
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset
from torbel.analysis.reports.samples import Contrast, in_order, samples, treatment_of
from torbel.engine.findings import (
    UNCHOSEN,
    Listing,
    Observation,
    Outcome,
    Row,
    observed,
    society_of,
)


def topic(dataset: Dataset) -> Topic:
    made = [row for row in dataset.guesses if row["source"] not in (*UNCHOSEN, "substitute")]
    # Such a seat was both a person and a program, so no guess about it is right or wrong.
    guesses = [row for row in made if not dataset.had_substitute(row, row["about"])]
    left_out = len(made) - len(guesses)
    notes = [f"Guesses about a seat that a substitute played are left out: {left_out:,}."]
    notes = notes if left_out else []
    if not guesses:
        return Topic(notes=notes)

    def truth(seen: Observation) -> Actor | None:
        return dataset.player(seen.row, seen.row["about"])

    right = Outcome(
        "Right guesses",
        observed(guesses, _is_right, player=None),
        "Calling everyone a program scores the programs' share of the seats, so chance is not 50%.",
        share=True,
    )
    # People are a fair comparison only in the societies that had agents.
    mixed = {society_of(row) for row in guesses if row["was_agent"]}
    comparable = [row for row in guesses if society_of(row) in mixed] or guesses
    suspected = Outcome(
        "Taken for a program",
        observed(comparable, itemgetter("guessed_agent"), player=None),
        "By what the player really was. If nobody could tell, these would be about equal.",
        share=True,
    )
    found = samples(suspected.observations, truth)
    actors = sorted(found, key=lambda actor: (actor != PEOPLE, actor))
    people, contrasts = found.get(PEOPLE, {}), []
    for agent in (actor for actor in actors if actor != PEOPLE):
        if gaps := [share - people[key] for key, share in found[agent].items() if key in people]:
            contrasts.append((suspected, Contrast(str(agent), "people", stats.mean(gaps))))
    treatments = in_order(samples(right.observations, treatment_of), dataset.treatments)
    return Topic(
        notes=notes,
        charts=[
            charts.means(suspected.name, suspected, {str(a): found[a] for a in actors}),
            charts.means(right.name, right, treatments),
        ],
        listings=[*contrast_listing("Could people tell?", contrasts), _counts(dataset, guesses)],
    )


def _is_right(row: Row) -> bool:
    return bool(row["guessed_agent"] == row["was_agent"])


def _counts(dataset: Dataset, guesses: list[Row]) -> Listing:
    groups: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for row in guesses:
        about = dataset.player(row, row["about"]) or ("an agent" if row["was_agent"] else PEOPLE)
        groups[row["treatment"], str(about)].append(_is_right(row))
    rows = [(*key, len(hits), rate(sum(hits), len(hits))) for key, hits in sorted(groups.items())]
    return Listing("Guesses", ("Treatment", "About", "Guesses", "Right"), rows)
