"""A researcher's own game with awkward names and values, a survey, and an empty session."""

import asyncio
import json

import pandas as pd
import pytest

from tests.support.people import study, take_part
from tests.support.server import read_tables

GAME = '''
from torbel.engine import GameSettings, Integer, game


class Settings(GameSettings):
    questions: int = 1

    def agents(self):
        return {"judge": "random"}


@game(settings=Settings)
async def odd(table, settings):
    """Pick a number."""
    await table.ask_all("pick", Integer("Which?", 0, 9, 0))
    table.pay(table.seats[0], 2)
    table.pay(table.guest("judge", "random"), 1)
    sources = {seat: table.decision(seat, "pick") for seat in table.seats}
    table.record("odd", outcome=3, decision=True, author="me", using=1, sources=sources)
'''
CODEBOOK = '[odd]\nrow = "oddity"\ncolumns.using = "integer: A word that is reserved"'
PARTS = """game = "odd.py:odd"
questions = {questions}
[[parts]]
game = "survey"
questions = [
  {{ name = "income", text = "Income?", options = ["1-2", "3-4"] }},
  {{ name = "income_source", text = "From where?" }},
]"""


@pytest.fixture(scope="module")
def exported(server):
    """Of two sessions with different designs, in the second of which nobody has played."""
    (server.folder / "odd.py").write_text(GAME)
    (server.folder / "codebook.toml").write_text(CODEBOOK)
    played, url = server.open(study("human = 1, random = 1", PARTS.format(questions=1)))
    empty, _ = server.open(study("human = 1, random = 1", PARTS.format(questions=2)))
    answers = {"income": "1-2", "income_source": "work"}
    asyncio.run(take_part(url, "a", lambda ask: answers if ask.name == "survey" else ask.sample()))
    for format in ("csv", "stata", "otree"):
        server.json("export", played, empty, "--out", server.folder / format, "--format", format)
    server.json("export", empty, "--out", server.folder / "empty", "--format", "otree")
    return server.folder, played, empty


def test_a_games_column_keeps_its_kind_and_label_whatever_its_name(exported):
    folder = exported[0] / "stata"
    with pd.read_stata(folder / "odd.dta", iterator=True) as reader:
        labels, [row] = reader.variable_labels(), reader.read().to_dict("records")
    assert (row["outcome"], row["decision"]) == (3, 1)
    assert [labels[name] for name in ("outcome", "decision", "author", "_using")] == [
        "outcome",
        "decision",
        "author",
        "A word that is reserved",
    ]


def test_decisions_inside_a_value_are_exported_as_their_sources(exported):
    [row] = read_tables(exported[0] / "csv")["odd"]
    assert sorted(json.loads(row["sources"]).values()) == ["bot", "human"]


def test_a_guest_who_was_paid_has_a_score_and_no_otree_row(exported):
    scores = read_tables(exported[0] / "csv")["scores"]
    assert [(row["seat"], row["points"]) for row in scores] == [("", "1"), ("1", "2"), ("2", "0")]
    assert len(read_tables(exported[0] / "otree")["all_apps_wide"]) == 2


def test_a_surveys_option_does_not_become_a_date(exported):
    assert [row["answer"] for row in read_tables(exported[0] / "csv")["surveys"]] == [
        "'1-2",
        "work",
    ]


def test_the_otree_layouts_have_the_survey(exported):
    tables = read_tables(exported[0] / "otree")
    [row] = tables["survey"]
    [wide] = [row for row in tables["all_apps_wide"] if row["participant.agent"] == "human"]
    for name, value in {
        "income": "'1-2",
        "income_source": "human",
        "income_source_": "work",
    }.items():
        assert row[f"player.{name}"] == wide[f"survey.1.player.{name}"] == value
    assert "oddity" not in (exported[0] / "otree" / "codebook.md").read_text()


def test_an_empty_session_has_otrees_wide_header(exported):
    frame = pd.read_csv(exported[0] / "empty" / "all_apps_wide.csv")
    assert frame.empty and {"participant.code", "session.code"} < set(frame)


def test_the_codebook_says_which_session_had_which_design(exported):
    folder, played, empty = exported
    codebook = (folder / "csv" / "codebook.md").read_text()
    assert f"questions = 1 | {played} |" in codebook and f"questions = 2 | {empty} |" in codebook
    assert "differ" not in (folder / "empty" / "codebook.md").read_text()
