"""A table on its way to a CSV file."""

import csv
import pickle
import tempfile
from collections.abc import Iterable
from decimal import Decimal
from functools import cache
from itertools import chain
from pathlib import Path
from types import NoneType
from typing import Any

from torbel.exports.society import Row
from torbel.exports.tables import cell, writer_for
from torbel.studies.codebook import Kind

_CELLS_AT_ONCE = 40_000
_LARGEST_INTEGER = 2**53


class Sheet:
    """Rows wait on disk, since a game's table has whatever columns its rows turn out to have."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        self.rows = 0
        self.columns: dict[str, set[Kind]] = {column: set() for column in columns}
        self._waiting: list[Row] = []
        self._cells = 0
        self._batches = 0
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `write`)

    def add(self, row: Row) -> None:
        self._waiting.append(row)
        self._cells += len(row)
        if self._cells > _CELLS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Column by column, which is several times quicker than cell by cell."""
        rows, self._waiting, self._cells = self._waiting, [], 0
        batch = {
            column: self._convert(column, [row.get(column) for row in rows])
            for column in dict.fromkeys(chain.from_iterable(rows))
        }
        pickle.dump((len(rows), batch), self._spool)
        self.rows += len(rows)
        self._batches += 1

    def write(self, path: Path, columns: list[str]) -> None:
        """Once flushed."""
        with self._spool, path.open("w", encoding="utf-8", newline="") as file:
            self._spool.seek(0)
            writer = csv.writer(file)
            writer.writerow(columns)
            for _ in range(self._batches):
                count, batch = pickle.load(self._spool)
                empty = [""] * count
                writer.writerows(zip(*(batch.get(c, empty) for c in columns), strict=True))

    def _convert(self, column: str, values: list[Any]) -> list[str]:
        types = set(map(type, values)) - {NoneType}
        kinds = self.columns.setdefault(column, set())
        kinds.update(map(_kind_of, types))
        if len(types) != 1:
            return list(map(cell, values))
        [only] = types
        write = writer_for(only)
        if only not in (int, str, bool):
            return ["" if value is None else write(value) for value in values]
        distinct = set(values) - {None}
        if only is int and max(map(abs, distinct)) > _LARGEST_INTEGER:
            kinds.add("number")
        written = {None: "", **{value: write(value) for value in distinct}}
        return list(map(written.__getitem__, values))


@cache
def _kind_of(values: type) -> Kind:
    if values is bool:
        return "boolean"
    if issubclass(values, int):
        return "integer"
    return "number" if issubclass(values, Decimal | float) else "text"
