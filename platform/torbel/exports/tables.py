"""A table on its way to a CSV file."""

import csv
import pickle
import tempfile
from collections.abc import Iterable
from decimal import Decimal
from pathlib import Path
from typing import Any

import msgspec

from torbel.exports.society import Row

# A spreadsheet runs a cell that starts with one of these. The apostrophe is escaped too, so that
# taking one leading apostrophe off any cell always gives the original back.
_RISKY = ("=", "+", "-", "@", "'", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")


def _plain(value: object) -> object:
    """Seats and words are subclasses of int and str, which msgspec leaves to us."""
    if isinstance(value, int | str):
        return int(value) if isinstance(value, int) else str(value)
    raise NotImplementedError(type(value))


as_json = msgspec.json.Encoder(decimal_format="number", enc_hook=_plain).encode


def cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case str():
            return f"'{value}" if value.lstrip(" ").startswith(_RISKY) else str(value)
        case Decimal():
            return f"{value:f}"
        case int() if not isinstance(value, bool):
            return str(int(value))
    return as_json(value).decode()


class Sheet:
    """Rows wait on disk, since a game's table has whatever columns its rows turn out to have."""

    def __init__(self, columns: Iterable[str] = ()) -> None:
        self.rows = 0
        self._columns = dict.fromkeys(("session", "treatment", "society", *columns))
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115  (closed by `write`)

    def add(self, row: Row) -> None:
        self._columns |= dict.fromkeys(row)
        pickle.dump({column: cell(value) for column, value in row.items()}, self._spool)
        self.rows += 1

    def write(self, path: Path) -> None:
        with self._spool, path.open("w", encoding="utf-8", newline="") as file:
            self._spool.seek(0)
            writer = csv.DictWriter(file, self._columns)
            writer.writeheader()
            writer.writerows(pickle.load(self._spool) for _ in range(self.rows))
