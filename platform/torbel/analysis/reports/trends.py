"""Change over generations: each outcome's trend, and its recovery after a change is undone."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from math import isclose
from statistics import fmean, linear_regression
from typing import Any

from torbel import stats
from torbel.analysis.reports.blocks import Topic, contrast_listing
from torbel.analysis.reports.dataset import Dataset
from torbel.analysis.reports.samples import Contrast, Sample, samples, treatment_of
from torbel.engine.findings import Observation, Outcome

# By society, its mean in each finished generation.
Paths = dict[tuple[str, int], dict[int, float]]

_TREND = (
    "A straight line is fitted to each society's finished generations, and the slopes are tested "
    "against 0. A rise and a fall can cancel, so read it beside the curves."
)
_RECOVERY = (
    "“During − before” is the change's effect, “after − during” the way back, and “after − before” "
    "what remains. A large p there does not show a full recovery: the interval says how much may "
    "remain. Invaders' own results are left out. A row that is “net of” an unchanged treatment "
    "allows for drift over time, and any other does not."
)
_STEPS = (("during", "before"), ("after", "during"), ("after", "before"))


def topic(dataset: Dataset, outcomes: Sequence[Outcome]) -> Topic:
    trends = [(o, found) for o in outcomes for found in _trends(dataset, o)]
    recoveries = [(o, found) for o in outcomes for found in _recoveries(dataset, o)]
    listings = contrast_listing("Trends", trends, _TREND, ("Treatment", "Change per generation"))
    listings += contrast_listing("Recovery after a change", recoveries, _RECOVERY)
    return Topic("Over generations", listings=listings)


def _paths(dataset: Dataset, observations: Sequence[Observation], treatment: str) -> Paths:
    def generation(seen: Observation) -> int | None:
        counts = treatment_of(seen) == treatment and seen.row.get("generation")
        return seen.row["generation"] if counts and dataset.finished(seen.row) else None

    paths: Paths = defaultdict(dict)
    for number, sample in samples(observations, generation).items():
        for society, value in sample.items():
            paths[society][number] = value
    return paths


def _trends(dataset: Dataset, outcome: Outcome) -> Iterator[Contrast]:
    if len({seen.row.get("generation") for seen in outcome.observations}) < 2:
        return
    for treatment in dataset.treatments:
        paths = _paths(dataset, outcome.observations, treatment).values()
        if slopes := [_slope(path) for path in paths if len(path) > 1]:
            yield Contrast(treatment, "", stats.mean(slopes))


def _slope(path: Mapping[int, float]) -> float:
    # Rounding errors in a flat path must not be tested as if they were a trend.
    flat = isclose(min(path.values()), max(path.values()))
    return 0 if flat else linear_regression([*path], [*path.values()]).slope


def _recoveries(dataset: Dataset, outcome: Outcome) -> Iterator[Contrast]:
    rows = {treatment_of(seen): seen.row for seen in outcome.observations}
    settings = {name: dataset.settings(rows[name]) for name in dataset.treatments if name in rows}
    unchanged = [name for name in settings if not settings[name].get("schedule")]
    for treatment in (name for name in settings if name not in unchanged):
        founders = dataset.lineup(treatment)
        invaders = {
            name for change in settings[treatment]["schedule"] for name in change["invaders"]
        }
        invaders -= {actor.agent for actor in founders}
        residents = [
            seen
            for seen in outcome.observations
            if not (actor := dataset.player(seen.row, seen.player)) or actor.agent not in invaders
        ]
        paths = _paths(dataset, residents, treatment)
        like = dataset.conditions(treatment, "schedule")
        control = next((n for n in unchanged if dataset.conditions(n, "schedule") == like), "")
        usual = _paths(dataset, outcome.observations, control)
        for periods in _periods(settings[treatment]):
            name = f"{treatment}, {_span(periods['during'])}"
            for later, earlier in _STEPS:
                gaps, drift = (_gaps(each, periods, later, earlier) for each in (paths, usual))
                if gaps and drift:
                    estimate = stats.compare(gaps.values(), drift.values())
                    yield Contrast(f"{name}: {later}", f"{earlier}, net of {control}", estimate)
                elif gaps:
                    yield Contrast(f"{name}: {later}", earlier, stats.mean(gaps.values()))


def _periods(settings: Mapping[str, Any]) -> Iterator[dict[str, range]]:
    """For each change that is undone, if the same other changes hold before it and after it.
    Those two periods reach as far as the nearest other change."""
    end = settings["generations"] + 1
    spans = [
        range(c["generation"], c["until"] + 1 if c["until"] else end) for c in settings["schedule"]
    ]
    edges = {1, end, *(edge for span in spans for edge in (span.start, span.stop))}
    for during in dict.fromkeys(spans):
        alike = all((during.start - 1 in span) == (during.stop in span) for span in spans)
        if alike and during.stop < end:
            before = range(max(edge for edge in edges if edge < during.start), during.start)
            after = range(during.stop, min(edge for edge in edges if edge > during.stop))
            yield {"before": before, "during": during, "after": after}


def _gaps(paths: Paths, periods: Mapping[str, range], later: str, earlier: str) -> Sample:
    """Of the societies that have all three periods, so that the three contrasts add up."""
    gaps = {}
    for society, path in paths.items():
        values = {name: [path[n] for n in span if n in path] for name, span in periods.items()}
        if all(values.values()):
            one, other = fmean(values[later]), fmean(values[earlier])
            gaps[society] = 0 if isclose(one, other) else one - other
    return gaps


def _span(generations: range) -> str:
    first, last = generations[0], generations[-1]
    return f"generation {first}" if first == last else f"generations {first} to {last}"
