"""A section as its template and LaTeX take it: figures drawn, and numbers written."""

import base64
import re
from typing import Any

from django.utils.text import slugify

from torbel.analysis.reports import drawing
from torbel.analysis.reports.blocks import Section, written
from torbel.engine.findings import Chart, Listing

_NUMERIC = re.compile(r"[−–$<\d]|too few societies|no spread|unknown|not tested")
_WORDY_COLUMNS = ("Treatment", "Outcome", "Contrast", "Group", "Seats", "Where", "Change")
_ROWS_IN_ALT = 6


def rendered(section: Section) -> dict[str, Any]:
    topics = [
        {
            "title": topic.title,
            "notes": topic.notes,
            "figures": [_figure(chart) for chart in topic.charts],
            "tables": [_table(listing) for listing in topic.listings],
        }
        for topic in section.topics
    ]
    return {"title": section.title, "topics": topics, "exploratory": section.exploratory}


def _figure(chart: Chart) -> dict[str, Any]:
    numbers = chart.numbers
    short = len(numbers.rows) <= _ROWS_IN_ALT and numbers.columns[0] == "Group"
    gist = "; ".join(f"{row[0]} {written(row[1])}" for row in numbers.rows) + ". " if short else ""
    return {
        "uri": "data:image/svg+xml;base64,"
        + base64.b64encode(drawing.svg(chart).encode()).decode(),
        "file": f"{slugify(numbers.title) or 'figure'}.svg",
        "alt": f"Chart: {numbers.title}. {gist}Its numbers follow in a table.",
        "table": _table(numbers),
    }


def _table(listing: Listing) -> dict[str, Any]:
    """Each cell comes with its column's name, and whether that column is of numbers."""
    rows = [list(map(written, row)) for row in listing.rows]
    numeric = [
        name not in _WORDY_COLUMNS and all(_NUMERIC.match(row[index]) for row in rows)
        for index, name in enumerate(listing.columns)
    ]
    return {
        "title": listing.title,
        "note": listing.note,
        "columns": list(zip(listing.columns, numeric, strict=True)),
        "rows": [list(zip(row, listing.columns, numeric, strict=True)) for row in rows],
    }
