"""How the library's games turn their tables into outcomes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from statistics import fmean
from typing import Any

from torbel.engine.findings import THEORY, Baseline, Evidence, Number, Outcome, Row, observed

Value = str | Callable[[Row], Number | None]
Theory = Mapping[str, Callable[[Mapping[str, Any]], Number]]


@dataclass(frozen=True)
class Measures:
    """Of one table. A row whose source is a default is left out."""

    evidence: Evidence
    table: str

    def own(self, name: str, value: Value, note: str, **how: Any) -> Outcome:
        """Of a player's own choice."""
        return self._outcome(name, value, note, "player", **how)

    def joint(self, name: str, value: Value, note: str, **how: Any) -> Outcome:
        """Of what a group made together."""
        return self._outcome(name, value, note, None, **how)

    def _outcome(
        self,
        name: str,
        value: Value,
        note: str,
        player: str | None,
        share: bool = False,
        over: Sequence[str] = ("round",),
        theory: Theory | None = None,
        weight: str = "",
        limits: tuple[float, float] = (0, 1),
    ) -> Outcome:
        """`theory` has predictions by name, from a row with its settings."""
        settings = self.evidence.settings
        rows = [{**settings(row), **row} for row in self.evidence.choices(self.table)]
        seen = observed(rows, itemgetter(value) if isinstance(value, str) else value, player)
        seen = [replace(each, weight=each.row[weight]) for each in seen] if weight else seen
        marks = [
            mark for each in (theory or {}).items() for mark in _predicted(*each, rows, over[0])
        ]
        return Outcome(name, seen, note, share, over, marks, own_choice=bool(player), limits=limits)


def _predicted(
    name: str, predict: Callable[[Row], Number], rows: Sequence[Row], over: str
) -> list[Baseline]:
    """One for each treatment, unless they all have the same."""
    values: dict[str, dict[int, list[float]]] = {}
    for row in rows:
        steps = values.setdefault(row["treatment"], {})
        steps.setdefault(row.get(over) or 1, []).append(float(predict(row)))
    curves = {t: {step: _mean(each) for step, each in steps.items()} for t, steps in values.items()}
    if (each := [*curves.values()]) and all(curve == each[0] for curve in each):
        curves = {"": each[0]}
    return [
        Baseline(name, f"{name} {t}".strip(), _mean([*curve.values()]), "", {over: curve}, THEORY)
        for t, curve in curves.items()
    ]


def _mean(values: Sequence[float]) -> float:
    return round(fmean(values), 6)


def in_tens(part: int, whole: int) -> int:
    """In per cent, to the nearest ten, with a half going up."""
    return (20 * part + whole) // (2 * whole) * 10
