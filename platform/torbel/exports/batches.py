"""A finished CSV as typed columns. Other formats are made from these, so they cannot differ."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from torbel.studies.codebook import Described

_TYPES = {
    "integer": pa.int64(),
    "number": pa.float64(),
    "boolean": pa.bool_(),
    "text": pa.string(),
}
# No row may be longer. Arrow reads 32 of these ahead.
_BLOCK_BYTES = 2**20


def schema_of(table: Described) -> pa.Schema:
    return pa.schema(
        pa.field(name, _TYPES[column.kind], metadata={"label": column.label})
        for name, column in table.columns.items()
    )


def batches(csv: Path, table: Described) -> Iterator[pa.RecordBatch]:
    """With text as it was typed."""
    schema = schema_of(table)
    with pyarrow.csv.open_csv(
        csv,
        pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES, use_threads=False),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=schema, null_values=[""], strings_can_be_null=True),
    ) as reader:
        for batch in reader:
            columns = [
                pc.replace_substring_regex(column, "^'", "", max_replacements=1)
                if column.type == pa.string() and pc.any(pc.starts_with(column, "'")).as_py()
                else column
                for column in batch.columns
            ]
            yield pa.RecordBatch.from_arrays(columns, schema=schema)
