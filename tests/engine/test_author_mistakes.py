"""Each mistake is named, with the author's own line."""

import pytest

from torbel.engine import GameError, check_game, simulate
from torbel.engine.view import ask_view
from torbel.studies.games import find_game

HEAD = """\
import asyncio, random, time
from decimal import Decimal
from torbel.engine import *
NUMBER = Integer("Pick.", 0, 100, default=0)

@game()
async def mine(table, settings):
    "Rules."
    one, two = table.seats
"""
LINE = len(HEAD.splitlines()) + 1


def check(tmp_path, *body):
    (tmp_path / "mine.py").write_text(HEAD + "".join(f"    {line}\n" for line in body))
    with pytest.raises(GameError) as raised:
        check_game(find_game("mine.py:mine", tmp_path))
    return str(raised.value)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        ('await table.ask(one, "n", Integer("Pick.", 0, 9))', "needs a default"),
        ('await table.ask_all("n", Integer("Pick.", 0, 9, default=10))', "no valid answer"),
        ('await table.ask(one, "n", "How many?")', "Ask with a field"),
        ('await table.ask(7, "n", NUMBER)', "not a seat"),
        ("await asyncio.sleep(0)", "may await only its table"),
        ("await asyncio.sleep(1)", "may await only its table"),
        ("table.pay(one, random.randrange(10**9))", "does not replay"),
        ("table.pay(one, time.time_ns())", "does not replay"),
        ('table.tell(one, " ".join({"a", "b", "c", "d", "e", "f", "g"}))', "does not replay"),
        ("table.pay(one, 0.1)", "not float"),
        ('table.tell(one, Note("{missing}"))', "Cannot fill in"),
        ('table.record("scores", n=1)', "Name a table"),
        ('table.record("mine", round=1)', "already has a column"),
        ('table.record("mine", who={one, two})', "no fixed order"),
        ('table.ask_all("n", NUMBER)', "needs `await`"),
        ('table.tell(one, "Hi", pin=True)', "wrong type"),
        ('table.tell(one, Figures("You hold", 10))', "as a pair"),
        ('Integer("Pick.", 0, 9, default=2.5)', "whole numbers"),
        ('table.pay(one, Decimal("NaN"))', "paid NaN points"),
        ('list(table.plays(2, "match"))', 'called "play" or "trial"'),
        ("raise SystemExit", "may not call exit()"),
        ("1 / 0", "ZeroDivisionError"),
        ("if:", "invalid syntax"),
    ],
)
def test_a_mistake_points_at_its_line(tmp_path, mistake, words):
    message = check(tmp_path, mistake)
    assert f"mine.py, line {LINE}:" in message
    assert words in message


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("@game()", "@game(settings=dict)", "subclass of GameSettings"),
        ("(table, settings)", "(table)", "async def name(table, settings)"),
        ("@game()", "raise SystemExit", "may not call exit()"),
        ("async def", "def", "async def name(table, settings)"),
    ],
)
def test_a_wrong_declaration_points_at_its_line(tmp_path, old, new, words):
    (tmp_path / "mine.py").write_text(HEAD.replace(old, new))
    with pytest.raises(GameError) as raised:
        find_game("mine.py:mine", tmp_path)
    assert "mine.py, line 6:" in str(raised.value) and words in str(raised.value)


def test_a_bot_that_exits_is_a_mistake_like_any_other(tmp_path):
    source = HEAD.replace("@game()", '@game(bots={"quitter": lambda *_: sys.exit()})')
    source = source.replace("random, time", "sys") + '    await table.ask(one, "n", NUMBER)'
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(GameError, match=r"line 6: .* may not call exit"):
        simulate(find_game("mine.py:mine", tmp_path), ["quitter"] * 2)


def test_natural_names_and_labels_are_no_mistake(tmp_path):
    body = [
        'await table.ask_all("strategy", Choice("Which?", ["hawk", "dove"], "dove"))',
        'await table.ask(one, "ok", Boolean("So?", False, yes=Phrase("Trust {who}", who=two)))',
    ]
    (tmp_path / "mine.py").write_text(HEAD + "".join(f"    {line}\n" for line in body))
    played = simulate(find_game("mine.py:mine", tmp_path), ["random"] * 2)
    assert ask_view(played.state.seats[1].asks[-1]).field.yes == "Trust Player 2"


def test_a_game_that_never_ends_under_time_outs_is_caught(tmp_path):
    assert "has not ended" in check(tmp_path, 'while not await table.ask(one, "n", NUMBER): pass')


def test_a_game_that_never_asks_or_ends_is_caught(tmp_path):
    assert "without asking" in check(tmp_path, "while True: table.pay(one, 1)")


def test_text_copied_into_a_message_is_caught(tmp_path):
    body = ['words = await table.ask(one, "w", Text("Say."))', 'table.tell(two, f"> {words}")']
    assert "cannot be erased" in check(tmp_path, *body)


def test_a_sealed_answer_that_leaks_is_caught(tmp_path):
    message = check(
        tmp_path,
        "async def leak(branch):",
        '    number = await branch.ask(branch.seats[0], "n", NUMBER)',
        '    branch.tell(table.seats, Note("{n}", n=number))',
        "await table.in_groups([[one], [two]], leak)",
    )
    assert "changed what others saw" in message
