"""How well people told agents from people, where seats were hidden."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from operator import itemgetter
from statistics import NormalDist, fmean

from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic, amount, contrast_listing, rate
from torbel.analysis.reports.dataset import PEOPLE, Actor, Dataset, in_kind_order
from torbel.analysis.reports.samples import (
    Contrast,
    Sample,
    against,
    in_order,
    samples,
    treatment_of,
)
from torbel.engine.findings import (
    UNCHOSEN,
    Listing,
    Observation,
    Outcome,
    Row,
    observed,
    society_of,
)

_TESTS = (
    "Sensitivity is 0 by chance, however ready people are to say “program”. Bias is that "
    "readiness: above 0 they lean to “program”, and below 0 to “person”."
)
_SIGNAL = (
    "A hit is an agent taken for a program, and a false alarm is a person taken for one. By "
    "chance, balanced accuracy is 50% and d-prime is 0. A criterion below 0 leans to “program”. "
    "These come from the mean rates of societies, and a rate of 0% or 100% gives no d-prime."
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
    suspected = Outcome(
        "Taken for a program",
        observed(_comparable(dataset, guesses), itemgetter("guessed_agent"), player=None),
        "By what the player really was. If nobody could tell, these would be about equal.",
        share=True,
    )
    found = samples(suspected.observations, truth)
    actors = in_kind_order(found)
    treatments = in_order(samples(right.observations, treatment_of), dataset.treatments)
    return Topic(
        notes=notes,
        charts=[
            charts.means(suspected.name, suspected, {str(a): found[a] for a in actors}),
            charts.means(right.name, right, treatments),
        ],
        listings=[*_detection(suspected, found), _counts(dataset, guesses)],
    )


def _comparable(dataset: Dataset, guesses: list[Row]) -> list[Row]:
    """Guesses in a society of people alone count only if its people were told the same as those
    who faced agents. A true count of the agents would give the answer away."""

    def told(row: Row) -> tuple[str, bool]:
        chosen = dataset.design_with(row["treatment"]).study.treatment(row["treatment"])
        counted = chosen.disclosure == "count" and chosen.claimed_agents is None
        return dataset.conditions(chosen.name, "players", "pool"), counted

    societies = {society_of(row): row for row in guesses}
    mixed = {society_of(row) for row in guesses if row["was_agent"]}
    statements = {told(societies[society]) for society in mixed}
    fair = {
        society
        for society, row in societies.items()
        if society in mixed or (statements == {told(row)} and not told(row)[1])
    }
    return [row for row in guesses if society_of(row) in fair] or guesses


def _detection(suspected: Outcome, found: Mapping[Actor, Sample]) -> list[Listing]:
    """The tests are on rates. A d-prime for each society would need a correction for rates of 0
    and 1, which finds sensitivity in people who call everyone a program."""
    if not (alarms := found.get(PEOPLE)):
        return []
    cleared = {society: 1 - rate for society, rate in alarms.items()}
    sensitivity, bias = (replace(suspected, name=name) for name in ("Sensitivity", "Bias"))
    agents = {str(actor): found[actor] for actor in in_kind_order(found) if actor != PEOPLE}
    contrasts = [
        (outcome, Contrast(f"{agent} {verb}", f"people {verb}", estimate))
        for outcome, verb, people in (
            (sensitivity, "suspected", alarms),
            (bias, "judged rightly", cleared),
        )
        for agent, hits in agents.items()
        for estimate in against(hits, people)
    ]
    rows = [_signal(agent, hits, alarms) for agent, hits in agents.items()]
    columns = ("Agent", "Hits", "False alarms", "Balanced accuracy", "d-prime", "Criterion")
    summary = [Listing("Signal detection", columns, rows, _SIGNAL)] if rows else []
    return [*contrast_listing("Could people tell?", contrasts, _TESTS), *summary]


def _signal(agent: str, hits: Sample, alarms: Sample) -> list[str | float | None]:
    both = hits.keys() & alarms.keys()
    hit, alarm = (fmean(rates[society] for society in both or rates) for rates in (hits, alarms))
    shares = [amount(share, True) for share in (hit, alarm, (hit + 1 - alarm) / 2)]
    if not (0 < hit < 1 and 0 < alarm < 1):
        return [agent, *shares, None, None]
    signal, noise = map(NormalDist().inv_cdf, (hit, alarm))
    return [agent, *shares, signal - noise, -(signal + noise) / 2]


def _is_right(row: Row) -> bool:
    return bool(row["guessed_agent"] == row["was_agent"])


def _counts(dataset: Dataset, guesses: list[Row]) -> Listing:
    groups: dict[tuple[str, str], list[bool]] = defaultdict(list)
    for row in guesses:
        about = dataset.player(row, row["about"]) or ("an agent" if row["was_agent"] else PEOPLE)
        groups[row["treatment"], str(about)].append(_is_right(row))
    rows = [(*key, len(hits), rate(sum(hits), len(hits))) for key, hits in sorted(groups.items())]
    return Listing("Guesses", ("Treatment", "About", "Guesses", "Right"), rows)
