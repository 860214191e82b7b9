"""Vega-Lite to SVG, with no network."""

import re

import msgspec
import vl_convert

from torbel.engine.findings import Chart
from torbel.reports.charts import COLOURS

_INK, _MUTED, _LINE = "#1b2626", "#566261", "#e1ded5"
_LETTERING = {
    "labelColor": _MUTED,
    "labelFontSize": 12,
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
    "title": {"anchor": "start", "color": _INK, "fontSize": 14, "offset": 10, "limit": 340},
    "axis": {**_LETTERING, "gridColor": _LINE, "domainColor": _LINE, "tickColor": _LINE},
    "legend": {**_LETTERING, "orient": "bottom", "labelLimit": 270, "symbolLimit": 0},
}
# Narrow enough to be read on a phone, and about one column of a paper.
_SIZE = {"width": 350, "autosize": {"type": "fit-x", "contains": "padding"}, "padding": 8}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode


def svg(chart: Chart) -> str:
    spec = _encode({"title": chart.numbers.title, **_SIZE, **chart.spec}).decode()
    return _NOT_IN_XML.sub(
        " ", vl_convert.vegalite_to_svg(spec, config=_LOOK, allowed_base_urls=[])
    )
