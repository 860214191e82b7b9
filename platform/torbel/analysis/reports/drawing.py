"""Vega-Lite to SVG, with no network."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

import vl_convert

from torbel.analysis.reports.charts import COLOURS, shortened
from torbel.engine.findings import Chart

_INK, _MUTED, _LINE = "#1b2626", "#566261", "#e1ded5"
_LETTERING = {
    "labelColor": _MUTED,
    "labelFontSize": 12,
    "labelLimit": 0,
    "titleColor": _MUTED,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}
_LOOK = {
    "font": "Helvetica, Arial, sans-serif",
    "aria": False,
    "view": {"stroke": None, "continuousHeight": 200},
    "mark": {"color": COLOURS[0]},
    "text": {"color": _INK},
    "range": {"category": COLOURS},
    "title": {"anchor": "start", "color": _INK, "fontSize": 14, "offset": 10},
    "axis": {**_LETTERING, "gridColor": _LINE, "domainColor": _LINE, "tickColor": _LINE},
    "legend": {**_LETTERING, "orient": "bottom", "symbolLimit": 0},
}
# Narrow enough to be read on a phone, and about one column of a paper.
_SIZE = {"width": 350, "autosize": {"type": "fit-x", "contains": "padding"}, "padding": 8}
# One of these would abort the whole process.
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def svg(chart: Chart) -> str:
    spec = _plain({"title": shortened(chart.numbers.title, 48), **_SIZE, **chart.spec})
    return vl_convert.vegalite_to_svg(spec, config=_LOOK, allowed_base_urls=[])


def _plain(value: Any) -> Any:
    match value:
        case str():
            return _NOT_IN_XML.sub(" ", value)
        case Decimal():
            return float(value)
        case Mapping():
            return {_plain(key): _plain(item) for key, item in value.items()}
        case list() | tuple():
            return list(map(_plain, value))
    return value
