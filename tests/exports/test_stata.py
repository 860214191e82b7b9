import pandas as pd
import pyreadstat
import pytest

from torbel.exports.sheet import Sheet
from torbel.exports.stata import stata_names, to_stata
from torbel.studies.codebook import Described, explain


@pytest.mark.parametrize(
    "read", [pd.read_stata, lambda path: pyreadstat.read_dta(path)[0]], ids=["pandas", "ReadStat"]
)
def test_a_table_of_several_batches_is_read_back_whole(tmp_path, read):
    rows = [
        {
            "small": -n if n % 3 else None,
            "truth": n % 2 == 0 if n % 5 else None,
            "essay": f"{n} 你好" * 40 if n % 4 else None,
            "formula": f"={n},\n" * 50,
            "large": n,
            "short": "é",
            "never": None,
        }
        for n in range(4000)
    ]
    rows[-1] |= {"large": -(2**40), "short": "é" * 50}
    sheet, path = Sheet(), tmp_path / "table.csv"
    for row in rows:
        sheet.add(row)
    sheet.flush()
    sheet.write(path, list(sheet.columns))
    assert path.stat().st_size > 2 * 2**20
    columns = {name: explain("", kinds) for name, kinds in sheet.columns.items()}
    frame = read(to_stata(path, Described("Größe", len(rows), columns)))
    for row, found in zip(rows, frame.to_dict("records"), strict=True):
        assert row == {name: None if pd.isna(v) or v == "" else v for name, v in found.items()}


def test_a_researchers_column_gets_a_name_that_stata_allows():
    long = "x" * 40
    names = stata_names(["in", "1st", "a b", "a_b", long, long + "y", "größe"])
    assert list(names.values()) == [
        "_in",
        "_1st",
        "a_b_3",
        "a_b",
        "x" * 32,
        "x" * 26 + "_6",
        "größe",
    ]
