"""Findings for a game that registers none, from its scores and decisions alone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from operator import itemgetter

from torbel.engine.findings import Evidence, Finding, Observation, Outcome, Row, observed
from torbel.engine.values import Seat, Words

_MOST_OPTIONS = 6
_OVER = ("round", "generation")


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Outcome(
        "Points",
        observed(evidence.scores(), itemgetter("points")),
        "What a player earned in a finished generation.",
        over=["generation"],
    )
    asks: dict[str, list[Row]] = defaultdict(list)
    for row in evidence.choices("decisions"):
        chosen = row["chosen"]
        fields = chosen.items() if isinstance(chosen, dict) else [("", chosen)]
        for key, value in fields:
            # An answer for each seat has seats as its keys, and they make one outcome.
            name = f"{row['name']}, {key}" if str(key).isidentifier() else row["name"]
            # Free text that was left empty is logged as a plain string.
            text_or_seat = isinstance(value, Seat | Words) or value == ""
            if isinstance(value, int | Decimal | str) and not text_or_seat:
                asks[name].append({**row, "chosen": value})
    for name, rows in asks.items():
        yield from _answers(name, rows)


def _answers(name: str, rows: Sequence[Row]) -> Iterator[Outcome]:
    chosen = Counter(row["chosen"] for row in rows)
    if not any(isinstance(value, str) for value in chosen):
        yes_or_no = all(isinstance(value, bool) for value in chosen)
        note = "The share who said yes." if yes_or_no else "The mean of the answers."
        seen = observed(rows, itemgetter("chosen"))
        yield Outcome(f"Answer to “{name}”", seen, note, yes_or_no, _OVER, own_choice=True)
    elif len(chosen) <= _MOST_OPTIONS:
        options = sorted(chosen, key=str)
        # Of two options, the second says nothing new.
        for option in options[:1] if len(options) == 2 else options:
            seen = [Observation(row, row["chosen"] == option, row["player"]) for row in rows]
            note = "The share of the answers that were this option."
            yield Outcome(f"“{option}” for “{name}”", seen, note, True, _OVER, own_choice=True)
