import pytest

from tests.support.people import study
from torbel.studies.problems import StudyError
from torbel.studies.reader import read_study

FIRST = '{ name = "pet", text = "Pet?", options = ["Cat", "Dog"] }'


def problems(folder, part):
    (folder / "consent.md").write_text("You may leave at any time.")
    (folder / "study.toml").write_text(study("human = 1", f'game = "survey"\n{part}'))
    with pytest.raises(StudyError) as raised:
        read_study(folder / "study.toml")
    return str(raised.value)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("show_if = \"pat == 'Cat'\"", "sets 'pat'. Did you mean 'pet'?"),
        ("show_if = \"pet == 'cat'\"", "which is none of: 'Cat', 'Dog', 'declined'"),
        ("show_if = \"pet = 'Cat'\"", "This is no condition"),
        ('show_if = "len(pet) > 2"', "A condition cannot hold len(pet)"),
        ('show_if = "q > 2"', "questions[2].show_if: No part or question"),
        ('scale = ["a", "b"], rows = ["{{ dog }}", "y"]', "sets 'dog'"),
        ('scale = ["a", "b"], rows = ["x", "y"], reverse = [3]', "reverse lists the numbers"),
        ('scale = ["a", "b"], expect = "c"', "expect is one of the answers"),
        ('rows = ["x", "y"]', "takes no rows"),
        ('kind = "ranking"', "needs options"),
        ('kind = "ranking", options = ["a", "a"]', "listed twice"),
        ('kind = "several", options = ["a", "b"], high = 3', "the number of options"),
        ('kind = "slider", low = 0, high = 9', "needs ends"),
        ('factors = { who = ["a", "b"] }', "never shows the factor {{ who }}"),
        ("profiles = 2", "need factors"),
    ],
)
def test_a_mistake_in_a_question_is_named(tmp_path, keys, said):
    second = f'{{ name = "q", text = "Q?", {keys} }}'
    assert said in problems(tmp_path, f"questions = [{FIRST}, {second}]")


def test_an_item_cannot_take_the_name_of_a_question(tmp_path):
    several = '{ name = "q", text = "Q?", kind = "several", options = ["a", "b"] }'
    found = problems(tmp_path, f'questions = [{several}, {{ name = "q_1", text = "Q?" }}]')
    assert "two questions are named 'q_1'" in found


@pytest.mark.parametrize(
    ("require", "said"),
    [("pat == 'Cat'", "no earlier question is 'pat'"), ("pet == 'Cow'", "require compares pet")],
)
def test_a_mistake_in_the_screening_is_named(tmp_path, require, said):
    screening = f'[screening]\nrequire = "{require}"\nquestions = [{FIRST}]'
    survey = 'questions = [{ name = "q", text = "Q?" }]'
    assert said in problems(tmp_path, f"{survey}\n{screening}")
