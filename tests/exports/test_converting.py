"""Awkward tables in Stata and Parquet, read back by other people's readers."""

import struct
from decimal import Decimal

import pandas as pd
import pyreadstat
import pytest

from torbel.analysis.exports.csv_writer import CsvTable
from torbel.analysis.exports.parquet import to_parquet
from torbel.analysis.exports.stata import stata_names, to_stata
from torbel.engine import Seat
from torbel.studies.codebook import Described, explain

BLOCK = 2**20


def written(folder, rows, columns=()):
    sheet, path = CsvTable(columns), folder / "table.csv"
    for row in rows:
        sheet.add(row)
    sheet.flush()
    sheet.write(path, list(sheet.columns))
    columns = {name: explain("", kinds) for name, kinds in sheet.columns.items()}
    return path, Described("Größe", len(rows), columns)


def in_stata(table):
    path = to_stata(*table)
    return [pd.read_stata(path), pyreadstat.read_dta(path)[0]]


def rows_of(frame):
    return [
        {name: None if pd.isna(value) or value == "" else value for name, value in row.items()}
        for row in frame.to_dict("records")
    ]


def several_batches():
    rows = [
        {
            "small": -n if n % 3 else None,
            "truth": n % 2 == 0 if n % 5 else None,
            "essay": f"{n} 你好" * 40 if n % 4 else None,
            "formula": f'={n},"\n' * 50,
            "large": n,
            "short": "é",
            "never": None,
        }
        for n in range(4000)
    ]
    rows[-1] |= {"large": -(2**40), "short": "é" * 50}
    return rows


def rows_longer_than_a_block():
    return [{"n": n, "text": "é,\n" * BLOCK if n == 1 else "short"} for n in range(3)]


def line_breaks_across_blocks():
    """The rows' odd length puts a block's edge inside a CRLF at least every other time."""
    return [{"n": 1, "text": "x" + "\r\n" * (BLOCK // 2 - 20)}] * 3


def huge_integers():
    return [{"n": 2**70, "mixed": Seat(1)}, {"n": 1, "mixed": 2**70}]


def many_columns():
    return [{f"c{n}": "long " * 30 if n % 100 == 0 else n for n in range(400)}] * 2


@pytest.mark.parametrize(
    "make",
    [
        several_batches,
        rows_longer_than_a_block,
        line_breaks_across_blocks,
        huge_integers,
        many_columns,
    ],
)
def test_a_table_is_read_back_whole(tmp_path, make):
    table = written(tmp_path, rows := make())
    for frame in (*in_stata(table), pd.read_parquet(to_parquet(*table))):
        is_same = rows_of(frame) == rows  # Too long for pytest to compare aloud.
        assert is_same


def test_a_table_with_no_rows_has_its_columns(tmp_path):
    table = written(tmp_path, [], ["a", "b"])
    for frame in (*in_stata(table), pd.read_parquet(to_parquet(*table))):
        assert frame.empty and list(frame) == ["a", "b"]


def test_a_nul_does_not_cut_text_short(tmp_path):
    rows = [{"short": "a\0b", "essay": "a\0b" * 50}]
    table = written(tmp_path, rows)
    assert rows_of(pd.read_parquet(to_parquet(*table))) == rows
    for frame in in_stata(table):
        assert rows_of(frame) == [{"short": "a\ufffdb", "essay": "a\ufffdb" * 50}]


def test_a_number_that_stata_cannot_hold_is_its_plain_missing_value(tmp_path):
    numbers = ["NaN", "Infinity", "-Infinity", "1e308", "-1e308", "1e400"]
    path = to_stata(*written(tmp_path, [dict(zip("abcdef", map(Decimal, numbers), strict=True))]))
    assert b"<data>%b</data>" % (struct.pack("<d", 2.0**1023) * 6) in path.read_bytes()


def test_a_researchers_column_gets_a_name_that_stata_allows():
    long = "x" * 40
    names = {
        "in": "_in",
        "1st": "_1st",
        "a b": "a_b_4",
        "a_b": "a_b",
        long: "x" * 32,
        long + "y": "x" * 26 + "_6",
        "größe": "größe",
        "a_b_3": "a_b_3",
    }
    assert stata_names(list(names)) == names
