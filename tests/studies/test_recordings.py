import shutil

import pytest

from tests.support.people import study
from torbel.engine import GameError
from torbel.studies.dry_run import dry_run

RECORDED = '[agents.past]\nrecorded = "past.csv"'
ONE_ROUND = 'game = "donor"\ngenerations = 1\nrounds = 1\nplays = 2\nstrategies = false'
HEADER = "society,round,seat,name,chosen\n"


@pytest.mark.parametrize(
    "part",
    [
        'game = "donor"\ngenerations = 2\nrounds = 4',
        'game = "public_goods"\nrounds = 3\npunishment = true\nchat = true',
        'game = "bargaining"\nnegotiations = 2',
    ],
    ids=["donor", "public_goods", "bargaining"],
)
def test_an_export_replays_to_the_same_play(torbel, part):
    first = torbel.run(study("random = 8", part, top="societies = 2"))
    shutil.copy(next(torbel.folder.glob("out-*")) / "decisions.csv", torbel.folder / "past.csv")
    again = torbel.run(study("past = 8", part, top="societies = 2", more=RECORDED))

    def column(tables, table, *names):
        return [[row[name] for name in names] for row in tables[table]]

    assert column(again, "decisions", "decision", "chosen") == column(
        first, "decisions", "decision", "chosen"
    )
    assert column(again, "scores", "player", "points") == column(
        first, "scores", "player", "points"
    )
    assert {row["source"] for row in again["decisions"]} == {"recorded"}


def test_a_recorded_time_out_stays_one_and_saved_forms_are_read(torbel):
    rows = "My data\r\rSociety;Round;Seat;Name;Chosen;Source\r"
    rows += "1;1;1;Donation;2,5;human\r1;1;2;donation;;timeout\r"
    (torbel.folder / "past.csv").write_bytes(rows.encode("utf-16"))
    tables = torbel.run(study("past = 2", ONE_ROUND, more=RECORDED))
    decisions = sorted((r["seat"], r["source"], r["chosen"]) for r in tables["decisions"])
    assert decisions == [("1", "recorded", "2.5"), ("2", "timeout", "")]


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        ("1,1,1,donation,5\n", "past.csv has no row for society 1, round 1, seat 2, name donation"),
        (
            "1,1,1,donation,5\n1,1,2,donation,11\n",
            "Line 3: chosen is '11'. Enter a number from 0 to 10",
        ),
        ("1,1,1,donation,\n1,1,2,donation,1\n", "Line 2: chosen is empty"),
    ],
)
def test_a_missing_or_invalid_row_is_named_before_play(read, tmp_path, rows, words):
    (tmp_path / "past.csv").write_text(HEADER + rows)
    with pytest.raises(GameError, match=words):
        dry_run(read(study("past = 2", ONE_ROUND, more=RECORDED)))


def test_an_unreadable_recording_is_a_problem_of_the_study(problems, tmp_path):
    (tmp_path / "past.csv").write_text(f"{HEADER}1,one,1,donation,5\n")
    found = problems(study("past = 2", ONE_ROUND, more=RECORDED))
    assert "past.csv: Line 2: round is 'one'" in found["agents.past.recorded"]
