import json
import os
import signal
from decimal import Decimal
from pathlib import Path
from statistics import fmean, stdev

import pytest

from tests.support.crowd import crowd_study
from tests.support.people import study
from tests.support.providers import StandIn
from tests.support.server import eventually, read_tables
from torbel.client import join
from torbel.rehearsal.figures import figures
from torbel.rehearsal.isolated_process import environment
from torbel.rehearsal.person import Person
from torbel.rehearsal.protocol import Attendee, Habits, Result
from torbel.rehearsal.scaling import for_rehearsal
from torbel.rehearsal.summary import people_lines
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
    assert found["power"][0]["societies"] == 65
    assert not torbel.home.exists()


def test_a_broken_game_strands_a_labs_people_and_fails_the_rehearsal(torbel):
    (torbel.folder / "breaks.py").write_text(BREAKS)
    part = 'game = "breaks.py:breaks"\nseconds = 100000'
    toml = study("human = 1", part, people=LOBBY + 'recruiter = "lab"')
    done = torbel.command("rehearse", torbel.study(toml), *BRISK)
    assert done.returncode == 1
    assert "Stranded         1" in done.stdout
    assert "only with a real participant" in done.stderr


async def test_some_who_vanish_give_up_in_the_lobby(torbel):
    # With this seed it is the lobby, where nobody else will come.
    person = Person("1", Habits(vanish=1, slow=0, refresh=0), 500, {}, asks=1)
    with torbel:
        _, link = torbel.open(study("human = 2", PATIENT, people=LOBBY))
        await person.take_part(f"{link}?id=alone")
        async with join(f"{link}?id=alone") as me:
            assert me.view["stage"] == "lobby"
    assert person.vanished and not person.saw_exit


def test_real_models_are_called_after_an_estimate(torbel):
    path = torbel.study(study("human = 1, model = 1", PATIENT, people=LOBBY, more=MODEL))
    with StandIn() as provider:
        torbel.environment |= provider.environment()
        done = torbel.command("rehearse", path, *BRISK, "--models", "--max-cost", 3, "--json")
    assert done.returncode == 0, done.stderr
    assert "About 2 asks to models cost at most $" in done.stderr
    assert "The cap is $3.00." in done.stderr
    found = json.loads(done.stdout)
    assert (found["outcomes"], found["replaced_by_bots"]) == ({"completed": 1}, [])
    assert Decimal(found["model_spending_usd"]) > 0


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


def test_someone_turned_away_on_arrival_has_no_hourly_pay(torbel):
    design = read_study(torbel.study(study("human = 6")))
    people = [Attendee("full", None, Decimal(pay), 600, 0, False, False, 0, 0) for pay in (0, 3)]
    found = figures(design, Result(people, {}, Decimal(0), None, [], []), None)
    assert found["hourly_pay_of_others"]["median"] == 18


def test_those_who_vanished_are_shown_with_their_outcomes(torbel):
    design = read_study(torbel.study(study("human = 6")))
    people = [
        Attendee(outcome, "only", Decimal(3), 300, 30, vanished, False, 0, 0)
        for outcome, vanished in (("completed", False), ("completed", True), ("dropped", True))
    ]
    found = figures(design, Result(people, {}, Decimal(0), None, [], []), None)
    shown = "\n".join(people_lines(found))
    assert "2 completed, 1 dropped" in shown
    assert "2, counted above as 1 completed, 1 dropped" in shown and "near the end" in shown


def test_a_pilot_gives_the_difference_and_the_spread_of_its_societies(torbel):
    part = 'game = "public_goods"\nrounds = 1\ngroup_size = 2'
    saints = '[[treatments]]\nname = "saints"\nplayers = { cooperator = 2 }'
    path = torbel.study(study("random = 2", part, top="societies = 4", more=saints))
    out = torbel.folder / "out"
    pilot = torbel.json("run", path, "--out", out)["session"]
    rows = [row for row in read_tables(out)["public_goods"] if row["treatment"] == "only"]
    pairs = zip(rows[::2], rows[1::2], strict=True)
    means = [fmean(int(row["contribution"]) for row in pair) for pair in pairs]
    # The saints always give 20, so half of the pooled variance is nothing.
    sd = stdev(means) / 2**0.5
    flags = ("--societies", 1, "--pilot", pilot, "--outcome", "contribution")
    for more, effect in (((), fmean(means) - 20), (("--effect", 2), 2)):
        found = torbel.json("rehearse", path, *flags, *more)
        assert (found["societies"], found["outcomes"]) == ({"completed": 2}, {})
        need = found["power"][0]
        assert (need["effect"], need["sd"]) == pytest.approx((effect, sd))


@pytest.mark.parametrize(
    ("flags", "words"),
    [(("--vanish", "nan"), "from 0 to 1"), (("--sd", 1), "Give --effect and --sd")],
)
def test_bad_flags_get_a_plain_message(torbel, flags, words):
    done = torbel.command("rehearse", torbel.study(study("random = 2", PATIENT)), *flags)
    assert done.returncode
    assert words in done.stderr
