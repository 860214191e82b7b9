"""Which games can be matched afterwards, and what the others are told."""

import pytest

from tests.support.own_games import design, write_game
from torbel.engine import GameError
from torbel.studies.afterwards.checking import sealed_treatments
from torbel.studies.problems import StudyError

HEAD = """
a, b = table.random.sample(table.seats, 2)
number, yes = Integer("How many?", 0, 9, default=0), Boolean("Yes?", False)
"""


def sealed(folder, body, **options):
    write_game(folder, HEAD + body, 'group=2, match="afterwards"')
    return sealed_treatments(design(folder, "human = 2", **options))


@pytest.mark.parametrize(
    "body",
    [
        'await table.ask_all("x", number)\nawait table.ask_all("guess", number)',
        'x = await table.ask(a, "x", yes)\nawait table.ask(b, "plan", yes)\ntable.tell(b, str(x))',
        'x = await table.ask_all("x", number)\ntable.tell(a, str(x[a]))\n'
        'await table.ask(a, "y", yes)',
    ],
)
def test_sealed_choices_can_be_made_at_any_time(tmp_path, body):
    assert sealed(tmp_path, body) == ["only"]


@pytest.mark.parametrize(
    "body",
    [
        'if await table.ask(a, "x", yes):\n    await table.ask(b, "y", yes)',
        'table.tell(b, Said(a, await table.ask(a, "x", Text("?"))))\nawait table.ask(b, "y", yes)',
    ],
)
def test_a_second_mover_takes_their_turn(tmp_path, body):
    assert sealed(tmp_path, body) == []


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (
            'for _ in table.rounds(2):\n    table.tell(a, str((await table.ask_all("x", yes))[b]))',
            "'x' in round 2",
        ),
        (
            'x = await table.ask(b, "y", Boolean(str(await table.ask(a, "x", yes)), True))\n'
            'await table.ask(a, "again", Boolean(str(x), True))',
            "'again'",
        ),
        ('await table.ask_first("buzz", yes)', "'buzz'. It is a chat, a race"),
        ('await table.ask(table.guest("judge", "bot"), "verdict", yes)', "'verdict'"),
    ],
)
def test_the_ask_that_is_in_the_way_is_named(tmp_path, body, named):
    with pytest.raises(GameError, match=f"because of the ask {named}"):
        sealed(tmp_path, body)


def test_what_a_partner_brings_cannot_be_shown_before_they_come(tmp_path):
    body = 'await table.ask_all("x", lambda s: Boolean(table.vars(table.others(s)[0])["k"], True))'
    with pytest.raises(GameError, match="because of the ask 'x'"):
        sealed(tmp_path, body, top='participants = { parameters = ["k"] }')


def test_a_punishment_stage_is_in_the_way(tmp_path):
    part = 'game = "public_goods"\nrounds = 1\npunishment = true\nmatch = "afterwards"'
    with pytest.raises(GameError, match="because of the ask 'punishment'"):
        sealed_treatments(design(tmp_path, "human = 4", parts=part))


@pytest.mark.parametrize(
    ("top", "part", "said"),
    [
        ("", 'match = "afterwards"\ngenerations = 2', "Only one generation"),
        ("", 'match = "later"', "afterwards"),
        ("", "chain = true", "A chain needs several generations"),
        ('participants = { recruiter = "lab" }', 'match = "afterwards"', "A lab pays at once"),
        ("appointments = { times = [2035-01-01T10:00:00] }", "", "its zone"),
        ("appointments = { times = [2035-01-01T10:00:00Z, 2035-01-02T10:00:00Z] }", "", "only 1"),
        ('wave = { after = "own" }', "", "a name of its own"),
        ('wave = { after = "x", opens = "soon" }', "", "wave.opens"),
        ('continues = { session = "x", generation = 3 }', "generations = 2", "fewer generations"),
    ],
)
def test_what_does_not_go_together_is_refused(tmp_path, top, part, said):
    with pytest.raises(StudyError, match=said):
        design(tmp_path, "human = 4", top, parts=f'game = "public_goods"\nrounds = 1\n{part}')
