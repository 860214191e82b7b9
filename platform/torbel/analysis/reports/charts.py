"""The two standard figures, as Vega-Lite specs. Users' words go in as data, never as code."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import gcd
from typing import Any

from torbel import stats
from torbel.analysis.reports.blocks import amount, interval
from torbel.analysis.reports.samples import Group, Sample
from torbel.engine.findings import Baseline, Chart, Listing, Outcome
from torbel.stats import Estimate

# After Okabe and Ito's colours for colour-blind readers. Lines differ in their marks too.
COLOURS = ["#11605b", "#d55e00", "#56b4e9", "#cc79a7", "#e69f00", "#0072b2", "#000000"]
_SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down"]
_DASHES = [[8, 4], [2, 3], [8, 3, 2, 3], [4, 7], [14, 3], [2, 2, 2, 7]]
_GREY = "#566261"
_ROW_HEIGHT = 50
_MOST_DOTS = 200
# Lines this close, as a share of the axis, cannot be told apart.
_NEAR = 0.01
_COLUMNS = ("Mean", "95% interval", "Societies")

Spec = dict[str, Any]


def means(
    title: str, outcome: Outcome, groups: Mapping[str, Sample], baselines: Sequence[Baseline] = ()
) -> Chart:
    """A row for each group: its societies, their mean and its interval."""
    estimates = _estimates(outcome, groups)
    rows = [
        {"label": f"{shortened(name)}: {amount(estimate.value, outcome.share)}", **_point(estimate)}
        for name, estimate in estimates.items()
    ]
    rows += [
        {
            "label": f"{shortened(b.title)}: {amount(b.value, outcome.share)}",
            "published": b.value,
        }
        for b in baselines
    ]
    rows = [{"row": index, **row} for index, row in enumerate(rows)]
    dots = [
        {"row": index, "value": value}
        for index, sample in enumerate(groups.values())
        if len(sample) <= _MOST_DOTS
        for value in sample.values()
    ]
    label = {"type": "text", "align": "left", "dy": -14, "fontSize": 12}
    diamond = {"type": "point", "shape": "diamond", "size": 110, "color": COLOURS[1], "opacity": 1}

    def along(column: str) -> Spec:
        return {"x": _measure(column, outcome) | {"title": None}}

    spec = {
        "height": _ROW_HEIGHT * len(rows),
        "data": {"values": rows},
        "encoding": {
            "y": {
                "field": "row",
                "type": "quantitative",
                "axis": None,
                "scale": {"domain": [len(rows) - 0.55, -0.55], "nice": False},
            }
        },
        "layer": [
            {
                "data": {"values": dots},
                "mark": {
                    "type": "circle",
                    "size": 26,
                    "color": _GREY,
                    "opacity": 0.4,
                    "yOffset": 9,
                },
                "encoding": along("value"),
            },
            {
                "mark": {"type": "rule", "strokeWidth": 2, "color": COLOURS[0]},
                "encoding": along("low") | {"x2": {"field": "high"}},
            },
            {"mark": {"type": "circle", "size": 100, "opacity": 1}, "encoding": along("value")},
            {"mark": diamond, "encoding": along("published")},
            {"mark": label, "encoding": {"x": {"value": 2}, "text": {"field": "label"}}},
        ],
    }
    numbers: list[Sequence[Any]] = [(name, *_cells(e, outcome)) for name, e in estimates.items()]
    numbers += [(b.title, amount(b.value, outcome.share), None, None) for b in baselines]
    return Chart(spec, Listing(title, ("Group", *_COLUMNS), numbers, outcome.note))


def course(
    outcome: Outcome, column: str, points: Mapping[tuple[str, int], Sample], order: Sequence[str]
) -> Chart:
    """A line for each treatment, in a band for its interval. Its place in `order` gives its look,
    which is then the same in every figure."""
    estimates = _estimates(outcome, points)
    names = list(dict.fromkeys(name for name, _ in points))
    keys, layers = legend_keys(names), _layers(estimates, names)
    domain = list(keys.values())
    published = [b for b in outcome.baselines if b.curves.get(column)]
    steps = {step for _, step in points}.union(*(b.curves[column] for b in published))

    def styled(styles: Sequence[str]) -> Spec:
        theirs = [styles[order.index(name) % len(styles)] for name in names]
        return {"field": "group", "title": None, "scale": {"domain": domain, "range": theirs}}

    colour, shape = styled(COLOURS), styled(_SHAPES)
    y = _measure("value", outcome) | {"title": shortened(outcome.name, 32)}
    spec = {
        "data": {
            "values": [
                {"group": keys[g], "step": s, **_point(e), **_girth(layers[g])}
                for (g, s), e in estimates.items()
            ]
        },
        "encoding": {
            "x": {
                "field": "step",
                "type": "quantitative",
                "title": column.capitalize(),
                "scale": {"zero": False, "nice": False, "padding": 8},
                "axis": {"format": "d", "grid": False, "values": _ticks(sorted(steps))},
            },
        },
        "layer": [
            *([_curves(published, column, y)] if published else []),
            {
                "mark": {"type": "area", "opacity": 0.14},
                "encoding": {
                    "y": y | {"field": "low"},
                    "y2": {"field": "high"},
                    "color": colour | {"legend": None},
                },
            },
            {
                "mark": {"type": "line", "strokeJoin": "round"},
                "encoding": {"y": y, "color": colour | {"legend": None}, "size": _as_is("width")},
            },
            {
                "mark": {"type": "point", "filled": True, "opacity": 1},
                "encoding": {"y": y, "color": colour, "shape": shape, "size": _as_is("area")},
            },
        ],
        "resolve": {"scale": {"color": "independent", "shape": "independent"}},
        "config": {"legend": {"direction": "vertical", "layout": {"direction": "vertical"}}},
    }
    numbers: list[Sequence[Any]] = [(*key, *_cells(e, outcome)) for key, e in estimates.items()]
    numbers += [
        (b.title, step, amount(value, outcome.share), None, None)
        for b in published
        for step, value in b.curves[column].items()
    ]
    credits = dict.fromkeys(f"Dashed lines are from {b.credit}" for b in published if b.credit)
    covered = ["A line that others cover is drawn wider."] if any(layers.values()) else []
    note = " ".join([outcome.note, *covered, *credits])
    columns = ("Treatment", column.capitalize(), *_COLUMNS)
    title = f"{outcome.name}{',' * (',' in outcome.name)} by {column}"
    return Chart(spec, Listing(title, columns, numbers, note))


def _estimates(outcome: Outcome, groups: Mapping[Group, Sample]) -> dict[Group, Estimate]:
    """A share's interval stops at its limits. The true mean is within them, so it is covered as
    often as before."""
    estimates = {name: stats.mean(sample.values()) for name, sample in groups.items()}
    if _keeps_limits(outcome):
        least, most = outcome.limits
        for name, estimate in estimates.items():
            if estimate.interval:
                low, high = estimate.interval
                estimates[name] = replace(estimate, interval=(max(low, least), min(high, most)))
    return estimates


def _keeps_limits(outcome: Outcome) -> bool:
    least, most = outcome.limits
    return outcome.share and all(least <= seen.value <= most for seen in outcome.observations)


def _layers(estimates: Mapping[tuple[str, int], Estimate], names: Sequence[str]) -> dict[str, int]:
    """How deep each line lies under those drawn after it. 0 if most of it shows."""
    values = [0, *(estimate.value for estimate in estimates.values())]
    near = _NEAR * (max(values) - min(values))
    lines = {name: {s: e.value for (g, s), e in estimates.items() if g == name} for name in names}
    layers: dict[str, int] = {}
    for name, line in reversed(lines.items()):
        above = [
            (step, layers[other])
            for other in layers
            for step in line.keys() & lines[other].keys()
            if abs(line[step] - lines[other][step]) <= near
        ]
        hidden = 2 * len({step for step, _ in above}) > len(line)
        layers[name] = 1 + max(layer for _, layer in above) if hidden else 0
    return layers


def _girth(layer: int) -> Spec:
    return {"width": 2 + 3.5 * layer, "area": (6.5 + 5 * layer) ** 2}


def _as_is(column: str) -> Spec:
    return {"field": column, "type": "nominal", "scale": None, "legend": None}


def _curves(published: Sequence[Baseline], column: str, y: Spec) -> Spec:
    """Too many to tell apart are all drawn alike, and only the table names them."""
    few = len(published) <= len(_DASHES)
    names = [
        shortened(b.title) + " " * count if few else b.kind for count, b in enumerate(published)
    ]
    values = [
        {"curve": count, "name": names[count], "step": step, "value": value}
        for count, baseline in enumerate(published)
        for step, value in baseline.curves[column].items()
    ]
    dashes = {
        "field": "name",
        "title": None,
        "scale": {"domain": list(dict.fromkeys(names)), "range": _DASHES},
        "legend": {"symbolSize": 700, "symbolStrokeColor": _GREY},
    }
    return {
        "data": {"values": values},
        "mark": {"type": "line", "color": _GREY, "strokeWidth": 1.2 if few else 0.6},
        "encoding": {"y": y, "detail": {"field": "curve"}, "strokeDash": dashes},
    }


def legend_keys(names: Sequence[str]) -> dict[str, str]:
    """Spaces keep shortened names apart, and keep Vega from failing on one like "constructor"."""
    return {name: shortened(name) + " " * count for count, name in enumerate(names, 1)}


def shortened(text: str, most: int = 44) -> str:
    """Vega's own limits cut an emoji in half, and then fail."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[1 - most // 2 :]}"


def _ticks(steps: list[int]) -> list[int]:
    first, last = steps[0], steps[-1]
    apart = gcd(*(step - first for step in steps)) or 1
    return list(range(first, last + 1, apart * ((last - first) // apart // 12 + 1)))


def _point(estimate: Estimate) -> Spec:
    low, high = estimate.interval or (None, None)
    return {"value": estimate.value, "low": low, "high": high}


def _cells(estimate: Estimate, outcome: Outcome) -> tuple[str, str, int]:
    share = outcome.share
    return amount(estimate.value, share), interval(estimate, share), estimate.societies[0]


def _measure(column: str, outcome: Outcome) -> Spec:
    channel: Spec = {"field": column, "type": "quantitative", "axis": {"tickCount": 5}}
    if outcome.share:
        channel["axis"] |= {"format": ".0%"}
        if outcome.limits == (0, 1) and _keeps_limits(outcome):
            channel["scale"] = {"domain": [0, 1], "clamp": True}
    return channel
