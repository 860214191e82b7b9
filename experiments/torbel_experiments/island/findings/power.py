"""Who won, who drew the votes, and who voted together."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations
from math import prod
from typing import Any, NamedTuple

from torbel.engine.findings import Chart, Finding, Listing, Observation, Outcome, Row
from torbel_experiments.island.findings.games import Game
from torbel_experiments.island.findings.listings import listed, where, who

_MOST_GAMES_DRAWN = 4


class _Pair(NamedTuple):
    first: Row
    second: Row
    together: bool
    chance: float


def wins(games: Sequence[Game]) -> Iterator[Finding]:
    seen = []
    totals: dict[tuple[str, str], list[tuple[bool, float, bool, bool]]] = defaultdict(list)
    for game in games:
        players, final = game.rounds[min(game.rounds)], game.rounds[max(game.rounds)]
        for winner in (row for row in final if row["won"]):
            for row in players:
                won = row["seat"] == winner["seat"]
                if row["seat"] not in game.defaulted:
                    # With no round, it is nobody's if a substitute played any of the game.
                    seen.append(Observation({**row, "round": None}, won, row["player"]))
                if row["seat"] not in game.substituted:
                    entry = won, 1 / len(players), won and bool(winner["tie"]), game.defaults > 0
                    totals[row["treatment"], row["agent"]].append(entry)
    yield Outcome(
        "Wins",
        seen,
        "The share of seats that won. A game has one winner, so compare players, not treatments.",
        share=True,
    )
    rows = []
    for (treatment, agent), seats in sorted(totals.items()):
        wins, chance, by_lot, spoiled = map(sum, zip(*seats, strict=True))
        shares = f"{wins / len(seats):.1%}", f"{chance / len(seats):.1%}"
        rows.append((agent, treatment, len(seats), wins, *shares, by_lot, spoiled))
    columns = ("Agent", "Treatment", "Played", "Won", "Win rate", "By chance", "Won by lot")
    note = (
        "Seats in finished games, less any that a substitute played. The last column counts those "
        "in a game where anyone defaulted."
    )
    if rows:
        yield Listing("Win rates", (*columns, "With a default"), rows, note)


def votes_received(games: Sequence[Game]) -> Iterator[Finding]:
    received: dict[tuple[str, int], list[int]] = defaultdict(list)
    piled = []
    drawn: dict[str, tuple[Row, list[tuple[str, int, int]]]] = {}
    for game in games:
        votes = Counter((vote["round"], vote["target"]) for vote in game.cast.values())
        cells = []
        for number, rows in game.rounds.items():
            counts = [votes[number, row["seat"]] for row in rows]
            if not rows[0]["final"]:
                for row, count in zip(rows, counts, strict=True):
                    cells.append((f"{row['player']}: {row['agent'][:16]}", number, count))
                    received[row["agent"], number] += [] if row["immune"] else [count]
            if sum(counts) > 1:
                piled.append(Observation(rows[0], max(counts) / sum(counts)))
        if cells:
            drawn.setdefault(rows[0]["treatment"], (rows[0], cells))
    yield Outcome(
        "Votes on the main target",
        piled,
        "The share of a round's votes that its most voted player got.",
        share=True,
        over=["round"],
    )
    if means := [(*key, sum(n) / len(n)) for key, n in sorted(received.items()) if n]:
        note = "The mean for a player who was still in and not immune, over all treatments."
        yield _grid("Votes received, by agent", "Agent", means, ".1f", note)
    for treatment, (row, cells) in list(drawn.items())[:_MOST_GAMES_DRAWN]:
        note = f"The first game of {treatment}. A row ends when its player is out, or in the final."
        yield _grid(f"Votes received in society {row['society']}", "Player", cells, "d", note)


def _grid(title: str, of: str, cells: Sequence[Sequence[Any]], format: str, note: str) -> Chart:
    columns = (of, "Round", "Votes")
    shade = {"domainMin": 0, "range": ["#f3f7f5", "#6fb5ac"]}
    colour = {"field": "Votes", "type": "quantitative", "scale": shade, "legend": None}
    spec = {
        "data": {"values": [dict(zip(columns, cell, strict=True)) for cell in cells]},
        "height": {"step": 26},
        "encoding": {
            "x": {"field": "Round", "type": "ordinal", "axis": {"labelAngle": 0}},
            "y": {"field": of, "type": "nominal", "sort": None, "axis": {"labelLimit": 130}},
        },
        "layer": [
            {"mark": {"type": "rect", "stroke": "white"}, "encoding": {"color": colour}},
            {"mark": "text", "encoding": {"text": {"field": "Votes", "format": format}}},
        ],
    }
    return Chart(spec, Listing(title, columns, cells, note))


def blocs(games: Sequence[Game]) -> Iterator[Finding]:
    histories: list[list[_Pair]] = []
    for game in games:
        pairs = defaultdict(list)
        for number in game.rounds:
            cast = [vote for _, vote in sorted(game.cast.items()) if vote["round"] == number]
            for one, other in combinations(cast, 2):
                mine, theirs = game.candidates(one), game.candidates(other)
                if one["step"] == other["step"] and (shared := mine & theirs):
                    chance = len(shared) / (len(mine) * len(theirs))
                    pair = _Pair(one, other, one["target"] == other["target"], chance)
                    pairs[one["seat"], other["seat"]].append(pair)
        histories += pairs.values()
    yield Outcome(
        "Voting together, beyond chance",
        [Observation(p.first, p.together - p.chance) for history in histories for p in history],
        "How often two voters chose the same player, less how often random voters would. "
        "A target that all agree on raises it, as a pact does.",
        over=["round"],
    )
    lasting = [history for history in histories if len(history) > 1]
    loyal = sorted((h for h in lasting if all(pair.together for pair in h)), key=_luck)
    rows = [
        (where(h[0].first), f"{who(h[0].first)} and {who(h[0].second)}", len(h), _luck(h))
        for h in loyal
    ]
    note = (
        f"Of {len(lasting):,} pairs who both voted in two rounds or more, {len(loyal):,} always "
        f"voted together. Among random voters, about {sum(map(_luck, lasting)):,.1f} would."
    )
    if lasting:
        yield listed("Blocs", ("Game", "Pair", "Rounds", "Chance"), rows, note)


def _luck(history: Sequence[_Pair]) -> float:
    return prod(pair.chance for pair in history)
