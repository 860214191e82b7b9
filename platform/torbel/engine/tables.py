"""The one reader for tables that users bring: CSV and its relatives, as people save them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

from torbel.engine.errors import Rejected
from torbel.engine.numbers import read_number
from torbel.engine.text_files import UnreadableFile, decode_text

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 100


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]

    def text(self, column: str) -> str:
        """Trimmed, and empty where the file has no such column."""
        return self.cells.get(column, "").strip()

    def number(self, column: str) -> Decimal:
        try:
            return read_number(self.text(column))
        except Rejected as rejection:
            raise self.error(column, str(rejection)) from None

    def integer(self, column: str) -> int:
        number = self.number(column)
        if number != int(number):
            raise self.error(column, "Enter a whole number.")
        return int(number)

    def error(self, column: str, advice: str) -> UnreadableFile:
        found = repr(self.text(column)[:60]) if self.text(column) else "empty"
        return UnreadableFile(f"Line {self.line}: {column} is {found}. {advice}")


def read_table(data: bytes, columns: Sequence[str]) -> list[Row]:
    """The rows under the header, which is the first line that has all of `columns`.

    Names are matched in lower case, with `_` for spaces and hyphens. Title rows, blank rows and
    repeats of the header are passed over. Anything doubtful raises `UnreadableFile` with its line.
    """
    lines = io.StringIO(decode_text(data)).readlines()
    start, delimiter, header = _find_header(lines, columns)
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UnreadableFile(f"Line {start + 1}: there are two columns named {twice[0]!r}.")
    needed = max(map(header.index, columns)) + 1
    rows = []
    for line, cells in _records(lines, start + 1, delimiter):
        if not any(cell.strip() for cell in cells) or _is_header(cells, header):
            continue
        if len(cells) < needed or any(cell.strip() for cell in cells[_width(header) :]):
            raise UnreadableFile(
                f"Line {line} has {len(cells)} cells, but the header has {_width(header)}. Remove "
                f"any note or total, and put quotes around a cell that holds {delimiter!r}."
            )
        rows.append(Row(line, dict(zip(header, cells, strict=False))))
    if not rows:
        raise UnreadableFile(f"There are no rows under the header on line {start + 1}.")
    return rows


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lstrip("\ufeff").casefold())


def _width(header: list[str]) -> int:
    return max(index for index, name in enumerate(header) if name) + 1


def _is_header(cells: list[str], header: list[str]) -> bool:
    return _name(cells[0]) == header[0] and list(map(_name, cells)) == header


def _find_header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    nearest: tuple[int, list[str]] = (0, list(columns))
    for index, line in enumerate(lines[:_HEADER_WITHIN]):
        for delimiter in _DELIMITERS:
            cells = next(
                csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), []
            )
            names = list(map(_name, cells))
            missing = [column for column in columns if column not in names]
            if not missing:
                return index, delimiter, names
            if len(missing) < len(nearest[1]):
                nearest = index + 1, missing
    if nearest[0]:
        raise UnreadableFile(f"Line {nearest[0]}: the header lacks {', '.join(nearest[1])}.")
    raise UnreadableFile(f"No line is a header with the columns {', '.join(columns)}.")


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise UnreadableFile(f"Line {line}: {error}. Is a quotation mark missing?") from None
