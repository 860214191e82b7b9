"""A setting can name code, which only a study in the server's own folder may bring."""

import pytest

CODE = """
from pathlib import Path

Path({mark!r}).touch()


async def phase(island):
    pass
"""
PHASES = '["own.py:phase", "votes"]'


def island(settings, players=4, treatment=""):
    return f"""
        name = "own-phase"
        societies = 1
        agents.dice.bot = "random"
        [[treatments]]
        name = "only"
        players = {{ dice = {players} }}
        {treatment}
        [[parts]]
        game = "island"
        {settings}
    """


def refusal(response):
    assert response.status_code == 422, response.text
    return " ".join(row["problem"] for row in response.json()["problems"])


@pytest.mark.parametrize(
    "toml",
    [
        island(f"phases = {PHASES}"),
        island(f"overrides.1 = {PHASES}"),
        island("", treatment=f"parts.island.phases = {PHASES}"),
        island(f"generations = 2\nschedule = [{{ generation = 2, set.phases = {PHASES} }}]"),
    ],
    ids=["part", "override", "treatment", "schedule"],
)
def test_an_upload_runs_no_code_that_a_setting_names(owner, tmp_path, toml):
    mark = tmp_path / "ran"
    response = owner.upload(toml, {"own.py": CODE.format(mark=str(mark))})
    assert "An uploaded study cannot run its own code" in refusal(response)
    assert not mark.exists()


def test_the_asks_that_a_games_settings_imply_count_towards_the_limit(owner):
    settings = 'phases = ["sidebars", "votes"]\nsidebar_messages = 20\ngenerations = 5'
    assert "20,000 turns" in refusal(owner.upload(island(settings, 16)))
