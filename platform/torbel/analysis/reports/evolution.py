"""For any game with generations: each kind's share of the seats, and family trees of strategies."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from torbel.analysis.reports import charts
from torbel.analysis.reports.blocks import Topic
from torbel.analysis.reports.dataset import Dataset, Part
from torbel.analysis.reports.samples import samples
from torbel.engine.findings import Chart, Listing, Observation, Outcome, Row, by_society, society_of
from torbel.studies.free_text import may_hold_peoples_words

_TREES = 3
# Beyond these, a tree cannot be read.
_MOST_SEATS = 16
_MOST_GENERATIONS = 20
_GENERATION_HEIGHT = 46
_HOW_TO_READ = (
    "In a family tree, each row is a generation and each column a seat. A numbered circle is a new "
    "player, and a thick line follows them while they survive. A newcomer reads every survivor's "
    "strategy. The thin line comes from the one whose wording is most like theirs, which is a "
    "likeness and no proof of descent. With no word in common, there is no line."
)


def topic(dataset: Dataset, part: Part) -> Topic:
    lineage = dataset.parts[part].get("lineage", [])
    if not lineage:
        return Topic()
    societies = list(by_society(lineage))
    drawn = _chosen(societies)
    which = (
        f"Family trees are drawn for {len(drawn)} of the {len(societies)} societies: the first of "
        f"each treatment in turn, with at most {_MOST_SEATS} seats, and up to generation "
        f"{_MOST_GENERATIONS}. The export's lineage table has them all."
    )
    kinds = sorted({str(dataset.actor_named(row)) for row in lineage})
    figures = [*_shares(dataset, lineage, kinds), *(_tree(dataset, rows, kinds) for rows in drawn)]
    return Topic("Evolution", [which, _HOW_TO_READ] if drawn else [which], figures)


def _shares(dataset: Dataset, lineage: Sequence[Row], kinds: Sequence[str]) -> Iterator[Chart]:
    for treatment in dataset.treatments:
        rows = [row for row in lineage if row["treatment"] == treatment]
        seated: dict[tuple[Any, ...], Counter[str]] = defaultdict(Counter)
        places = {}
        for row in rows:
            place = *society_of(row), row["generation"]
            seated[place][str(dataset.actor_named(row))] += 1
            places[place] = row
        present = [kind for kind in kinds if any(kind in count for count in seated.values())]
        if len(present) < 2:
            continue
        # A kind that has died out counts as 0.
        seen = [
            Observation({**places[place], "kind": kind}, count[kind] / count.total())
            for kind in present
            for place, count in seated.items()
        ]
        points = samples(seen, lambda one: (one.row["kind"], one.row["generation"]))
        outcome = Outcome("Share of seats", seen, "The mean over societies.", share=True)
        chart = charts.course(outcome, "generation", dict(sorted(points.items())), kinds)
        title, columns = f"Each kind's share: {treatment}", ("Kind", *chart.numbers.columns[1:])
        yield replace(chart, numbers=replace(chart.numbers, title=title, columns=columns))


def _chosen(societies: Sequence[list[Row]]) -> list[list[Row]]:
    """By their order alone, so that no result decides which are shown."""
    earlier: Counter[str] = Counter()
    turns = []
    for rows in societies:
        if max(row["seat"] for row in rows) <= _MOST_SEATS:
            turns.append((earlier[rows[0]["treatment"]], rows))
            earlier[rows[0]["treatment"]] += 1
    return [rows for _, rows in sorted(turns, key=lambda turn: turn[0])[:_TREES]]


def likest(child: Row, parents: Sequence[Row]) -> Row | None:
    """By the share of words in common. A tie goes to the parent who scored more."""

    def words(row: Row) -> set[str]:
        # Chinese has no spaces, so each character counts as a word.
        return set(re.findall(r"[\u4e00-\u9fff]|[^\W\u4e00-\u9fff]+", row["strategy"].casefold()))

    own = words(child)
    kin = [parent for parent in parents if own & words(parent)]
    return max(kin, key=lambda p: len(own & words(p)) / len(own | words(p)), default=None)


def _tree(dataset: Dataset, society: Sequence[Row], kinds: Sequence[str]) -> Chart:
    rows = [row for row in society if row["generation"] <= _MOST_GENERATIONS]
    lives = {row["player"]: row for row in rows}
    keys = charts.legend_keys(kinds)
    # A report is passed around. A person's words may say who they are, and a model may copy them.
    withheld = may_hold_peoples_words(dataset.designs[rows[0]["session"]], rows[0]["treatment"])
    marks, table = [], []
    for life in lives.values():
        kind = str(dataset.actor_named(life))
        parent = likest(life, [lives[player] for player in life["parents"] if player in lives])
        marks.append(
            {
                "player": life["player"],
                "kind": keys[kind],
                "seat": life["seat"],
                "born": life["born"],
                "last": life["generation"],
                "parent_seat": parent["seat"] if parent else None,
                "before": life["born"] - 1,
            }
        )
        words = "(withheld: see the export)" if withheld else life["strategy"]
        span = f"{life['born']} to {life['generation']}"
        table.append([life["player"], kind, span, parent["player"] if parent else None, words])
    colours = {keys[k]: charts.COLOURS[n % len(charts.COLOURS)] for n, k in enumerate(kinds)}
    title = f"Family tree: {rows[0]['treatment']}, society {rows[0]['society']}"
    columns = ("Player", "Kind", "Generations", "Most like", "Strategy")
    return Chart(_drawing(marks, colours), Listing(title, columns, table))


def _drawing(marks: Sequence[Row], colours: Mapping[str, str]) -> charts.Spec:
    seats, last = max(m["seat"] for m in marks), max(m["last"] for m in marks)
    used = {
        kind: colour for kind, colour in colours.items() if any(m["kind"] == kind for m in marks)
    }
    x = {
        "type": "quantitative",
        "axis": None,
        "scale": {"domain": [0.4, seats + 0.6], "nice": False, "zero": False},
    }
    y = {
        "type": "quantitative",
        "title": "Generation",
        "axis": {"values": list(range(1, last + 1)), "format": "d", "domain": False},
        "scale": {"domain": [last + 0.4, 0.6], "nice": False, "zero": False},
    }
    colour = {
        "field": "kind",
        "title": None,
        "scale": {"domain": list(used), "range": list(used.values())},
    }
    birth = {"x": x | {"field": "seat"}, "y": y | {"field": "born"}}
    lettering = {"type": "text", "fontSize": 10, "fontWeight": "bold"}
    circle = {"type": "point", "size": 380, "fill": "white", "opacity": 1, "strokeWidth": 2.5}
    return {
        "height": _GENERATION_HEIGHT * last,
        "data": {"values": marks},
        "layer": [
            {
                "transform": [{"filter": {"field": "parent_seat", "valid": True}}],
                "mark": {"type": "rule", "color": "#566261", "opacity": 0.55},
                "encoding": birth | {"x2": {"field": "parent_seat"}, "y2": {"field": "before"}},
            },
            {
                "mark": {"type": "rule", "strokeWidth": 5, "strokeCap": "round"},
                "encoding": birth | {"y2": {"field": "last"}, "color": colour},
            },
            {"mark": circle, "encoding": birth | {"color": colour}},
            {"mark": lettering, "encoding": birth | {"text": {"field": "player"}}},
        ],
        "config": {"legend": {"direction": "vertical", "symbolSize": 100}},
    }
