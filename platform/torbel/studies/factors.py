"""Crosses a study's factors into treatments, and traces a cell's problems back to its levels."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

from torbel.studies.problems import Problems
from torbel.studies.schema import Part, Treatment

# Several [[treatments]] count as the levels of a factor of this name.
BASE = "base_treatment"
_RESERVED = ("session", "treatment", "society", BASE)
# A factor's name is also a column's, in Stata too.
_FACTOR = re.compile("[a-z][a-z0-9_]{0,31}")
_LEVEL = re.compile(r"[\w.+%-]+( [\w.+%-]+)*")
_LONGEST_NAME = 100
# No key of a study file begins like this.
_CELL = "\0cell"


@dataclass(frozen=True, eq=False)
class Level:
    factor: str
    name: str
    key: str
    # By its path, as in ("parts", "donor", "rounds"), each value that it sets.
    sets: dict[tuple[str, ...], Any]

    def touches(self, key: str) -> bool:
        return any(f"{'.'.join(path)}.".startswith(f"{key}.") for path in self.sets)

    def owns(self, key: str) -> bool:
        paths = map(".".join, self.sets)
        return any(f"{key}.".startswith((f"{path}.", f"{path}[")) for path in paths)


class Crossing:
    """`treatments` are by the key under which their problems are to be reported."""

    def __init__(self, raw: Mapping[str, Any], problems: Problems) -> None:
        self._problems = problems
        self._factors = list(self._read(raw))
        self._cells: dict[str, Sequence[Level]] = {}
        self.size = math.prod(map(len, self._factors)) if self._factors else 0
        self.levels: dict[str, dict[str, str]] = {}

    def treatments(self, parts: Mapping[int, Part]) -> dict[str, Treatment]:
        self._check_clashes(parts)
        lone_base = len(self._factors[0]) == 1
        treatments = {}
        for number, cell in enumerate(product(*self._factors)):
            levels = {at.factor: at.name for at in cell if at.factor != BASE or not lone_base}
            name = ", ".join(at if f == BASE else f"{f}={at}" for f, at in levels.items())
            if len(name) > _LONGEST_NAME:
                limit = f"A cell's name may have {_LONGEST_NAME} characters"
                self._problems.add("factors", f"{limit}. Shorten the names of factors or levels")
            table: dict[str, Any] = {"name": name[:_LONGEST_NAME] or cell[0].name, "players": {}}
            for (*tables, last), value in (item for level in cell for item in level.sets.items()):
                inner = table
                for step in tables:
                    inner = inner.setdefault(step, {})
                inner[last] = value
            self._cells[f"{_CELL}{number}"], self.levels[name] = cell, levels
            treatments[f"{_CELL}{number}"] = Treatment(**table)
        return treatments

    def traced(self, found: Sequence[tuple[str, str]]) -> list[tuple[str, str]]:
        """Each problem once, under what the researcher wrote."""
        traced = [problem for problem in found if not problem[0].startswith(_CELL)]
        of_parts = {text for key, text in traced if key.startswith("parts[")}
        shared: dict[tuple[str, str], set[str]] = defaultdict(set)
        for whole, text in found:
            cell, _, key = whole.partition(".")
            if owner := next((at for at in self._cells.get(cell, ()) if at.owns(key)), None):
                traced.append((f"{owner.key}.{key}", text))
            elif cell in self._cells and text not in of_parts:
                shared[key, text].add(cell)
        for (key, text), cells in shared.items():
            traced += [(cause, text) for cause in self._causes(key, cells)]
        return list(dict.fromkeys(traced))

    def _causes(self, key: str, cells: set[str]) -> list[str]:
        """The levels that fail in all their cells, and the combinations that fail otherwise."""
        sound = {at for name, cell in self._cells.items() if name not in cells for at in cell}
        if not sound:
            setters = [at for factor in self._factors for at in factor if at.touches(key)]
            return [f"{setters[0].key}.{key}" if len(setters) == 1 else key]
        failing = [at for factor in self._factors for at in factor if at not in sound]
        causes = [f"{at.key}.{key}" if at.touches(key) else at.key for at in failing]
        rest = [cell for name, cell in self._cells.items() if name in cells and sound >= set(cell)]
        for cell in rest[:1]:
            varied = [at for at, all in zip(cell, self._factors, strict=True) if len(all) > 1]
            common = [at for at in varied if all(at in other for other in rest)]
            causes.append(" with ".join(at.key for at in (common if common[1:] else varied)))
        return causes

    def _read(self, raw: Mapping[str, Any]) -> Iterator[list[Level]]:
        factors, bases = raw["factors"], raw.get("treatments", [])
        if not isinstance(bases, list):
            self._problems.add("treatments", "Write each as [[treatments]], in double brackets")
        elif bases:
            read = [self._level(BASE, f"treatments[{n}]", t) for n, t in enumerate(bases, 1)]
            yield list(filter(None, read))
        if not isinstance(factors, dict) or not factors:
            self._problems.add("factors", "Give each level a table, as [factors.FACTOR.LEVEL]")
            return
        for factor, levels in factors.items():
            key = f"factors.{factor}"
            if factor in _RESERVED:
                self._problems.add(key, f"The name {factor!r} is kept for a column of the data")
            elif not _FACTOR.fullmatch(factor):
                rule = "Name it with up to 32 of a-z, 0-9 and _, beginning with a letter"
                self._problems.add(key, rule)
            if not isinstance(levels, dict) or not levels:
                self._problems.add(key, f"Give each level a table, as [{key}.LEVEL]")
                continue
            read = [self._level(factor, f"{key}.{name}", t, name) for name, t in levels.items()]
            yield list(filter(None, read))

    def _level(self, factor: str, key: str, table: object, name: str | None = None) -> Level | None:
        if name is not None and not _LEVEL.fullmatch(name):
            self._problems.add(key, "Name a level with letters, digits, spaces and . + % - _")
        if isinstance(table, dict):
            if name is not None and "name" in table:
                self._problems.add(f"{key}.name", "A level takes its name from its table")
            table = {"players": {}, **table, **({} if name is None else {"name": "level"})}
        checked = self._problems.salvage(Treatment, table, key)
        if checked is None:
            return None
        sets: dict[tuple[str, ...], Any] = {}
        for field in filter(checked.model_fields_set.__contains__, Treatment.model_fields):
            value = getattr(checked, field)
            if field == "parts":
                sets |= {(field, p, k): v for p, keys in value.items() for k, v in keys.items()}
            elif isinstance(value, dict):
                sets |= {(field, inner): item for inner, item in value.items()}
            elif field != "name":
                sets[field,] = value
        return Level(factor, checked.name if name is None else name, key, sets)

    def _check_clashes(self, parts: Mapping[int, Part]) -> None:
        setters: dict[tuple[object, ...], Level] = {}
        for level in (level for factor in self._factors for level in factor):
            said = "Only one factor may set a key, and then no treatment may"
            for path in level.sets:
                for meant in _meanings(path, parts):
                    if (first := setters.setdefault(meant, level)).factor != level.factor:
                        problem = f"{first.key} sets this too. {said}"
                        self._problems.add(f"{level.key}.{'.'.join(path)}", problem)


def _meanings(path: tuple[str, ...], parts: Mapping[int, Part]) -> list[tuple[object, ...]]:
    """A part's name and its number mean the same."""
    if path[0] not in ("parts", "instructions"):
        return [path]
    return [(path[0], n, *path[2:]) for n, part in parts.items() if path[1] in (str(n), part.label)]
