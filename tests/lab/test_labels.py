import pytest

from torbel.engine.text_files import UnreadableFile
from torbel.web.lab.labels import read_labels


@pytest.mark.parametrize(
    "data",
    [
        b"A1\nA2\n007\n",
        b"A1 A2\t007",
        b"\xef\xbb\xbfA1\r\n\r\n A2 \r\n007",
        "A1\r\nA2\r\n007".encode("utf-16"),
        b'"participant_label"\n"A1"\n"A2"\n"007"\n',
        b"participant_id\nA1\nA2\n007\n",
        b"Computer no\nA1\nA2\n007\n",
        b"sep=;\nSeat;;\nA1;;\nA2;;\n007;;\n;;\n",
    ],
)
def test_labels_are_read_as_people_save_them(data):
    assert read_labels(data) == ["A1", "A2", "007"]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"A1\nA2\n\nA1", "Line 4: the label 'A1' is already on line 1"),
        (b"PC 1\nPC 2", "Line 2: .* write _ for one"),
        (b"Our lab\nA1\nA2\nA3", "Line 1: 'Our lab' has a space"),
        (b"Basement\nlabel\nA1", "Line 2 is a header"),
        (b"Platz\nA1\nA2", "Line 1: 'Platz' looks like a header"),
        (b"A1\n=1+1", "Line 2: '=1\\+1' is not a label"),
        (b"A1\nA2,window", "Line 2 has 2 columns"),
        (b'A1\n"A2', "Line 2 is not a label"),
        (b"A" * 101, "Line 1: a label has at most 100"),
        (b"label\n", "There are 0 labels"),
    ],
)
def test_a_doubtful_file_is_refused_by_line(data, message):
    with pytest.raises(UnreadableFile, match=message):
        read_labels(data)


def test_labels_may_be_in_any_script():
    labels = ["क्रम1", "क्रम2", "ที่นั่ง3", "座位4"]
    assert read_labels("\n".join(labels).encode()) == labels
