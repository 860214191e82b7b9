"""The fields that questionnaires brought, as a game uses them."""

from datetime import date

import pytest

from tests.support.own_games import design, played, write_game
from tests.support.people import study
from torbel.engine import Form, Integer, Rejected
from torbel.engine.answers import unfinished
from torbel.engine.fields import Date, Ranking, Reading, Several
from torbel.engine.values import decode

SHARES = {key: Integer(key, 0, 10, 0) for key in "ab"}
PACKING = """
from torbel.engine import Boolean, Choice, Form, Integer, PerSeat
from torbel.engine.fields import Ranking
parts = {"n": Integer("?", 4, 4, 4), "go": Boolean("?", False), "way": Choice("?", ["up"], "up")}
await table.ask(table.seats[0], "pack", Form("?", parts))
await table.ask(table.seats[0], "give", PerSeat("?", table.seats[1:], Integer("?", 2, 2, 2)))
await table.ask(table.seats[0], "rank", Ranking("?", ["x", "y"]))
await table.ask(table.seats[0], "plain", Integer("?", 0, 1, 0))
"""


@pytest.mark.parametrize(
    ("field", "raw"),
    [
        (Several("?", ["a", "b", "c"], 1, 2), []),
        (Several("?", ["a", "b", "c"], 1, 2), ["a", "b", "c"]),
        (Several("?", ["a", "b"]), ["a", "a"]),
        (Several("?", ["a", "b"]), "a"),
        (Ranking("?", ["a", "b"]), ["b"]),
        (Date("?"), "2031-02-30"),
        (Date("?", latest=date(2030, 1, 1)), "2030-01-02"),
        (Form("?", SHARES, total=10), {"a": 4, "b": 5}),
    ],
)
def test_an_answer_outside_the_limits_is_rejected(field, raw):
    with pytest.raises(Rejected):
        field.parse(raw, Reading())


def test_each_part_of_an_answer_is_a_row(torbel):
    write_game(torbel.folder, PACKING)
    rows = torbel.run(study("random = 2", 'game = "own.py:own"', "societies = 1"))["decision_items"]
    seen = [(r["name"], r["item"], r["about_seat"], r["chosen"], r["number"]) for r in rows]
    n, go, way, give, first, second = seen
    assert (n, way) == (("pack", "n", "", "4", "4"), ("pack", "way", "", "up", ""))
    assert go[3:] in (("true", "1"), ("false", "0"))
    assert give == ("give", "", "2", "2", "2")
    assert (first[1], second[1], {first[3], second[3]}) == ("1", "2", {"x", "y"})


MATRIX = """game = "survey"
questions = [
  { name = "m", text = "?", scale = ["No", "So-so", "Yes"], rows = ["One", "Two"] },
  { name = "s", text = "?", kind = "several", options = ["a", "b"] },
  { name = "c", text = "?", options = ["x", "y"] },
]"""


def test_a_page_that_times_out_keeps_the_rows_that_were_filled_in(tmp_path):
    def late(_, ask):
        if ask.event.name == "survey" and isinstance(ask.event.field, Form):
            return unfinished(ask, {"m": {"1": "3", "2": None}, "s": []}, 0)
        return None

    game = played(design(tmp_path, "m = 1", parts=MATRIX), watch=late)
    rows = [decode(e.row, {}) for e in game.log if getattr(e, "table", "") == "surveys"]
    assert [row["answer"] for row in rows] == [3, *[None] * 5]


def test_a_treatment_reverses_the_options_but_not_their_keys(tmp_path):
    shown = {}

    def watch(_, ask):
        if isinstance(field := ask.event.field, Form):
            shown.update(field.shown(ask.lens).fields)

    played(design(tmp_path, "m = 1", treatment="reverse_options = true", parts=MATRIX), watch=watch)
    steps = list(shown["m"].fields["1"].options.items())
    assert steps == [("3", "Yes"), ("2", "So-so"), ("1", "No"), ("declined", "I prefer not to say")]
    assert [*shown["s"].options, *shown["c"].options] == ["b", "a", "y", "x", "declined"]
