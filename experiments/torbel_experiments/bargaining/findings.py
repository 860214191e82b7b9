"""Bargaining in the report."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter

from torbel.engine.findings import (
    UNCHOSEN,
    Baseline,
    Chart,
    Evidence,
    Finding,
    Listing,
    Outcome,
    Row,
    observed,
)
from torbel_experiments.bargaining import claims, measures
from torbel_experiments.bargaining.splits import KINDS, PLURALS, counts_in

_LEWIS = "lewis2017"
_CREDIT = (
    "Lewis, Yarats, Dauphin, Parikh and Batra 2017, CC BY-NC 4.0. Pairs of MTurk workers who "
    "talked in free text. Their disconnections count as no deal."
)
_MACHINE_READ = "machine-read"
_BY_RULE = " It is read from the messages by rule, which is sometimes wrong."
_NEGOTIATION = ("session", "society", "generation", "play", "round", "pair")
_negotiation, _side = itemgetter(*_NEGOTIATION), itemgetter(*_NEGOTIATION, "seat")


def findings(evidence: Evidence) -> Iterator[Finding]:
    every = evidence.rows("bargaining")
    rows = list(filter(measures.is_finished, every))
    if cut := (len(every) - len(rows)) // 2:
        yield f"Negotiations that a time-out or a failure cut short are left out: {cut:,}."
    yield Outcome(
        "Agreement",
        observed(rows, measures.is_deal),
        "The share of negotiations that ended in a deal.",
        share=True,
        baselines=_people(evidence, "agreement"),
        shared=True,
    )
    yield Outcome(
        "Pareto-optimal deals",
        observed(rows, itemgetter("pareto")),
        "The share of deals that no other split improves for one side at no cost to the other.",
        share=True,
        baselines=_people(evidence, "pareto"),
        shared=True,
    )
    yield Outcome(
        "Score",
        observed(rows, itemgetter("score")),
        "A player's points in a negotiation, with 0 for no deal.",
        baselines=_people(evidence, "score_all"),
    )
    yield Outcome(
        "Score in deals",
        observed(filter(measures.is_deal, rows), itemgetter("score")),
        "A player's points where there was a deal.",
        baselines=_people(evidence, "score_agreed"),
    )
    yield Outcome(
        "Turns", observed(rows, itemgetter("turns")), "The length of a talk.", shared=True
    )
    yield from _tactics(rows, evidence)
    if deals := list(filter(measures.is_deal, rows)):
        yield _splits(deals)
    if rows:
        yield _pairings(rows, evidence.rows("bargaining_turns"))


def _tactics(rows: Sequence[Row], evidence: Evidence) -> Iterator[Outcome]:
    """Only of players who made all their own moves: a missed turn is no decision to stay, to be
    honest or to give way."""
    turns = evidence.rows("bargaining_turns")
    absent = {_side(turn) for turn in turns if turn["source"] in (*UNCHOSEN, "substitute")}
    own = [row for row in rows if _side(row) not in absent]
    yield Outcome(
        "Walking away",
        observed(own, itemgetter("walked_away")),
        "The share of a player's negotiations in which they declared no deal.",
        share=True,
    )
    talks: dict[object, list[Row]] = defaultdict(list)
    for turn in turns:
        talks[_negotiation(turn)].append(turn)
    own = [
        _machine_read(row, talks[_negotiation(row)]) if evidence.language(row) == "en" else row
        for row in own
    ]
    # Offers that were read from free text are never pooled with structured ones.
    for labelled in dict.fromkeys(row["labelled"] for row in own):
        known = [row for row in own if row["labelled"] == labelled]
        mark = f" ({labelled})" if labelled else ""
        how = _BY_RULE if labelled == _MACHINE_READ else ""
        yield Outcome(
            f"Feigned interest{mark}",
            observed(filter(_could_feign, known), itemgetter("feigned_interest")),
            "Where a kind was worth 0 to a player, how often they claimed it and later settled "
            "for fewer of it. It shows no intent." + how,
            share=True,
        )
        yield Outcome(
            f"Stubbornness{mark}",
            observed(known, itemgetter("stubbornness")),
            "How many times in a negotiation a player repeated a demand that had been refused."
            + how,
        )


def _machine_read(row: Row, talk: Sequence[Row]) -> Row:
    """Where the tactics are unknown, and some claim of the player's can be read."""
    pool = counts_in(row)
    turns = [(turn["seat"] == row["seat"], str(turn["message"])) for turn in talk]
    readable = any(mine and claims.read_claim(pool, words) for mine, words in turns)
    if row["labelled"] or row["stubbornness"] is not None or not readable:
        return row
    take = tuple(row[f"take_{kind}"] for kind in PLURALS)
    values = tuple(row[f"value_{kind}"] for kind in KINDS)
    read = claims.tactics(pool, values, turns, None if None in take else take)
    tactics = {"feigned_interest": read.feigned, "stubbornness": read.stubbornness}
    return {**row, **tactics, "labelled": _MACHINE_READ}


def _could_feign(row: Row) -> bool:
    return not all(row[f"value_{kind}"] for kind in KINDS)


def _people(evidence: Evidence, measure: str) -> list[Baseline]:
    return [
        Baseline(_LEWIS, "Lewis et al. 2017", file[measure], _CREDIT)
        for file in evidence.baselines.get(_LEWIS, ())
        if file[measure] is not None
    ]


def _splits(deals: Sequence[Row]) -> Chart:
    first = (row for row in deals if row["seat"] == row["pair"])
    counts = Counter(tuple(sorted((row["score"], row["partner_score"]))) for row in first)
    columns = ("Lower score", "Higher score", "Deals")
    numbers = [(*scores, count) for scores, count in sorted(counts.items())]
    scale = {"domain": [0, max(high for _, high, _ in numbers)], "padding": 14, "nice": False}
    sizes = sorted({1, max(counts.values())})
    spec = {
        "data": {"values": [dict(zip(columns, row, strict=True)) for row in numbers]},
        "mark": "circle",
        "encoding": {
            "x": {"field": "Higher score", "type": "quantitative", "scale": scale},
            "y": {"field": "Lower score", "type": "quantitative", "scale": scale},
            "size": {"field": "Deals", "type": "quantitative", "legend": {"values": sizes}},
        },
    }
    note = "The two scores of each deal, over all treatments."
    return Chart(spec, Listing("How deals were split", columns, numbers, note))


def _pairings(rows: Sequence[Row], turns: Sequence[Row]) -> Listing:
    def label(row: Row, side: str = "") -> str:
        agent, kind = row[f"{side}agent"], row[f"{side}kind"]
        return "people" if kind == "person" else f"{agent} ({kind})"

    def share(value: float | None) -> str | None:
        return None if value is None else f"{value:.1%}"

    substituted = {_negotiation(row) for row in rows if row["selection_source"] == "substitute"}
    substituted |= {_negotiation(turn) for turn in turns if turn["source"] == "substitute"}
    labelled = (
        {**row, "who": label(row), "partner_who": label(row, "partner_")}
        for row in rows
        if _negotiation(row) not in substituted
    )
    return Listing(
        "Who faced whom",
        ("Player", "Partner", "Records", "Agreement", "Pareto-optimal", "Score"),
        [
            (*pairing, m["records"], share(m["agreement"]), share(m["pareto"]), m["score_all"])
            for pairing, m in measures.by_pairing(labelled, "who").items()
        ],
        "A record is one side of a negotiation in which no substitute acted. These pool all "
        "societies, and are not tested.",
    )
