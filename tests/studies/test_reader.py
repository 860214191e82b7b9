import tomllib
from decimal import Decimal
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.people import study
from torbel.studies.design import Design
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from, read_study

EXAMPLES = Path(__file__).parents[2] / "examples"
GOOD = study("human = 1, defector = 5")

WRONG = """
name = "wrong"
socities = 3
[payment]
currency = "QUID"
base = "three"
[participants]
consent = "missing.md"
recruiter = "lnik"
[agents.claude]
model = "antropic:claude"
max_token = 5
[agents.saint]
bot = "coperator"
[agents.vague]
modle = "openai:gpt"
[[treatments]]
name = "a"
players = { human = 2, cluade = 8, saint = 2 }
parts.donr.rounds = 2
[[treatments]]
name = "b"
players = { saint = 12 }
parts.donor.plays = 0
[[parts]]
game = "donor"
round = 3
seconds = -1
[[parts]]
game = "doner"
"""


def test_every_error_comes_at_once_with_its_key_and_a_suggestion(problems):
    found = problems(WRONG)
    expected = {
        "socities": "Did you mean 'societies'?",
        "payment.currency": "not a currency code",
        "payment.base": "valid decimal",
        "participants.consent": "missing.md",
        "participants.recruiter": "Did you mean 'link'?",
        "agents.claude.model": 'Did you mean "anthropic"?',
        "agents.claude.max_token": "Did you mean 'max_tokens'?",
        "agents.saint.bot": "Did you mean 'cooperator'?",
        "agents.vague": "exactly one of",
        "agents.vague.modle": "Did you mean 'model'?",
        "treatments[1].players.cluade": "Did you mean 'claude'?",
        "treatments[1].parts.donr": "Did you mean 'donor'?",
        "treatments[2].parts.donor.plays": "greater than 0",
        "parts[1].round": "Did you mean 'rounds'?",
        "parts[1].seconds": "greater than 0",
        "parts[2].game": "Did you mean 'donor'?",
    }
    assert found.keys() == expected.keys()
    for key, words in expected.items():
        assert words in found[key]


@pytest.mark.parametrize(
    ("old", "new", "key", "words"),
    [
        ('consent = "consent.md"', "", "participants.consent", "needs a consent form"),
        ("[payment]", "[paymnet]", "paymnet", "Did you mean 'payment'?"),
        ('base = "3.00"', 'base = "3.0050"', "payment", "multiple of 0.01"),
        ("defector = 5", "defector = 4", "parts[1]", "even number"),
        ("human = 1, defector = 5", "", "treatments[1].players", "at least one player"),
        ("[[parts]]", "[parts]", "parts", "double brackets"),
        ("rounds = 2", 'unselected = "leave"', "parts[1].replacement", "Name the agent"),
        ("rounds = 2", "rounds = ", "", "line"),
        ("rounds = 2", 'rounds = "x"', "parts[1].rounds", "a valid integer, not 'x'."),
        pytest.param("rounds = 2", "rounds = " + "[" * 5000, "", "not valid TOML", id="deep"),
        pytest.param("rounds = 2", "rounds = " + "1" * 5000, "", "not valid TOML", id="long"),
        ('"donor"', '"nowhere.py:game"', "parts[1].game", "Cannot read"),
    ],
)
def test_a_mistake_is_named(problems, old, new, key, words):
    assert words in problems(GOOD.replace(old, new))[key]


@pytest.mark.parametrize("no", ["false", '"no"', "0"])
def test_hidden_seats_are_drawn_however_the_refusal_is_written(problems, no):
    hidden = GOOD.replace('name = "only"', 'name = "only"\ndisclosure = "count"')
    assert "give the agents away" in problems(f"shuffle_seats = {no}{hidden}")["shuffle_seats"]


def test_a_surveys_option_cannot_be_taken_for_declining_to_say(read, problems):
    question = '{ name = "offer", text = "You", options = ["accepted", "declined"] }'
    survey = study("human = 1", f'game = "survey"\nquestions = [{question}]')
    assert "prefers not to say" in problems(survey)["parts[1].questions[1]"]
    assert read(survey.replace("] }", "], optional = false }")).cells


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_study_saved_on_windows_reads_the_same(read, encoding):
    toml = GOOD.replace('"test-', '"tëst-').replace("\n", "\r\n")
    assert read(toml.encode(encoding)).study.name.startswith("tëst-")


def test_money_written_as_a_bare_number_stays_exact(read):
    assert read(GOOD.replace('"0.013"', "0.1")).study.payment.per_point == Decimal("0.1")


def test_a_treatment_overrides_a_parts_settings(read):
    other = '[[treatments]]\nname = "long"\nplayers = { human = 6 }\n'
    other += "parts.1 = { rounds = 6, seconds = 9 }"
    design = read(study("human = 6", more=other))
    [short], [long] = design.cells["only"], design.cells["long"]
    assert (short.settings["rounds"], short.seconds) == (2, 60)
    assert (long.settings["rounds"], long.seconds) == (6, 9)
    assert design.briefing == {}


def test_a_frozen_design_is_the_same_when_read_back(read):
    design = read(study("human = 1, m = 5", more='[agents.m]\nmodel = "openai:gpt-5"'))
    assert Design.model_validate_json(design.model_dump_json()) == design


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.name)
def test_every_example_is_valid(path):
    assert read_study(path).cells


def paths(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from paths(item, (*path, key))


ODD = [
    0,
    -1,
    10**30,
    True,
    "",
    "a\x00:b",
    "x.py",
    Decimal("nan"),
    Decimal("1.5"),
    [],
    [1],
    {},
    {"a": {}},
]


@settings(max_examples=400)
@given(st.sampled_from(list(paths(tomllib.loads(GOOD)))[1:]), st.sampled_from(ODD))
def test_no_value_in_any_place_gives_a_traceback(path, value):
    raw = table = tomllib.loads(GOOD)
    for key in path[:-1]:
        table = table[key]
    table[path[-1]] = value
    try:
        assert design_from(raw, EXAMPLES, "study.toml").cells
    except StudyError as error:
        assert error.problems


def test_a_society_past_the_limit_of_turns_is_refused(problems):
    part = 'game = "donor"\ngenerations = 1000000000'
    assert "at most 500,000 turns" in problems(study("defector = 12", part))["parts"]


def test_a_vast_text_file_is_refused(problems, tmp_path):
    (tmp_path / "vast.md").write_text("Words. " * 3_000_000)
    toml = study("human = 1, defector = 3", people='debrief = "vast.md"')
    assert "larger than 1 MB" in problems(toml)["participants.debrief"]
