"""Reads from a society's log who played against whom, and how each did."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from torbel.history.records import DecisionRecord
from torbel.history.society import Row, SocietyRows

T = TypeVar("T")

CAUSES = {"model_failure": "model failure", "timeout": "time-out", "substitute": "substitute"}


@dataclass(frozen=True, slots=True)
class Result:
    agent: str
    points: Decimal
    decisions: int
    # By source, the decisions that the player did not make.
    lapses: Counter[str]


@dataclass(frozen=True, slots=True)
class Contest:
    """One generation of one part, among players whom no wall divides. It is rated as one game."""

    game: str
    finished: bool
    results: dict[int, Result]
    # The sets of players who sat together. There are several where partners change.
    tables: frozenset[frozenset[int]]


def contests_in(society: SocietyRows) -> Iterator[Contest]:
    scores: dict[tuple[int, int], dict[int, Row]] = defaultdict(dict)
    asks: dict[tuple[int, int], list[DecisionRecord]] = defaultdict(list)
    for row in society.scores():
        if row["player"]:
            scores[row["part"], row["generation"]][row["player"]] = row
    for ask in society.settled():
        if ask.credited.player in scores.get(key := (ask.place.part, ask.place.generation), ()):
            asks[key].append(ask)
    for key, rows in scores.items():
        own: dict[int, list[DecisionRecord]] = defaultdict(list)
        for ask in asks[key]:
            own[ask.credited.player].append(ask)
        tables, first = _tables(asks[key], frozenset(rows)), next(iter(rows.values()))
        for players in connected([*tables, *({player} for player in rows)]):
            yield Contest(
                first["game"],
                first["finished"],
                {player: _result(rows[player], own[player]) for player in sorted(players)},
                frozenset(table for table in tables if table <= players),
            )


def _tables(asks: list[DecisionRecord], everyone: frozenset[int]) -> set[frozenset[int]]:
    """Players sat together if they were asked in the same branch of the game. What comes before
    the rounds, such as writing strategies, is asked of all groups at once, and so says nothing."""
    in_play = [ask for ask in asks if ask.place.round]
    if not in_play:
        outermost = min((ask.branch for ask in asks), key=len, default="")
        in_play = [ask for ask in asks if ask.branch != outermost]
    branches: dict[str, set[int]] = defaultdict(set)
    for ask in in_play:
        branches[ask.branch].add(ask.credited.player)
    return set(map(frozenset, branches.values())) if len(branches) > 1 else {everyone}


def _result(score: Row, asks: list[DecisionRecord]) -> Result:
    sources = [ask.answer.source for ask in asks if not ask.is_silence]
    lapses = Counter[str](source for source in sources if source in CAUSES)
    return Result(score["agent"], score["points"], len(sources), lapses)


def connected(groups: Iterable[Iterable[T]]) -> list[set[T]]:
    """Joins the groups that share a member."""
    joined: list[set[T]] = []
    for group in map(set, groups):
        touching = [other for other in joined if not other.isdisjoint(group)]
        joined = [other for other in joined if other.isdisjoint(group)]
        joined.append(group.union(*touching))
    return joined
