import pytest

from torbel.engine import Rejected, Text
from torbel_agents.output import Output, read_object
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec


def lengths(output):
    return {key: part.get("maxLength") for key, part in output.schema()["properties"].items()}


def fitted(**settings):
    return Output.fitted(Text("?", 500), ModelSpec(model="openai:x", **settings), Prompt("", ""))


@pytest.mark.parametrize("reply", [' {"answer": 1}\n', '```json\n{"answer": 1}\n```\n'])
def test_a_bare_or_fenced_object_is_read(reply):
    assert read_object(reply) == {"answer": 1}


@pytest.mark.parametrize(
    "reply",
    [
        "5",
        '{"gift": 5}',
        '{"answer": 1, "answer": 2}',
        '{"answer": 1} {"answer": 2}',
        'Like this:\n```json\n{"answer": 1}\n```',
        '```json\n{"answer": 1}\n```\n```json\n{"answer": 2}\n```',
        pytest.param("[" * 100_000, id="deep"),
    ],
)
def test_anything_else_is_not(reply):
    with pytest.raises(Rejected):
        read_object(reply)


def test_lengths_shrink_with_max_tokens():
    assert lengths(fitted()) == {"reasoning": None, "answer": 500}
    assert lengths(fitted(reasoning_length=6000)) == {"reasoning": 6000, "answer": 500}
    assert lengths(fitted(reasoning_length=50)) == {"reasoning": 50, "answer": 500}
    assert lengths(fitted(reasoning=False)) == {"answer": 500}
    assert lengths(fitted(max_tokens=100)) == {"reasoning": 70, "answer": 140}
    assert lengths(fitted(max_tokens=100).shortened()) == {"answer": 70}
    assert "140 characters" in fitted(max_tokens=100).instruction(with_schema=False)
