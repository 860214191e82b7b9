import re
import tomllib
from pathlib import Path

import pytest
from pydantic import ValidationError

from tests.experiments.island.play import play, rows
from torbel.engine import GameError, answers
from torbel.engine.simulation import Simulation
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from
from torbel_experiments.island import island

MANUAL = (Path(__file__).parents[3] / "docs/games/island.md").read_text("utf-8")
LOTTERY = re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1]
OWN = 'phases = ["mine.py:lottery", "pitches", "votes"]'


def study(settings, players=4):
    return f"""
        name = "own"
        agents.dice.bot = "random"
        treatments = [{{ name = "only", players = {{ dice = {players} }} }}]
        [[parts]]
        game = "island"
        {settings}
    """


def read(folder, settings=OWN, code=LOTTERY, players=4):
    (folder / "mine.py").write_text(code)
    return design_from(tomllib.loads(study(settings, players)), folder, "study.toml")


def test_the_manuals_phase_is_frozen_with_the_study(tmp_path):
    design = Design.model_validate_json(read(tmp_path).model_dump_json())
    (tmp_path / "mine.py").unlink()
    assert "- One player, drawn by lot, is immune." in design.cells["only"][0].instructions
    society = Simulation(design.plan("only", 1, design.lineup("only", 1, [])))
    society.finish(lambda ask: answers.defaulted(ask, "timeout"))
    assert [row["round"] for row in rows(society, "rounds", immune=1, eliminated=0)] == [1, 2]


def test_a_phase_can_take_the_place_of_the_vote():
    code = b"async def first(island):\n    island.eliminate(island.active[0])"
    society = play(files={"mine.py": code}, phases=["mine.py:first"])
    assert [row["seat"] for row in rows(society, "rounds", eliminated=1, final=0)] == [1, 2, 3]


@pytest.mark.parametrize(
    ("settings", "code", "said"),
    [
        ('phases = ["pitch", "votes"]', "", "'pitch' is no phase"),
        ('phases = ["pitches"]', "", "A round needs votes"),
        ('phases = ["votes", "votes"]', "", "votes once"),
        ('phases = ["votes", "challenge"]', "", "challenge before votes"),
        ('overrides.3 = ["votes"]', "", "the last round before the final is 2"),
        ('phases = ["mine.py"]', "", "Name a file and a function"),
        ('phases = ["gone.py:f"]', "", "Cannot read"),
        (OWN, "", "mine.py has no function 'lottery'"),
        (OWN, "def lottery(island): pass", "must be an `async def`"),
        (OWN, "\nasync def lottery(:", "mine.py, line 2"),
        (OWN, "\n\n1 / 0", "mine.py, line 3: ZeroDivisionError"),
        (OWN, "\0", "mine.py"),
    ],
)
def test_a_mistake_gets_a_plain_error(tmp_path, settings, code, said):
    with pytest.raises(StudyError, match=said):
        read(tmp_path, settings, code)


@pytest.mark.parametrize("players", [2, 17])
def test_the_number_of_players_is_checked(tmp_path, players):
    with pytest.raises(StudyError, match="3 to 16 players"):
        read(tmp_path, players=players)


@pytest.mark.parametrize(
    ("body", "said"),
    [("island.nothing", "mine.py, line 2: AttributeError"), ("pass", "Round 1 put nobody out")],
)
def test_the_dry_run_finds_a_mistake_in_play(tmp_path, body, said):
    design = read(tmp_path, 'phases = ["mine.py:f"]', f"async def f(island):\n    {body}")
    with pytest.raises(GameError, match=said):
        dry_run(design)


def test_a_reader_of_data_alone_runs_no_code():
    files = {"mine.py": LOTTERY.encode()}
    with pytest.raises(ValidationError, match="cannot be run from here"):
        island.settings.model_validate(tomllib.loads(OWN), context=files.__getitem__)
