"""The one reader for tables that users bring: CSV and its relatives, as people save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from typing import TypeVar

from pydantic import ValidationInfo

from torbel.engine.errors import Rejected
from torbel.engine.numbers import MAYBE_THOUSANDS, read_number
from torbel.engine.text_files import UnreadableFile, decode_table
from torbel.engine.values import UNSTORABLE

T = TypeVar("T")

TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
# How R, pandas, Stata and spreadsheets write a value that is missing.
MISSING = ("", "na", "nan", ".", "n/a", "#n/a")
_MANGLED_ID = re.compile(r"\d[.,]\d+E\+\d+")
_DELIMITERS = ",;\t|"
# Some Windows programs double the CR.
_LINES = re.compile(r"[^\r\n]*(?:\r*\n|\r)|[^\r\n]+")
_HEADER_WITHIN = 100
_TOTALS = ("total", "totals", "grand_total", "sum")
_SCIENTIFIC = re.compile(r"[+-]?[0-9]([.,][0-9]{1,30})?[eE][+-]?[0-9]{1,2}")
_GROUPED = re.compile(
    r"[+-]?[1-9][0-9]{0,2}(?P<mark>[., '’\u00a0\u202f])[0-9]{3}((?P=mark)[0-9]{3})*"
    r"((?!(?P=mark))[.,][0-9]{1,30})?"
)


@dataclass(frozen=True)
class Row:
    line: int
    cells: Mapping[str, str]

    def text(self, column: str) -> str:
        """Trimmed, and empty where the file has no such column."""
        return self.cells.get(column, "").strip()

    def number(self, column: str) -> Decimal:
        try:
            return _number(self.text(column))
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
    repeats of the header are passed over. A cell keeps its spaces and line ends. Anything doubtful
    raises `UnreadableFile` with its line.
    """
    lines = _LINES.findall(decode_table(data))
    if not any(line.strip() for line in lines):
        raise UnreadableFile("The file is empty.")
    start, delimiter, header = _find_header(lines, columns)
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise UnreadableFile(f"Line {start + 1}: there are two columns named {twice[0]!r}.")
    needed = max(map(header.index, columns)) + 1
    width = max(index for index, name in enumerate(header) if name) + 1
    rows = []
    for line, cells in _records(lines, start + 1, delimiter):
        if _is_blank(cells) or _is_header(cells, header):
            continue
        if len(cells) < needed or any(cell.strip() for cell in cells[width:]):
            raise UnreadableFile(
                f"Line {line} has {len(cells)} cells, but the header has {width}. Remove "
                f"any note or total, and put quotes around a cell that holds {delimiter!r}."
            )
        if _name(cells[0]).rstrip(":") in _TOTALS:
            raise UnreadableFile(f"Line {line} looks like a total. Remove it.")
        rows.append(Row(line, dict(zip(header, cells, strict=False))))
    if not rows:
        raise UnreadableFile(f"There are no rows under the header on line {start + 1}.")
    return rows


def read_by_id(data: bytes) -> dict[str, Row]:
    """A table of people, by its column `id`."""
    by_id: dict[str, Row] = {}
    for row in read_table(data, ["id"]):
        # An export puts an apostrophe before an id that a spreadsheet would change.
        id = row.text("id").removeprefix("'")
        if not id or id in by_id:
            raise row.error("id", "Each row needs an id of its own.")
        if _MANGLED_ID.fullmatch(id):
            raise row.error("id", "A spreadsheet has cut off its digits. Save the column as text.")
        if UNSTORABLE.search("".join([*row.cells, *row.cells.values()])):
            raise UnreadableFile(f"Line {row.line} holds a character that cannot be stored.")
        by_id[id] = row
    return by_id


def without_id(data: bytes, id: str) -> bytes:
    """A table of people, less that person's rows. If there were any, it is then in UTF-8."""
    rows, lines = read_table(data, ["id"]), _LINES.findall(decode_table(data))
    ends = [*(row.line for row in rows[1:]), len(lines) + 1]
    theirs = {
        line
        for row, end in zip(rows, ends, strict=True)
        if row.text("id").removeprefix("'") == id
        for line in range(row.line, end)
    }
    kept = "".join(text for line, text in enumerate(lines, 1) if line not in theirs)
    return kept.encode() if theirs else data


def load_table(name: object, info: ValidationInfo, read: Callable[[bytes], T]) -> tuple[str, T]:
    """For a validator: the file's name, and what `read` makes of it."""
    if not isinstance(name, str) or info.context is None:
        raise ValueError("Give the name of a CSV file beside the study file")
    data = info.context(name)
    try:
        return name, read(data)
    except UnreadableFile as error:
        raise ValueError(f"{name}: {error}") from None


def _number(text: str) -> Decimal:
    """As a person types it, or as a spreadsheet formats it."""
    if MAYBE_THOUSANDS.fullmatch(text):
        raise Rejected(
            "That can be read two ways. Leave out the thousands separator, or if these are "
            "decimals, add a 0 at the end."
        )
    if grouped := _GROUPED.fullmatch(text):
        return Decimal(text.replace(grouped["mark"], "").replace(",", "."))
    if scientific := _SCIENTIFIC.fullmatch(text):
        number = Decimal(text.replace(",", "."))
        if scientific[1] and int(number.as_tuple().exponent) > 0:
            raise Rejected("A spreadsheet may have cut off its last digits. Write it in full.")
        return number
    return read_number(text)


def _name(cell: str) -> str:
    return re.sub(r"[\s-]+", "_", cell.strip().lstrip("\ufeff").casefold())


def _is_blank(cells: list[str]) -> bool:
    """A table pasted from a chat or a notebook may end in a code fence."""
    return cells == ["```"] or not any(cell.strip() for cell in cells)


def _is_header(cells: list[str], header: list[str]) -> bool:
    return _name(cells[0]) == header[0] and list(map(_name, cells)) == header


def _find_header(lines: list[str], columns: Sequence[str]) -> tuple[int, str, list[str]]:
    """The separator is the one that gives the wanted columns, so it is never guessed."""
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
    # Where the header has a space after each delimiter, such spaces are layout and not text.
    padded = f"{delimiter} " in lines[start - 1]
    line = start + 1
    try:
        for cells in reader:
            end = start + reader.line_num
            yield line, cells if padded else _with_spaces(cells, lines[line - 1 : end], delimiter)
            line = end + 1
    except csv.Error as error:
        raise UnreadableFile(f"Line {line}: {error}. Is a quotation mark missing?") from None


def _with_spaces(cells: list[str], lines: list[str], delimiter: str) -> list[str]:
    """The cells with their leading spaces back, unless a space only led up to an opening quote."""
    if any(" " in line for line in lines):
        with suppress(csv.Error):
            exact = next(csv.reader(lines, delimiter=delimiter))
            if [cell.lstrip(" ") for cell in exact] == [cell.lstrip(" ") for cell in cells]:
                return exact
    return cells
