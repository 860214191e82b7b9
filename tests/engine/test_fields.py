from decimal import Decimal
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from torbel.engine import (
    Amount,
    Boolean,
    Choice,
    Form,
    Integer,
    PerSeat,
    Rejected,
    Seat,
    SeatChoice,
    Text,
)
from torbel.engine.fields import Date, Ranking, Reading, Several
from torbel.engine.lens import Lens
from torbel.engine.numbers import exact, tidy
from torbel.engine.values import decode, encode

AMOUNT = Amount("?", 0, 5000, 0)
FIELDS = [
    AMOUNT,
    Integer("?", -3, 20, 0),
    Boolean("?", False),
    Choice("?", ["left", "right"], "left"),
    Text("?", 20),
    SeatChoice("?", [2, 3]),
    PerSeat("?", [2, 3], Integer("?", 0, 10, 0)),
    Form("?", {"amount": AMOUNT, "words": Text("?", optional=True)}),
    Several("?", ["left", "right", "up"], 1, 2),
    Ranking("?", ["left", "right", "up"]),
    Date("?"),
    Form("?", {key: Integer("?", 0, 10, 0) for key in "AB"}, total=10),
]
LABELS = {1: "you", 2: "B", 3: "A"}
JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.decimals()
    | st.text(st.characters()),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["A", "B", "amount"]), inner),
    max_leaves=4,
)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("2,5", "2.5"),
        (" 7 ", "7"),
        ("\uff17", "7"),
        (".5", "0.5"),
        ("1,234.50", "1234.5"),
        (0.1, "0.1"),
    ],
)
def test_a_number_is_read_as_meant(typed, meant):
    assert AMOUNT.parse(typed, Reading()) == Decimal(meant)


@pytest.mark.parametrize(
    "typed",
    [
        "1,250",
        "1.000",
        "2 5",
        "2,5,0",
        "1e3",
        "1_0",
        "²",
        "NaN",
        "",
        "0.001",
        -1,
        5000.01,
        True,
        None,
        [1],
    ],
)
def test_a_doubtful_or_wrong_number_is_asked_again(typed):
    with pytest.raises(Rejected):
        AMOUNT.parse(typed, Reading())


def test_a_fraction_is_no_whole_number():
    with pytest.raises(Rejected, match="whole number"):
        Integer("?", 0, 30, 0).parse("2,5", Reading())


@given(st.sampled_from(FIELDS), JSON)
def test_any_answer_is_rejected_or_survives_the_log(field, raw):
    reading = Reading("ask", LABELS.get)
    try:
        value = field.parse(raw, reading)
    except Rejected as rejection:
        assert str(rejection)
    else:
        assert decode(encode(value), reading.texts) == value


@given(st.sampled_from(FIELDS), st.integers())
def test_a_sample_of_the_shown_field_is_a_valid_answer(field, seed):
    shown = field.shown(Lens(1, LABELS, {}, {}))
    assert field.parse(shown.sample(Random(seed)), Reading("ask", LABELS.get)) is not None


def test_answers_by_label_reach_the_true_seats():
    field = PerSeat("?", [2, 3], Integer("?", 0, 10, 0))
    assert list(field.shown(Lens(1, LABELS, {}, {})).fields) == ["A", "B"]
    assert field.parse({"A": 9, "B": 1}, Reading("ask", LABELS.get)) == {Seat(2): 1, Seat(3): 9}
    with pytest.raises(Rejected):
        field.parse({"2": 9, "3": 1}, Reading("ask", LABELS.get))


@pytest.mark.parametrize("text", ["x" * 21, "a\x00b", "\ud800", "  \n"])
def test_text_that_cannot_be_kept_whole_is_refused(text):
    with pytest.raises(Rejected):
        Text("?", 20).parse(text, Reading())


def test_numbers_are_exact_in_data_and_tidy_on_screen():
    assert exact(Decimal("0.1") + Decimal("0.2")) == "0.3"
    assert exact(Decimal("3E+4")) == "30000"
    assert [tidy(Decimal(n)) for n in ("36.60", "30720", "0.125", "-0.001")] == [
        "36.6",
        "30,720",
        "0.13",
        "0",
    ]
