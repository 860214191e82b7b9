"""What passes from one part to another, who plays a part, and in which order."""

from collections import Counter
from decimal import Decimal
from types import SimpleNamespace

import pytest

from tests.support.own_games import design, played, write_game
from torbel.engine import GameError
from torbel.engine.answers import Submission
from torbel.engine.conditions import Condition
from torbel.engine.events import Occupant, Stopped
from torbel.engine.simulation import Simulation
from torbel.engine.view import view_of
from torbel.history.society import SocietyRows
from torbel.payments.draw import points_by_place
from torbel.payments.result import result_of
from torbel.studies.problems import StudyError

ROLES = """
    for seat in table.seats:
        table.vars(seat)["role"] = "worker" if seat <= 3 else "boss"
        table.vars(seat)["_scratch"] = object()
        table.pay(seat, int(seat))
"""
LATER = """
@game(group=2)
async def later(table, settings):
    "Rules for workers."
    await table.ask_all("n", Boolean("Well?", False))
    for seat in table.seats:
        table.pay(seat, 10 * table.points(seat, part="own") + table.points(seat, part=1))
"""
PARTS = 'game = "own.py:own"\n[[parts]]\ngame = "own.py:later"\n'


def tables(game):
    return SocietyRows(1, game.log, game.state.texts)


def test_a_later_part_reads_earlier_points_and_is_skipped_by_some(tmp_path):
    write_game(tmp_path, ROLES, more=LATER)
    game = played(design(tmp_path, "human = 4", parts=f"{PARTS}show_if = \"role == 'worker'\""))
    scores = {row["seat"]: row["points"] for row in tables(game).scores() if row["part"] == 2}
    assert len(scores) == 2 and all(points == 11 * seat < 40 for seat, points in scores.items())
    assert [row["value"] for row in game.rows("vars")] == ["worker"] * 3 + ["boss"]
    [left_over] = {1, 2, 3} - scores.keys()
    assert "Too few others" in view_of(game.state, left_over).history[-1].message["text"]
    assert game.state.payouts[game.state.seats[left_over].seated.occupant][-1].excused
    assert view_of(game.state, 4).instructions == ""
    assert all(seat.dismissed for seat in game.state.seats.values())


def test_a_surveys_answers_decide_who_plays(tmp_path):
    write_game(tmp_path, 'table.pay(table.seats[0], table.vars(table.seats[0])["age"])', "group=1")
    parts = """game = "survey"
        questions = [{ name = "age", text = "Age?", low = 1, high = 40 }]
        [[parts]]
        game = "own.py:own"
        show_if = "age >= 18"
    """
    game = played(design(tmp_path, "human = 8", parts=parts))
    ages = {row["seat"]: row["answer"] for row in game.rows("surveys")}
    scores = {row["seat"]: row["points"] for row in tables(game).scores()}
    assert scores == {seat: age for seat, age in ages.items() if age >= 18} and 0 < len(scores) < 8


def test_parts_in_a_drawn_order_keep_their_numbers_in_the_tables(tmp_path):
    write_game(tmp_path, 'await table.ask_all("n", Boolean("?", False)); table.pay(1, 1)')
    write_game(tmp_path, "table.pay(1, 7)", file="other.py")
    parts = 'game = "own.py:own"\n[[parts]]\ngame = "other.py:own"\nname = "other"'
    made, firsts = design(tmp_path, top='shuffle_parts = ["1", "other"]', parts=parts), Counter()
    for society in range(1, 7):
        read = tables(played(made, society))
        assert [
            (r["part"], r["points"], r["finished"]) for r in read.scores() if r["seat"] == 1
        ] == [
            (1, 1, True),
            (2, 7, True),
        ]
        assert {row["part"] for row in read.decisions()} == {1}
        order = {
            row["position"]: row["part"] for name, row in read.records() if name == "part_order"
        }
        firsts[order[1]] += 1
    assert firsts == {1: 3, 2: 3}


