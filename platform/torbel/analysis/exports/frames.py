"""Sessions' tables as pandas data frames, with the rows and columns of an export."""

from collections.abc import Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec
import pandas as pd

from torbel.analysis.exports.cells import as_json
from torbel.analysis.exports.codebook import Notes
from torbel.analysis.exports.csv_writer import kind_of
from torbel.analysis.exports.rows import call_rows
from torbel.analysis.exports.writer import read_tables
from torbel.history.society import Row
from torbel.storage.models import Session
from torbel.studies.codebook import Kind

_DTYPES: dict[Kind, Any] = {
    "integer": "Int64",
    "number": "float64",
    "boolean": "boolean",
    "text": str,
}


def frames(sessions: Sequence[Session]) -> dict[str, pd.DataFrame]:
    notes, tables = read_tables(sessions)
    return {name: _frame(notes, name, rows) for name, rows in tables.items()}


def calls_frame(session: Session) -> pd.DataFrame:
    """What `model_calls.jsonl` holds."""
    calls = pd.DataFrame([_plain(call) for call in call_rows(session)]).convert_dtypes()
    if len(calls):
        calls["at"] = pd.to_datetime(calls["at"], utc=True, format="ISO8601")
        for name in ("cost", "worst_cost", "seconds"):
            calls[name] = pd.to_numeric(calls[name]).astype(float)
    return calls


def _frame(notes: Notes, table: str, rows: list[Row]) -> pd.DataFrame:
    names = dict.fromkeys(chain(notes.columns(table), chain.from_iterable(rows)))
    return pd.DataFrame({n: _column(notes, table, n, [row.get(n) for row in rows]) for n in names})


def _column(notes: Notes, table: str, name: str, values: list[Any]) -> "pd.Series[Any]":
    types: set[type] = {type(value) for value in values if value is not None}
    about = notes.column(table, name, set(map(kind_of, types)))
    if about.label.endswith(", in UTC"):
        return pd.to_datetime(pd.Series(values, dtype=object), utc=True, format="ISO8601")
    if types - {str, int, bool, float}:
        values = [float(each) if type(each) is Decimal else _plain(each) for each in values]
    mixed = about.kind == "text" and not all(issubclass(each, str) for each in types)
    huge = about.kind == "integer" and any(each and abs(each) >= 2**63 for each in values)
    # Where a file has only text to offer, each answer keeps its own type.
    column = pd.Series(values, dtype=object)
    return column if mixed or huge else column.astype(_DTYPES[about.kind]).mask(column.isna())


def _plain(value: object) -> Any:
    return msgspec.json.decode(as_json(value))
