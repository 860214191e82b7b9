import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.people import take_part
from tests.support.server import read_tables

TUTORIAL = Path(__file__).parents[2] / "docs" / "writing-a-game.md"


def shell(torbel, script):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-ec", script],
        cwd=torbel.folder,
        env=torbel.environment | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_tutorial_runs_as_written(torbel):
    printed = ""
    for before, language, code in re.findall(
        r"(.*?)```(\w+)\n(.*?)```", TUTORIAL.read_text(), re.S
    ):
        if language == "sh":
            printed += shell(torbel, code)
        else:
            name = re.findall(r"`(\w+\.(?:py|toml))`", before)[-1]
            (torbel.folder / name).write_text(code)
    assert "Both tests passed" in printed and "my-study is valid" in printed
    assert "2 passed" in shell(torbel, "pytest -q test_volunteer.py")
    rows = read_tables(torbel.folder / "results")["volunteer"]
    assert len(rows) == 18
    assert {(row["earned"], row["source"]) for row in rows} <= {
        (n, "bot") for n in ("0", "6", "10")
    }


async def test_the_starter_study_is_played_by_a_person_as_it_is(server):
    server.json("new", "starter")
    opened = server.json("open", "starter/study.toml", "--test")
    assert (await take_part(opened["join_url"], "a")).outcome == "completed"
    assert len(server.export(opened["session"])["guess"]) == 9


def test_new_overwrites_nothing(torbel):
    (torbel.folder / "game.py").write_text("mine")
    done = torbel.command("new", ".")
    assert done.returncode and "already has game.py" in done.stderr
    assert (torbel.folder / "game.py").read_text() == "mine"
    assert not (torbel.folder / "study.toml").exists()


def test_a_game_that_does_not_replay_is_refused_before_it_runs(torbel):
    torbel.json("new", ".")
    game = torbel.folder / "game.py"
    source = game.read_text().replace(
        "table.pay(seat, won)", "table.pay(seat, __import__('time').time_ns())"
    )
    game.write_text(source)
    line = source[: source.index("time_ns")].count("\n") + 1
    for command in ("validate", "open"):
        done = torbel.command(command, "study.toml")
        assert done.returncode and f"game.py, line {line}: The game does not replay" in done.stderr
