"""People and agents drawn together."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from torbel.analysis.reports.blocks import amount
from torbel.analysis.reports.charts import COLOURS, legend_keys, shortened
from torbel.engine.findings import Chart, Listing, Outcome
from torbel.stats.contrasts import Numbers
from torbel.stats.samples import Sample

_MOST_BARS = 11
_PEOPLE = "#8a9493"


def distributions(title: str, outcome: Outcome, samples: Mapping[str, Sample]) -> Chart:
    """Bars side by side. People come first."""
    marks = np.unique(np.concatenate([sample.values for sample in samples.values()]))
    note = outcome.note
    if len(marks) > _MOST_BARS:
        whole = outcome.share and marks[0] >= 0 and marks[-1] <= 1
        least, most = (0, 1) if whole else (marks[0], marks[-1])
        marks = np.linspace(least, most, _MOST_BARS)
        note += " Each value is counted with the nearest mark."
    yes_or_no = outcome.share and set(marks) <= {0, 1}
    labels = [("No", "Yes")[int(mark)] if yes_or_no else _brief(mark, outcome) for mark in marks]
    between = (marks[1:] + marks[:-1]) / 2 - 1e-9
    shares = {
        name: np.bincount(np.searchsorted(between, each.values), each.weights, len(marks))
        for name, each in samples.items()
    }
    keys = legend_keys([*samples])
    spec = {
        "data": {"values": _values(shares, [*legend_keys(labels).values()])},
        "mark": "bar",
        "encoding": {
            "x": {
                "field": "step",
                "sort": None,
                "title": None,
                "axis": {"labelAngle": 0, "labelOverlap": True},
            },
            "xOffset": {"field": "group", "sort": [*keys.values()]},
            "y": _axis("Share of answers", share=True),
            "color": _colours(keys),
        },
    }
    rows = [
        [label, *(amount(s[n], True) for s in shares.values())] for n, label in enumerate(labels)
    ]
    return Chart(spec, Listing(title, ("Value", *samples), rows, note))


def curves(title: str, outcome: Outcome, column: str, samples: Mapping[str, Sample]) -> Chart:
    steps = np.unique(np.concatenate([sample.steps for sample in samples.values()]))
    means = {name: _means_at(steps, sample) for name, sample in samples.items()}
    keys = legend_keys([*samples])
    x = {"field": "step", "type": "quantitative", "title": column.capitalize()}
    spec = {
        "data": {"values": _values(means, steps.tolist())},
        "mark": {"type": "line", "point": True},
        "encoding": {
            "x": x | {"scale": {"zero": False}, "axis": {"tickMinStep": 1, "grid": False}},
            "y": _axis(shortened(outcome.name, 32), outcome.share),
            "color": _colours(keys),
        },
    }
    rows = [
        [
            f"{step:g}",
            *(None if np.isnan(m[n]) else amount(m[n], outcome.share) for m in means.values()),
        ]
        for n, step in enumerate(steps)
    ]
    return Chart(spec, Listing(title, (column.capitalize(), *samples), rows, outcome.note))


def _means_at(steps: Numbers, sample: Sample) -> Numbers:
    there = sample.weights * (steps[:, None] == sample.steps)
    with np.errstate(invalid="ignore"):
        return np.asarray(there @ sample.values / there.sum(1))


def _values(groups: Mapping[str, Any], steps: list[Any]) -> list[dict[str, Any]]:
    keys = legend_keys([*groups])
    return [
        {"group": keys[name], "step": step, "value": float(value)}
        for name, values in groups.items()
        for step, value in zip(steps, values, strict=True)
        if not np.isnan(value)
    ]


def _brief(value: float, outcome: Outcome) -> str:
    return f"{value:.0%}" if outcome.share else f"{round(value, 2):g}"


def _axis(title: str, share: bool) -> dict[str, Any]:
    axis = {"tickCount": 5} | ({"format": ".0%"} if share else {})
    return {"field": "value", "type": "quantitative", "title": title, "axis": axis}


def _colours(keys: Mapping[str, str]) -> dict[str, Any]:
    scale = {"domain": [*keys.values()], "range": [_PEOPLE, *COLOURS]}
    return {"field": "group", "title": None, "scale": scale, "legend": {"direction": "vertical"}}
