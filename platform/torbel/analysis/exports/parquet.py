"""A finished CSV as Parquet, so that the two cannot differ. It needs the extra `parquet`."""

from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from pyarrow.parquet import ParquetWriter

from torbel.studies.codebook import Described

_TYPES = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
}
_BLOCK_BYTES = 2**20


def to_parquet(csv: Path, table: Described) -> Path:
    path = csv.with_suffix(".parquet")
    with ParquetWriter(path, _schema_of(table)) as writer:
        for batch in _batches(csv, table):
            writer.write_batch(batch)
    return path


def _schema_of(table: Described) -> pa.Schema:
    return pa.schema(
        pa.field(name, _TYPES[column.kind], metadata={"label": column.label})
        for name, column in table.columns.items()
    )


def _batches(csv: Path, table: Described) -> Iterator[pa.RecordBatch]:
    """With text as it was typed."""
    schema = _schema_of(table)
    parsing = pyarrow.csv.ParseOptions(newlines_in_values=True)
    converting = pyarrow.csv.ConvertOptions(
        column_types=schema, null_values=[""], strings_can_be_null=True
    )
    with csv.open("rb") as file:
        _whole_rows(file, 0)  # The header.
        while block := _whole_rows(file, _BLOCK_BYTES):
            reading = pyarrow.csv.ReadOptions(
                use_threads=False, block_size=len(block), column_names=schema.names
            )
            source = cast(IO[bytes], pa.BufferReader(block))
            for batch in pyarrow.csv.read_csv(source, reading, parsing, converting).to_batches():
                yield pa.RecordBatch.from_arrays(
                    list(map(_unguarded, batch.columns)), schema=schema
                )


def _whole_rows(file: IO[bytes], size: int) -> bytes:
    """That many bytes, and the rest of the row.

    Arrow's own blocks would refuse a longer row, and lose the LF of a CRLF that they split.
    """
    parts = [file.read(size) + file.readline()]
    quotes = parts[0].count(b'"')
    while quotes % 2 and (line := file.readline()):
        parts.append(line)
        quotes += line.count(b'"')
    return b"".join(parts)


def _unguarded(values: "pa.Array[Any]") -> "pa.Array[Any]":
    if values.type == pa.string() and pc.any(pc.starts_with(values, "'")).as_py():
        return pc.replace_substring_regex(values, "^'", "", max_replacements=1)
    return values
