"""Sessions' tables as pandas data frames. They are made from an export, so they cannot differ."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow.parquet import read_table

from torbel.analysis.exports.writer import export
from torbel.storage.models import Session

_NULLABLE: dict[pa.DataType, pd.api.extensions.ExtensionDtype] = {
    pa.int64(): pd.Int64Dtype(),
    pa.bool_(): pd.BooleanDtype(),
}


def frames(sessions: Sequence[Session]) -> dict[str, pd.DataFrame]:
    with tempfile.TemporaryDirectory(prefix="torbel-") as folder:
        export(sessions, Path(folder), format="parquet")
        return {file.stem: _frame(file) for file in sorted(Path(folder).glob("*.parquet"))}


def _frame(file: Path) -> pd.DataFrame:
    table = read_table(file)
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
    for field in table.schema:
        if (field.metadata or {})[b"label"].endswith(b", in UTC"):
            frame[field.name] = pd.to_datetime(frame[field.name], utc=True, format="ISO8601")
    return frame
