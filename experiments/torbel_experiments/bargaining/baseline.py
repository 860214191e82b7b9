"""The game's measures over the human corpus of Lewis, Yarats, Dauphin, Parikh and Batra 2017."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from torbel.engine.text_files import UnreadableFile, decode_text
from torbel_experiments.bargaining import claims, measures
from torbel_experiments.bargaining.records import Row, scenario_columns, take_columns
from torbel_experiments.bargaining.scenarios import Scenario

_SIX_NUMBERS = r"\d{1,2}(?: \d{1,2}){5}"
_LINE = re.compile(
    rf"(?P<mine>{_SIX_NUMBERS}) (?:you|them):.* <selection> "
    r"(?:item0=(?P<books>\d) item1=(?P<hats>\d) item2=(?P<balls>\d)|no agreement|disconnect) "
    r"<eos> reward=(?:\d+|no agreement|disconnect) "
    rf"(?P<verdict>agree|disagree) (?P<theirs>{_SIX_NUMBERS})"
)
_TURN = re.compile("(you|them): (.*?) <eos>")
_READ = ("feigned_interest", "stubbornness", "splits_right")


def lewis2017(data: bytes) -> dict[str, float | None]:
    """Every line is a record, disconnections included. Scores come from the items and values,
    since the corpus also gives a reward where the two entries did not match."""
    lines = enumerate(decode_text(data).split("\n"), 1)
    rows = [_row(number, line) for number, line in lines if line.strip()]
    if not rows:
        raise UnreadableFile("The file is empty.")
    used = (measures.agreement, measures.score_all, measures.score_agreed, measures.pareto)
    return {
        "records": len(rows),
        **{measure.__name__: measure(rows) for measure in used},
        "turns": _mean(rows, "turns"),
        **{f"{name}_machine_read": _mean(rows, name) for name in _READ},
    }


def _mean(rows: Sequence[Mapping[str, Any]], column: str) -> float | None:
    known = [row[column] for row in rows if row[column] is not None]
    return fmean(known) if known else None


def _row(number: int, line: str) -> Row:
    found = _LINE.fullmatch(" ".join(line.lstrip("\ufeff").casefold().split()))
    if not found:
        raise UnreadableFile(
            f"Line {number} is not as in the corpus's data.txt: six numbers, the turns, "
            "<selection> and what was taken, the reward, agree or disagree, and six more numbers."
        )
    mine, theirs = (tuple(map(int, found[side].split())) for side in ("mine", "theirs"))
    scenario = Scenario(mine[::2], (mine[1::2], theirs[1::2]))
    take = tuple(map(int, found.group("books", "hats", "balls"))) if found["books"] else None
    if scenario.pool != theirs[::2]:
        raise UnreadableFile(f"Line {number}: the two players have different pools.")
    if take and any(taken > count for taken, count in zip(take, scenario.pool, strict=True)):
        raise UnreadableFile(f"Line {number}: the player takes more than the pool holds.")
    # Two players who agreed that there was no deal are marked "agree" too.
    deal = take and found["verdict"] == "agree"
    turns = [(who == "you", words) for who, words in _TURN.findall(found[0].split("<sel")[0])]
    read = claims.tactics(scenario.pool, scenario.values[0], turns, take)
    return {
        **scenario_columns(scenario.pool, *scenario.values),
        **take_columns(take),
        "outcome": "deal" if deal else "no_deal",
        "turns": len(turns),
        "feigned_interest": read.feigned if read.could_feign else None,
        "stubbornness": read.stubbornness,
        "splits_right": claims.last_claim(scenario.pool, turns) == take if deal else None,
    }
