import os
import signal
from decimal import Decimal
from pathlib import Path
from statistics import fmean, stdev

import pytest

from tests.support.crowd import crowd_study
from tests.support.people import study
from tests.support.server import eventually, read_tables
from torbel.rehearsal.apart import environment
from torbel.rehearsal.figures import figures
from torbel.rehearsal.scaling import for_rehearsal
from torbel.rehearsal.terms import Attendee, Result
from torbel.studies.reader import read_study

# Nobody in these studies waits for a time limit, and no delay can make them miss one.
PATIENT = 'game = "public_goods"\nrounds = 2\ngroup_size = 2\nseconds = 100000'
BRISK = ("--speed", 500, "--arrivals", 1, "--slow", 0, "--vanish", 0)
LOBBY = "lobby_seconds = 100000\n"
MODEL = '[agents.model]\nmodel = "anthropic:claude-sonnet-4-6"'
BREAKS = """
from torbel.engine import Boolean, game

@game(players=1)
async def breaks(table, settings):
    "Choose."
    await table.ask_all("choice", Boolean("Yes?", False))
    if table.occupant(table.seats[0]).participant:
        raise ValueError("only with a real participant")
"""


def test_a_prolific_study_is_recruited_played_and_paid_through_the_stand_in(torbel):
    toml = crowd_study(
        "prolific",
        "[listing]\nmax_places = 20",
        people=2,
        part=PATIENT,
        participants=LOBBY + "quiz = true",
        top='language = "de"',
    )
    torbel.environment |= {"PROLIFIC_API_TOKEN": "unused", "PROLIFIC_API_URL": torbel.url}
    flags = ("--fail-quiz", 0.5, "--refresh", 0.3, "--seed", 1, "--effect", 1, "--sd", 2)
    found = torbel.json("rehearse", torbel.study(toml), *BRISK, *flags)
    assert (found["stranded"], found["troubles"]) == (0, [])
    assert found["outcomes"]["completed"] == found["waiting_seconds"]["only"]["people"] == 2
    assert found["outcomes"]["failed_quiz"]
    assert found["refreshes"]
    assert found["recruit"] == found["arrived"] == sum(found["outcomes"].values())
    assert Decimal(found["stand_in_paid"]) == Decimal(found["cost"]["pay"]) > 9
    assert found["power"][0]["societies"] == 64
    assert not torbel.home.exists()


def test_a_broken_game_strands_a_labs_people_and_fails_the_rehearsal(torbel):
    (torbel.folder / "breaks.py").write_text(BREAKS)
    part = 'game = "breaks.py:breaks"\nseconds = 100000'
    toml = study("human = 1", part, people=LOBBY + 'recruiter = "lab"')
    done = torbel.command("rehearse", torbel.study(toml), *BRISK)
    assert done.returncode == 1
    assert "Stranded         1" in done.stdout
    assert "only with a real participant" in done.stderr


def test_ctrl_c_leaves_nothing_behind(torbel):
    scratch = torbel.folder / "scratch"
    scratch.mkdir()
    torbel.environment["TMPDIR"] = str(scratch)
    path = torbel.study(study("human = 1, cooperator = 1", PATIENT))
    command = torbel.launch(["rehearse", path, "--speed", 1, "--answer-seconds", 3000], "it")
    try:
        eventually(lambda: list(scratch.glob("*/home")), 120)
        children = Path(f"/proc/{command.pid}/task/{command.pid}/children")
        started = children.read_text().split() if children.exists() else []
        os.kill(command.pid, signal.SIGINT)
        assert command.wait(60) == 1
    finally:
        command.kill()
    assert not list(scratch.iterdir())
    assert not [pid for pid in started if Path("/proc", pid).exists()]


def test_no_account_or_database_reaches_the_server(tmp_path):
    names = "DATABASE_URL REDIS_URL PROLIFIC_API_TOKEN AWS_SECRET_ACCESS_KEY TORBEL_URL TORBEL_HOME"
    given = dict.fromkeys([*names.split(), "OPENAI_API_KEY", "PATH"], "theirs")
    for models, kept in ((False, {"PATH"}), (True, {"PATH", "OPENAI_API_KEY"})):
        passed = environment(given, tmp_path, models)
        assert {name for name, value in passed.items() if value == "theirs"} == kept


def test_the_copy_is_faster_and_has_bots_for_models(torbel):
    part = 'game = "bargaining"\nseconds = 40'
    design = read_study(torbel.study(study("human = 1, model = 1", part, more=MODEL)))
    copy = for_rehearsal(design, speed=20, societies=1, models=False, seed=1)
    [frozen] = copy.cells["only"]
    assert (frozen.seconds, frozen.settings["talk_seconds"]) == (2, 9)
    assert (copy.study.participants.lobby_seconds, copy.models) == (30, {})
    assert for_rehearsal(design, speed=1, societies=1, models=True, seed=1).models == design.models


def test_the_figures_are_for_the_whole_study(torbel):
    design = read_study(torbel.study(crowd_study("mturk", societies=10, currency="USD")))
    people = [
        Attendee("completed", "only", Decimal(5), 1200, 30, False, False, 0, 0),
        Attendee("failed_quiz", None, Decimal(3), 300, None, False, False, 0, 0),
    ]
    found = figures(design, Result(people, {}, Decimal(0), None, [], []), None)
    assert (found["recruit"], found["hourly_pay"]["median"]) == (20, 15)
    # Two fifths of twenty rewards of 3, and a fifth of ten bonuses of 2.
    assert [found["cost"][key] for key in ("pay", "fee", "total")] == [80, 28, 108]


def test_a_pilot_gives_the_spread_of_its_societies(torbel):
    part = 'game = "public_goods"\nrounds = 1\ngroup_size = 2'
    path = torbel.study(study("random = 2", part, top="societies = 4"))
    out = torbel.folder / "out"
    pilot = torbel.json("run", path, "--out", out)["session"]
    flags = ("--pilot", pilot, "--outcome", "contribution", "--effect", 2)
    found = torbel.json("rehearse", path, "--societies", 1, *flags)
    assert (found["societies"], found["outcomes"], found["stranded"]) == ({"completed": 1}, {}, 0)
    rows = read_tables(out)["public_goods"]
    means = [fmean(int(r["contribution"]) for r in rows if r["society"] == n) for n in "1234"]
    assert found["power"][0]["sd"] == pytest.approx(stdev(means))


@pytest.mark.parametrize(
    ("flags", "words"),
    [(("--vanish", "nan"), "from 0 to 1"), (("--sd", 1), "Give --effect and --sd")],
)
def test_bad_flags_get_a_plain_message(torbel, flags, words):
    done = torbel.command("rehearse", torbel.study(study("random = 2", PATIENT)), *flags)
    assert done.returncode
    assert words in done.stderr