@pytest.mark.parametrize(("rule", "points"), [("play", [3, 6, 3, 6]), ("part", [9, 9])])
def test_the_draw_for_pay_is_among_whole_plays_or_parts(tmp_path, rule, points):
    body = """
        await table.ask_all("before", Boolean("?", False))
        for play in table.plays(2):
            for _ in table.rounds(3):
                table.pay(1, play)
                await table.ask_all("n", Boolean("?", False))
    """
    write_game(tmp_path, body)
    parts = 'game = "own.py:own"\n[[parts]]\ngame = "own.py:own"'
    state = played(design(tmp_path, "human = 2", parts=parts)).state
    person = Occupant("human", "person", 0)
    assert list(points_by_place(state, person, rule, {1, 2}, True).values()) == points


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("role in ['a', 'b'] and not age < 18", True),
        ("1 < share < 1.2 and share == 1.1", True),
        ("missing > -1 or role > 3", False),
        ("ok == true and missing != 1", True),
    ],
)
def test_conditions(text, holds):
    values = {"role": "a", "age": 18, "share": Decimal("1.1"), "ok": True}
    assert Condition(text).holds(values) is holds


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("rol == 'worker'", "before this one sets 'rol'. Did you mean 'role'"),
        ("own", "before this one sets 'own'. Choose from: _scratch, role"),
        ("role = 'worker'", "This is no condition"),
        ("open('x')", r"cannot hold open\('x'\)"),
        ("role.upper", "cannot hold role.upper"),
    ],
)
def test_a_mistake_in_a_condition_is_named(tmp_path, text, said):
    write_game(tmp_path, ROLES, more=LATER)
    with pytest.raises(StudyError, match=said):
        design(tmp_path, parts=f'{PARTS}show_if = "{text}"')


@pytest.mark.parametrize(
    "sets",
    [
        "table.vars(1).update(rich=True)",
        "table.vars(1).update({'rich': True})",
        "own = table.vars(1)\nown |= {'rich': True}",
        "own = table.vars(1)\nfor name in ['rich']: own[name] = True",
        "table.vars(1)[f'ri{\"ch\"}'] = True",
    ],
)
def test_a_condition_may_name_a_variable_however_it_is_set(tmp_path, sets):
    write_game(tmp_path, sets, more=LATER.replace("group=2", "group=1"))
    game = played(design(tmp_path, parts=f'{PARTS}show_if = "rich"'))
    assert [row["seat"] for row in tables(game).scores() if row["part"] == 2] == [1]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("n > 0", "sets 'n'"),
        ("age >= '18' or role == 'boss'", "age is not text, so write 18 without quotes"),
        ("level in [1, 2]", "level is text, so put 1 in quotes"),
        ("job == 'Clerk'", "holds for nobody"),
    ],
)
def test_a_condition_that_nobody_could_meet_is_refused(tmp_path, text, said):
    write_game(tmp_path, f'{ROLES}    await table.ask_all("n", Boolean("?", False))', more=LATER)
    (tmp_path / "people.csv").write_text("id,age,job\na,30,clerk\n")
    people = 'participants = { data = "people.csv", parameters = ["level"] }'
    with pytest.raises(StudyError, match=said):
        design(tmp_path, "human = 2", people, parts=f'{PARTS}show_if = "{text}"')


def test_a_variable_that_cannot_be_exported_is_named(tmp_path):
    write_game(tmp_path, 'table.vars(1)["met"] = {1, 2}')
    with pytest.raises(GameError, match=r"vars\['met'\]: A set"):
        played(design(tmp_path))


def test_the_rules_count_only_those_who_play(tmp_path):
    write_game(
        tmp_path, ROLES, more=LATER.replace("(group=2)", "()").replace("for ", "{{ players }} ", 1)
    )
    game = played(design(tmp_path, "bot = 5", parts=f"{PARTS}show_if = \"role == 'worker'\""))
    assert view_of(game.state, 1).instructions == "Rules 3 workers."


def test_a_condition_cannot_rest_on_a_part_that_may_come_later(tmp_path):
    write_game(tmp_path, ROLES, more=LATER)
    with pytest.raises(StudyError, match="sure to come before"):
        design(tmp_path, top='shuffle_parts = ["1", "2"]', parts=f'{PARTS}show_if = "role"')


def test_a_skipped_part_is_not_paid_as_if_it_were_cut_short(tmp_path):
    write_game(tmp_path, ROLES, more=LATER)
    survey = '[[parts]]\ngame = "survey"\nquestions = [{ name = "q", text = "Well?" }]'
    made = design(tmp_path, "human = 4", parts=f"{PARTS}show_if = \"role == 'worker'\"\n{survey}")
    society = Simulation(made.dry_plan("only"))
    row = SimpleNamespace(treatment="only", seated=[0, 1, 2, 3], number=1)
    assert result_of(made, row, society.state, 3, "withdrew")["paid_as"] == "completed"
    society.submit(Submission(Stopped("ended")))
    assert result_of(made, row, society.state, 3, "completed")["unplayed"] == 0
