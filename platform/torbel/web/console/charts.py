"""The session page's line charts, laid out here and drawn as SVG by a template."""

import math
from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from torbel.history.running_means import Topic, means_of
from torbel.storage.models import Session
from torbel.studies.design import Design

# The plot's edges, in the template's 340 by 190 box.
_LEFT, _RIGHT, _TOP, _BOTTOM = 44, 326, 10, 150
_STYLES = 6
_ARRIVAL_POINTS = 30
_MOST_MARKED = 31

Points = dict[float, float]


@dataclass
class Chart:
    id: str
    title: str
    note: str
    x_name: str
    # A line keeps its place here, and so its style, even while it has no points.
    series: dict[str, Points]
    whole: bool = False

    @cached_property
    def _xs(self) -> list[float]:
        return sorted({x for points in self.series.values() for x in points})

    @cached_property
    def _levels(self) -> list[float]:
        values = [0, *(y for points in self.series.values() for y in points.values())]
        step = _step(max(values) - min(values), 4, self.whole)
        low = math.floor(min(values) / step)
        return [n * step for n in range(low, max(math.ceil(max(values) / step), low + 1) + 1)]

    def x_ticks(self) -> list[tuple[str, str]]:
        first, last = self._xs[0], self._xs[-1]
        step = _step(last - first, 6, whole=True)
        ticks = (n * step for n in range(math.ceil(first / step), math.floor(last / step) + 1))
        return [(self._x(x), _short(x)) for x in ticks]

    def y_ticks(self) -> list[tuple[str, str]]:
        return [(self._y(y), _short(y)) for y in self._levels]

    def lines(self) -> list[dict[str, object]]:
        return [
            {
                "name": name,
                "style": index % _STYLES,
                "points": [(self._x(x), self._y(y)) for x, y in sorted(points.items())],
                "marked": len(points) <= _MOST_MARKED and not self.whole,
            }
            for index, (name, points) in enumerate(self.series.items())
            if points
        ]

    def rows(self) -> list[tuple[str, list[str]]]:
        """The same figures, as a table."""
        drawn = [points for points in self.series.values() if points]
        return [
            (f"{x:g}", [f"{round(p[x], 2):,.12g}" if x in p else "–" for p in drawn])
            for x in self._xs
        ]

    def _x(self, x: float) -> str:
        return _between(x, self._xs[0], self._xs[-1], _LEFT, _RIGHT)

    def _y(self, y: float) -> str:
        return _between(y, self._levels[0], self._levels[-1], _BOTTOM, _TOP)


def charts(session: Session, design: Design) -> list[Chart]:
    means = means_of(session.pk)
    topics: dict[Topic, dict[str, Points]] = defaultdict(
        lambda: {treatment.name: {} for treatment in design.study.treatments}
    )
    for cell, mean in means.latest(session).items():
        topics[cell.topic][cell.treatment][cell.round] = mean
    return _arrivals(session) + [
        Chart(
            f"chart-{index}",
            f"Mean {topic.ask.replace('_', ' ')}, {'people' if topic.by_people else 'agents'}",
            f"Part {topic.part}: {design.study.parts[topic.part - 1].label}"
            + (". Still counting." if means.behind else ""),
            "Round",
            topics[topic],
        )
        for index, topic in enumerate(sorted(topics, key=lambda t: (t.part, t.ask, -t.by_people)))
    ]


def _arrivals(session: Session) -> list[Chart]:
    arrivals = session.participants.order_by("arrived").values_list("arrived", flat=True)
    minutes = [(at - session.created).total_seconds() / 60 for at in arrivals]
    if not minutes:
        return []
    step = _step(minutes[-1], _ARRIVAL_POINTS, whole=True)
    marks = (n * step for n in range(math.ceil(minutes[-1] / step) + 1))
    counts: Points = {mark: bisect_right(minutes, mark) for mark in marks}
    title, x_name = "Arrivals", "Minutes since opening"
    return [Chart("arrivals", title, "People so far", x_name, {"People": counts}, whole=True)]


def _step(span: float, most: int, whole: bool) -> float:
    """The smallest round step that covers the span in that many."""
    if span <= 0 or (whole and span <= most):
        return 1
    unit = 10.0 ** math.floor(math.log10(span / most))
    return next(unit * n for n in (1, 2, 5, 10, 20) if unit * n * most >= span)


def _between(value: float, low: float, high: float, start: int, end: int) -> str:
    share = (value - low) / (high - low) if high > low else 0.5
    return f"{start + share * (end - start):.1f}"


def _short(number: float) -> str:
    for size, suffix in ((1e9, "bn"), (1e6, "m"), (1e3, "k")):
        if abs(number) >= size:
            return f"{number / size:g}{suffix}"
    return f"{number:g}"
