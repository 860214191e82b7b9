import csv
import io
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torbel.engine.csv_files import Row, read_table
from torbel.engine.text_files import UnreadableFile, decode_text

COLUMNS = ("city", "mean_gift")
PLAIN = "city,mean_gift\nZürich,2.5\nSamara,10\n"

SAVED = {
    "plain": PLAIN.encode(),
    **{
        encoding: PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")
    },
    **{f"ends {end!r}": PLAIN.replace("\n", end).encode() for end in ("\r", "\r\n", "\r\r\n")},
    "big-endian": f"\ufeff{PLAIN}".encode("utf-16-be"),
    "decimal commas": PLAIN.replace(",", ";").replace(".", ",").encode(),
    "tabs": PLAIN.replace(",", "\t").encode(),
    "padded": PLAIN.replace(",", ", ").encode(),
    "space before a quote": PLAIN.replace("2.5", ' "2,5"').encode(),
    "title rows": f'"Gifts, by city",\n,\n{PLAIN}'.encode(),
    "blank rows": PLAIN.replace("\n", "\n,\n\n").encode(),
    "letter case": PLAIN.replace("city,mean_gift", "CITY,Mean Gift").encode(),
    "header again": PLAIN.replace("Samara", "\ufeffcity,mean_gift\nSamara").encode(),
    "code fence": f"```csv\n{PLAIN}```\n".encode(),
    "no last line end": PLAIN.strip().encode(),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(how):
    rows = read_table(SAVED[how], COLUMNS)
    assert [(row.text("city"), row.number("mean_gift")) for row in rows] == [
        ("Zürich", Decimal("2.5")),
        ("Samara", 10),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b" \n", "The file is empty"),
        (b"city,mean_gift\n", "no rows under the header on line 1"),
        (b"Gifts\ncity,gift\nBonn,1\n", "Line 2: the header lacks mean_gift"),
        (b"a,b\n1,2\n", "No line is a header"),
        (b"city,City,mean_gift\n", "Line 1: there are two columns named 'city'"),
        (b"city,mean_gift\rBonn,1\rMinsk,2,5\r", "Line 3 has 3 cells"),
        (b'city,mean_gift\r\n"Bo\r\nnn",1\r\nTotal\r\n', "Line 4 has 1 cells"),
        (b"city,mean_gift\nBonn,1\nMinsk,2\nTotal,3\n", "Line 4 looks like a total"),
        (b'city,mean_gift\nBonn,1\n"Minsk,2\n', "Line 3: .* quotation mark missing"),
        (b"city,mean_gift\nBonn,1\nMi\x00nsk,2\n", "Line 3 has a NUL"),
        (PLAIN.encode() + "Köln,1\n".encode("cp1252"), "Line 2 is in another encoding"),
        ("city,mean_gift\nBonn,1\n北京,2\n".encode("gbk"), "Line 3 is in another .* as UTF-8"),
        ("city,mean_gift\nПиши,2\n".encode("cp1251"), "Line 2 is in another encoding"),
        (PLAIN.encode("cp850"), "Save it as UTF-8"),
        (PLAIN.encode("utf-16-le"), "NUL .* Save it as UTF-8"),
        (PLAIN.encode("utf-16")[:-1], "Save it as UTF-8"),
        (b"PK\x03\x04", "Office"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_line(data, message):
    with pytest.raises(UnreadableFile, match=message):
        read_table(data, COLUMNS)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("1.250,75", "1250.75"),
        ("1,250.75", "1250.75"),
        ("1\u00a0250,75", "1250.75"),
        ("1'250", "1250"),
        ("1.250.000", "1250000"),
        ("0,125", "0.125"),
        ("1.2500", "1.25"),
        ("2.5E+00", "2.5"),
        ("-2,5e-1", "-0.25"),
        ("1e+05", "100000"),
    ],
)
def test_numbers_as_spreadsheets_format_them(typed, meant):
    assert Row(2, {"gift": typed}).number("gift") == Decimal(meant)


@pytest.mark.parametrize(
    ("typed", "advice"),
    [
        ("1,250", "two ways"),
        ("1.250", "two ways"),
        ("1.23E+11", "cut off"),
        ("1.250.75", "Enter a number"),
        ("1e999", "Enter a number"),
        ("NaN", "Enter a number"),
        ("", "Enter a number"),
        ("2.5", "whole number"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_line(typed, advice):
    with pytest.raises(UnreadableFile, match=f"Line 7: gift is .*{advice}"):
        Row(7, {"gift": typed}).integer("gift")


@given(
    st.lists(st.text(" \t\r\n,;\"'{}:aé\u2028\x85😀"), min_size=1, max_size=4),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-16"]),
)
def test_free_text_survives_exactly(texts, delimiter, encoding):
    file = io.StringIO(newline="")
    csv.writer(file, delimiter=delimiter).writerows([("seat", "chosen"), *enumerate(texts)])
    rows = read_table(file.getvalue().encode(encoding), ("seat", "chosen"))
    assert [row.cells["chosen"] for row in rows] == texts


def test_plain_text_gets_one_kind_of_line_end():
    assert decode_text("„Gruß“\r\nb\rc\r\r\n".encode("utf-16")) == "„Gruß“\nb\nc\n"
