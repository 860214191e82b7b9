from pathlib import Path

from pyarrow.parquet import ParquetWriter

from torbel.analysis.exports.batches import batches, schema_of
from torbel.studies.codebook import Described


def to_parquet(csv: Path, table: Described) -> Path:
    path = csv.with_suffix(".parquet")
    with ParquetWriter(path, schema_of(table)) as writer:
        for batch in batches(csv, table):
            writer.write_batch(batch)
    return path
