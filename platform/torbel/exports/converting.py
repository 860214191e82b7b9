"""Parquet and Stata files, made from the finished CSV so that they cannot differ from it."""

import re
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet

from torbel.studies.codebook import Described

_TYPES = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
}
# No row may be longer. Arrow reads 32 of these ahead.
_BLOCK_BYTES = 2**20
_STATA_NAME, _STATA_LABEL, _STATA_STRING = 32, 80, 100
_STATA_MISFITS = re.compile("str[0-9]+|[0-9].*|")


def to_parquet(csv: Path, table: Described) -> Path:
    path = csv.with_suffix(".parquet")
    with pyarrow.parquet.ParquetWriter(path, _schema(table)) as writer:
        for batch in _batches(csv, table):
            writer.write_batch(batch)
    return path


def to_stata(csv: Path, table: Described) -> Path:
    """Stata 14 and later. The library needs the whole table in memory."""
    import pandas as pd

    path = csv.with_suffix(".dta")
    whole = pa.Table.from_batches(_batches(csv, table), _schema(table))
    names = stata_names(list(table.columns))
    columns, long = {}, []
    for column, name in names.items():
        values, kind = whole[column], table.columns[column].kind
        if kind == "text":
            columns[name] = values.to_pandas().fillna("")
            if (pc.max(pc.binary_length(values)).as_py() or 0) > _STATA_STRING:
                long.append(name)
        elif kind == "number" or values.null_count:
            columns[name] = values.cast(pa.float64()).to_pandas()
        else:
            columns[name] = values.to_pandas()
    labels = {names[c]: (about.label or c)[:_STATA_LABEL] for c, about in table.columns.items()}
    pd.DataFrame(columns).to_stata(
        path,
        version=118,
        write_index=False,
        data_label=table.title[:_STATA_LABEL],
        variable_labels=dict(labels.items()),
        convert_strl=list(long),
    )
    return path


def stata_names(columns: list[str]) -> dict[str, str]:
    """A name that Stata does not allow is changed as little as it takes."""
    from pandas.io.stata import StataParser

    # The library would rename these itself, and drop their labels.
    reserved = StataParser().RESERVED_WORDS  # type: ignore[attr-defined]  # Not in its stubs.
    names: dict[str, str] = {}
    for number, column in enumerate(columns, 1):
        name = re.sub(r"[\W\x80-\xbf]", "_", column)
        name = (f"_{name}" if name in reserved or _STATA_MISFITS.fullmatch(name) else name)[
            :_STATA_NAME
        ]
        if name != column and (name in columns or name in names.values()):
            name = f"{name[: _STATA_NAME - 6]}_{number}"
        names[column] = name
    return names


def _schema(table: Described) -> pa.Schema:
    return pa.schema(
        pa.field(name, _TYPES[column.kind], metadata={"label": column.label})
        for name, column in table.columns.items()
    )


def _batches(csv: Path, table: Described) -> Iterator[pa.RecordBatch]:
    """With text as it was typed."""
    schema = _schema(table)
    with pyarrow.csv.open_csv(
        csv,
        pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    ) as reader:
        for batch in reader:
            columns = [
                pc.replace_substring_regex(column, "^'", "", max_replacements=1)
                if column.type == pa.string()
                else column
                for column in batch.columns
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
