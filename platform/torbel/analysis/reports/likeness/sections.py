"""The scorecard, and each game's figures and tables."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import TypeVar, get_args

from torbel.analysis.reports.blocks import NOTHING, Section, Topic, amount, interval
from torbel.analysis.reports.dataset import Dataset, Part
from torbel.analysis.reports.likeness import figures
from torbel.analysis.reports.likeness.comparisons import Comparison, comparisons
from torbel.analysis.reports.likeness.sides import Sides
from torbel.engine.findings import Chart, Listing
from torbel.stats import Estimate
from torbel.stats.likeness import MARGIN, Verdict

Key = TypeVar("Key", bound=Hashable)

_ASPECTS = {
    "effect": "Treatment effects",
    "distribution": "Distributions",
    "response": "Responses",
    "path": "Paths over time",
}
_MOST_COLUMNS = 5


def of_models(dataset: Dataset) -> list[Section]:
    """For the report. None unless a model has people to be compared with."""
    if not any(design.models for design in dataset.designs.values()):
        return []
    found = [
        c for c in comparisons(Sides(dataset), MARGIN, "model") if c.judged.distance is not None
    ]
    more = Topic(notes=["The command “torbel likeness” draws each of these, with its interval."])
    return [Section("How like people", [scorecard(found, MARGIN), more])] if found else []


def scorecard(found: Sequence[Comparison], margin: float) -> Topic:
    agents = _by(found, lambda each: str(each.cell.actor))
    totals: list[list[str | float]] = []
    for agent, own in agents.items():
        aspects = _by(own, lambda each: each.aspect)
        for aspect in (aspect for aspect in _ASPECTS if aspect in aspects):
            verdicts = Counter(each.judged.verdict for each in aspects[aspect])
            totals.append([agent, _ASPECTS[aspect], *(verdicts[v] for v in get_args(Verdict))])
    listings = [Listing("Verdicts", ("Agent", "Aspect", "Like", "Unlike", "Undecided"), totals)]
    for start in range(0, len(agents), _MOST_COLUMNS):
        shown = [*agents][start : start + _MOST_COLUMNS]
        theirs = (each for each in found if str(each.cell.actor) in shown)
        rows = [
            [*key, *(_verdicts([e for e in row if str(e.cell.actor) == agent]) for agent in shown)]
            for key, row in _by(
                theirs, lambda e: (f"{_game(e)}: {e.measure}", e.people.name)
            ).items()
        ]
        listings.append(Listing("By measure", ("Measure", "Against", *shown), rows))
    note = (
        "Each number is a distance from people, in their standard deviations. “Like” means that "
        f"it is shown to be under {margin:g}, and “unlike” that it is shown to be over."
    )
    return Topic(notes=[note], listings=listings)


def games(found: Sequence[Comparison]) -> Iterator[Section]:
    for game, own in _by(found, _game).items():
        notes = [*dict.fromkeys(each.people.note for each in own if each.people.note)]
        aspects = _by(own, lambda each: each.aspect)
        topics = [
            Topic(title, charts=[*_charts(aspects[key])], listings=[_listing(aspects[key], title)])
            for key, title in _ASPECTS.items()
            if key in aspects
        ]
        yield Section(game, [Topic(notes=notes), *topics])


def _charts(found: Sequence[Comparison]) -> Iterator[Chart]:
    drawable = (each for each in found if len(each.samples) == 2)
    for (title, people), own in _by(drawable, lambda e: (e.measure, e.people.name)).items():
        first = own[0]
        agents = {_who(each, own): each.samples[0] for each in own}
        named = f"people, {people}" if first.people.published else people
        samples = {named: first.samples[1], **agents}
        if len({each.people.name for each in found if each.measure == title}) > 1:
            title += f": {people}"
        if first.along:
            yield figures.curves(title, first.outcome, first.along, samples)
        else:
            yield figures.distributions(title, first.outcome, samples)


def _listing(found: Sequence[Comparison], title: str) -> Listing:
    rows = [_row(each, _who(each, found)) for each in found]
    cells = [[*row.values()] for row in rows]
    return Listing(f"{title}, judged", [*rows[0]], cells, "Brackets hold 95% intervals.")


def _row(found: Comparison, who: str) -> dict[str, str | None]:
    judged, share, (own, theirs) = found.judged, found.outcome.share, found.sizes
    row: dict[str, str | None] = {"Measure": found.measure, "Agent": who}
    if found.aspect == "effect":
        effects = (_with_interval(each, share, " pp") for each in found.effects)
        row |= zip(("Effect on the agent", "Effect on people"), effects, strict=True)
    if found.aspect == "distribution":
        means = (amount(mean, share) for mean in found.means)
        row |= zip(("Agent’s mean", "People’s mean"), means, strict=True)
        row["Spread ratio"] = _with_interval(found.spread_ratio)
    row["Units"] = f"{own:,} and {theirs:,}" if theirs else f"{own:,}"
    distance = None if judged.distance is None else Estimate(judged.distance, (), judged.interval)
    row["Distance"] = _with_interval(distance)
    if found.aspect != "effect":
        row["Floor"] = None if judged.floor is None else f"{judged.floor:.2f}"
    return row | {
        "Verdict": f"{judged.verdict}. {judged.reason}" if judged.reason else judged.verdict
    }


def _with_interval(found: Estimate | None, share: bool = False, unit: str = "") -> str | None:
    if found is None:
        return None
    value = amount(found.value, share, unit, 0.1)
    return f"{value} ({interval(found, share, '')})" if found.interval else value


def _verdicts(found: Sequence[Comparison]) -> str:
    def worded(each: Comparison) -> str:
        distance = each.judged.distance
        words = each.judged.verdict + (
            "" if distance is None else f", {amount(distance, False, beside=0.1)}"
        )
        return f"{each.treatment}: {words}" if len(found) > 1 else words

    return "; ".join(map(worded, found)) or NOTHING


def _who(found: Comparison, among: Sequence[Comparison]) -> str:
    """With its treatment and its people, where it has several."""
    own = [each for each in among if each.cell.actor == found.cell.actor]
    words = str(found.cell.actor)
    if found.aspect == "effect" or len({each.treatment for each in own}) > 1:
        words += f" in {found.treatment}"
    if len({each.people.name for each in own if each.treatment == found.treatment}) > 1:
        words += f", against {found.people.name}"
    return words


def _game(found: Comparison) -> str:
    return Part(0, found.cell.game).title


def _by(
    found: Iterable[Comparison], key: Callable[[Comparison], Key]
) -> dict[Key, list[Comparison]]:
    groups: dict[Key, list[Comparison]] = defaultdict(list)
    for each in found:
        groups[key(each)].append(each)
    return dict(groups)
