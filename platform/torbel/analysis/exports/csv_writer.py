"""A table on its way to a CSV file."""

import csv
import io
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import cache
from itertools import chain
from operator import itemgetter
from pathlib import Path
from types import NoneType
from typing import Any, NamedTuple

from torbel.analysis.exports.cells import cell, writer_for
from torbel.engine import Seat
from torbel.history.society import Row
from torbel.studies.codebook import Kind

# Few enough to stay in the processor's cache.
_CELLS_AT_ONCE = 8000
_LARGEST_INTEGER = 2**53
# Within each of these, equal values make the same cell, as 1 and True do not.
_WRITTEN_ALIKE: tuple[set[type], ...] = ({int, Seat}, {str}, {bool}, {float})
# Text of these alone, as names and ids are, needs neither quotes nor a guard against spreadsheets.
_IS_PLAIN = re.compile("[A-Za-z0-9_/.]*").fullmatch
_NEEDS_QUOTES = re.compile('[",\r\n]').search

csv.field_size_limit(2**31 - 1)


class Batch(NamedTuple):
    """Rows as lines of CSV."""

    columns: dict[str, set[Kind]]
    rows: int
    lines: bytes


class Batcher:
    """Turns rows into batches, with these columns first and then any others that they have."""

    def __init__(self, columns: Iterable[str], take: Callable[[Batch], None]) -> None:
        self.columns: dict[str, set[Kind]] = {column: set() for column in columns}
        self._take = take
        self._waiting: list[Row] = []
        self._cells = 0

    def add(self, row: Row) -> None:
        self._waiting.append(row)
        self._cells += len(row)
        if self._cells > _CELLS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        """Column by column, in 0.7 s for 200,000 decisions, where `csv.writer` takes 1.6 s."""
        rows, self._waiting, self._cells = self._waiting, [], 0
        if not rows:
            return
        cells = {
            name: _convert(values, self.columns.setdefault(name, set()))
            for name, values in _by_column(rows)
        }
        empty = [""] * len(rows)
        lines = zip(*(cells.get(column, empty) for column in self.columns), strict=True)
        text = "\r\n".join(map(",".join, lines)) + "\r\n"
        self._take(Batch(dict(self.columns), len(rows), text.encode()))


class CsvTable(Batcher):
    """Rows wait on disk, since a game's table has whatever columns its rows turn out to have."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        super().__init__(columns, self.add_batch)
        self.rows = 0
        # For each batch, its columns and its bytes.
        self._batches: list[tuple[list[str], int]] = []
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `write`)

    def add_batch(self, batch: Batch) -> None:
        self.flush()
        for column, kinds in batch.columns.items():
            self.columns.setdefault(column, set()).update(kinds)
        columns = list(batch.columns)
        if self._batches and self._batches[-1][0] == columns:
            columns = self._batches[-1][0]  # Thousands of batches keep one list.
        self._batches.append((columns, self._spool.write(batch.lines)))
        self.rows += batch.rows

    def write(self, path: Path, order: list[str]) -> None:
        """Once flushed."""
        with self._spool, path.open("w", encoding="utf-8", newline="") as file:
            self._spool.seek(0)
            writer = csv.DictWriter(file, order)
            writer.writeheader()
            for columns, size in self._batches:
                text = self._spool.read(size).decode()
                if columns == order:
                    file.write(text)
                else:
                    writer.writerows(csv.DictReader(io.StringIO(text, newline=""), columns))


def _convert(values: Sequence[Any], kinds: set[Kind]) -> Sequence[str]:
    """Their kinds are added to `kinds`."""
    found = set(map(type, values))
    types = found - {NoneType}
    kinds.update(map(kind_of, types))
    if found == {str} and _IS_PLAIN("".join(set(values))):
        return values
    if types == {Decimal}:
        write = writer_for(Decimal)
        return ["" if value is None else write(value) for value in values]
    if not any(map(types.issubset, _WRITTEN_ALIKE)):
        return [_quoted(cell(value)) for value in values]
    distinct = set(values)
    if int in types and max(map(abs, distinct - {None})) > _LARGEST_INTEGER:
        kinds.add("number")
    written = {value: _quoted(cell(value)) for value in distinct}
    return list(map(written.__getitem__, values))


def _by_column(rows: list[Row]) -> Iterator[tuple[str, Sequence[Any]]]:
    if len(set(map(len, rows))) == 1:
        with suppress(KeyError):  # Nearly always, the rows have the same columns.
            return zip(rows[0], zip(*map(itemgetter(*rows[0]), rows), strict=True), strict=True)
    names = dict.fromkeys(chain.from_iterable(rows))
    return ((name, [row.get(name) for row in rows]) for name in names)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES(text) else text


@cache
def kind_of(values: type) -> Kind:
    if values is bool:
        return "boolean"
    if issubclass(values, int):
        return "integer"
    return "number" if issubclass(values, Decimal | float) else "text"
