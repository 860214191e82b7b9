"""`rehearse` plays each design whose people are not all there at once."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples/over-time"
QUICK = ("--speed", 100, "--arrivals", 30, "--answer-seconds", 1, "--slow", 0)


@pytest.mark.parametrize(
    ("name", "societies", "completed"),
    [
        ("afterwards", 2, 4),
        ("chain", 1, 5),
        ("wave-2", 1, 2),
        ("appointments", 1, 1),
        ("people-come-in", 1, 2),
    ],
)
def test_it_is_played_to_the_end(torbel, name, societies, completed):
    study = EXAMPLES / f"{name}.toml"
    facts = torbel.json("rehearse", study, "--societies", societies, "--vanish", 0, *QUICK)
    assert facts["societies"]["completed"] == completed
    assert not (facts["stranded"] or facts["troubles"])
