"""Helper processes change nothing in a run or an export, and none outlives its command."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.people import study
from tests.support.server import Torbel, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="looks for processes in /proc")
on_both = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)

SOCIETIES = 110  # An export reads them in at least three pieces.
TALK = 'game = "public_goods"\nrounds = 2\nchat = true\nchat_messages = 1'
# It leaves word of who played, and in a helper stands still for as long as the test asks.
BOT = """
import os, pathlib, sys, time

def careful(ask, random):
    print("A bot's own words")
    pathlib.Path(f"played-{os.getpid()}").touch()
    while ask.place.round == 2 and os.path.exists("hold") and "helpers" in sys.argv[0]:
        pathlib.Path(f"held-{os.getpid()}").touch()
        time.sleep(0.02)
    return ask.field.sample(random)
"""
SCRIPT = """
import os, pathlib, torbel

def half(ask, random):
    pathlib.Path(f"played-{os.getpid()}").touch()
    return 10

results = torbel.run({
    "name": "cell", "societies": 12, "agents": {"a": {"bot": half}},
    "treatments": [{"name": "t", "players": {"a": 4}}],
    "parts": [{"game": "public_goods", "rounds": 1}],
}, progress=False)
print(os.getpid())
"""


def using(torbel, processes):
    settings = {"TORBEL_PROCESSES": str(processes), "TORBEL_STEP_SECONDS": "300"}
    return Torbel(torbel.folder, **torbel.environment | settings)


def careful_study(torbel):
    (torbel.folder / "bot.py").write_text(BOT)
    agent, top = '[agents.own]\nbot = "bot.py:careful"', 'societies = 40\nlanguage = "de"'
    return torbel.study(study("own = 4", 'game = "public_goods"\nrounds = 2', top, more=agent))


def marked(torbel, mark):
    return {int(file.name.partition("-")[2]) for file in torbel.folder.glob(f"{mark}-*")}


def living():
    """Each process's parent."""
    parents = {}
    for file in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent, *_ = file.read_text().rpartition(")")[2].split()
            parents |= {} if state == "Z" else {int(file.parent.name): int(parent)}
    return parents


def logs(torbel, session):
    found = torbel.sql(
        "SELECT number, sequence, event FROM live_entry e JOIN live_society s "
        "ON s.log_id = e.log_id WHERE session_id = ? ORDER BY 1, 2",
        session,
    )
    assert found
    return found


def files(folder):
    found = {file.name: file.read_bytes() for file in folder.iterdir()}
    return found | {"manifest.json": json.loads(found["manifest.json"]) | {"exported": ""}}


@on_both
def test_a_run_has_the_same_logs_through_an_interrupt_a_kill_and_lost_helpers(torbel):
    file, spread, hold = careful_study(torbel), using(torbel, 2), torbel.folder / "hold"
    alone = using(torbel, 1).json("run", file, "--out", "alone")["session"]
    assert len(marked(torbel, "played")) == 1

    def held():
        hold.touch()
        before = marked(torbel, "held")
        torbel.process = spread.launch(["run", file, "--out", "out", "--json"], "run")
        eventually(lambda: len(marked(torbel, "held") - before) == 2, 60)
        helpers = marked(torbel, "held") - before
        assert {living()[helper] for helper in helpers} == {torbel.process.pid}
        return helpers

    helpers = held()
    torbel.kill()
    eventually(lambda: not helpers & living().keys())

    helpers = held()
    os.kill(torbel.process.pid, signal.SIGINT)
    eventually(lambda: torbel.sql("SELECT 1 FROM live_session WHERE heartbeat > paused_at + 1"))
    hold.unlink()
    assert torbel.process.wait(120) == 1 and "To go on" in (torbel.folder / "run.out").read_text()
    assert not helpers & living().keys()
    assert torbel.sql("SELECT 1 FROM live_log WHERE outcome = ''")

    for helper in held():
        os.kill(helper, signal.SIGKILL)
    hold.unlink()
    assert torbel.process.wait(120) == 0
    result = json.loads((torbel.folder / "run.out").read_text())
    assert logs(torbel, result["session"]) == logs(torbel, alone)
    assert len(torbel.sql("SELECT 1 FROM live_session")) == 2
    assert "Traceback" not in (torbel.folder / "run.log").read_text()


@on_both
def test_an_export_is_the_same_and_of_one_moment_whatever_its_helpers_meet(torbel):
    file = torbel.study(study("random = 4", TALK, f"societies = {SOCIETIES}"))
    session = using(torbel, 1).json("run", file, "--out", "alone")["session"]
    alone = files(torbel.folder / "alone")
    assert b'"texts":' in alone["events.jsonl"]

    arguments = ["export", session, "--out", "spread"]
    torbel.process = using(torbel, 3).launch(arguments, "export")

    def helpers():
        found = [pid for pid, parent in living().items() if parent == torbel.process.pid]
        return found if len(found) == 3 else None

    lost, *others = eventually(helpers, 120)
    os.kill(lost, signal.SIGKILL)
    for helper in others:
        os.kill(helper, signal.SIGSTOP)
    try:
        # Meanwhile, every log grows and every text is erased.
        torbel.sql(
            "INSERT INTO live_entry (log_id, sequence, at, clock, event) "
            "SELECT id, length + 1, 0, 0, ? FROM live_log RETURNING 1",
            '{"event":"dismissed","seat":1}',
        )
        torbel.sql("UPDATE live_log SET length = length + 1 RETURNING 1")
        assert torbel.sql("DELETE FROM live_text RETURNING 1")
    finally:
        for helper in others:
            os.kill(helper, signal.SIGCONT)
    assert torbel.process.wait(120) == 0
    assert files(torbel.folder / "spread") == alone
    assert (torbel.folder / "export.log").read_text().count("A helper process has ended") == 1
    assert not {*others} & living().keys()


def test_helpers_play_a_bot_from_a_script_and_do_not_run_the_script_again(torbel):
    (torbel.folder / "script.py").write_text(SCRIPT)
    where = {"cwd": torbel.folder, "env": using(torbel, 2).environment}
    done = subprocess.run([sys.executable, "script.py"], **where, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    helpers = marked(torbel, "played") - {int(done.stdout)}
    assert len(helpers) == 2 and not helpers & living().keys()
    assert torbel.sql("SELECT outcome FROM live_log") == [("completed",)] * 12
