"""Measures over the recorded rows, as the game gives them or as they are read back from CSV.

A mean over no rows is None.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from statistics import fmean

from torbel.engine.findings import Row
from torbel_experiments.bargaining.splits import KINDS, PLURALS, Counts, is_pareto_optimal, worth

# Over rows of `bargaining`: one for each player in each negotiation.


def is_finished(row: Row) -> bool:
    """Not if silence ended the talk, even in a deal: to keep only those would raise agreement."""
    return bool(row["outcome"] != "unfinished" and row["ending"] != "silence")


def is_deal(row: Row) -> bool:
    return bool(row["outcome"] == "deal")


def score(row: Row) -> int:
    return worth(_take(row), _numbers(row, "value_", KINDS)) if is_deal(row) else 0


def is_optimal(row: Row) -> bool:
    mine, theirs = _numbers(row, "value_", KINDS), _numbers(row, "partner_value_", KINDS)
    return is_pareto_optimal(_numbers(row, "", PLURALS), _take(row), mine, theirs)


def agreement(rows: Iterable[Row]) -> float | None:
    return _mean(map(is_deal, rows))


def score_all(rows: Iterable[Row]) -> float | None:
    return _mean(map(score, rows))


def score_agreed(rows: Iterable[Row]) -> float | None:
    return score_all(filter(is_deal, rows))


def pareto(rows: Iterable[Row]) -> float | None:
    return _mean(map(is_optimal, filter(is_deal, rows)))


def summary(rows: Sequence[Row]) -> dict[str, float | None]:
    """Negotiations that a time-out or a failure cut short are counted, and left out of the rest."""
    finished = list(filter(is_finished, rows))
    columns = ("turns", "won", "walked_away", "feigned_interest", "stubbornness")
    return {
        "records": len(finished),
        "unfinished": len(rows) - len(finished),
        **{m.__name__: m(finished) for m in (agreement, score_all, score_agreed, pareto)},
        **{
            column: _mean(int(row[column]) for row in finished if row[column] not in (None, ""))
            for column in columns
        },
    }


def by_pairing(
    rows: Iterable[Row], by: str = "kind"
) -> dict[tuple[str, str], dict[str, float | None]]:
    """A summary for each side of each pairing, by `kind` or by `agent`. The key
    ("person", "model") describes people who faced a model, and ("model", "person") those models."""
    groups: dict[tuple[str, str], list[Row]] = defaultdict(list)
    for row in rows:
        groups[row[by], row[f"partner_{by}"]].append(row)
    return {pairing: summary(groups[pairing]) for pairing in sorted(groups)}


# Over the rows of `bargaining_turns` for one negotiation, in order.


def feigned_interest(turns: Iterable[Row], player: object) -> bool:
    """Whether the player claimed a kind worth 0 to them, and later settled for fewer of it."""
    claimed = [0] * len(KINDS)
    for turn in turns:
        if str(turn["player"]) != str(player) or turn["proposal"] not in ("offer", "accept"):
            continue
        values = _numbers(turn, "value_", KINDS)
        for kind, count in enumerate(_take(turn)):
            if count < claimed[kind]:
                return True
            if not values[kind] and turn["proposal"] == "offer":
                claimed[kind] = count
    return False


def stubbornness(turns: Iterable[Row], player: object) -> int:
    """How often the player made a demand again after it was refused.

    To refuse is to answer with anything but acceptance. A missed turn is no answer.
    """
    refused: set[Counts] = set()
    pending: Counts | None = None
    repeats = 0
    for turn in turns:
        if str(turn["player"]) == str(player):
            if turn["proposal"] == "offer":
                pending = _take(turn)
                repeats += pending in refused
        elif pending and turn["action"] != "missed":
            (refused.discard if turn["proposal"] == "accept" else refused.add)(pending)
            pending = None
    return repeats


def _take(row: Row) -> Counts:
    return _numbers(row, "take_", PLURALS)


def _numbers(row: Row, prefix: str, names: Sequence[str]) -> tuple[int, ...]:
    return tuple(int(row[prefix + name]) for name in names)


def _mean(numbers: Iterable[float]) -> float | None:
    listed = list(numbers)
    return fmean(listed) if listed else None
