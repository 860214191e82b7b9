"""A run that stops goes on where it was. The provider is a loopback stand-in."""

import json
import os
import re
import signal
import threading

from tests.batch.comparing import asks, by_prompt, model_study, tables
from tests.support.providers import StandIn
from tests.support.server import eventually, read_tables

ASKS = 18


class Gate:
    """Answers the first round, and holds every later call until it opens."""

    def __init__(self):
        self.open = threading.Event()

    def __call__(self, request):
        if "It is round 2" in request.texts[-1]:
            self.open.wait(120)
        return by_prompt(request)


def held_in_round_two(torbel, provider):
    file = torbel.study(model_study(provider))
    torbel.process = torbel.launch(["run", file, "--out", "out"], "run")
    eventually(lambda: len(asks(provider)) == 12, 120)
    return file, re.search(r"--resume (\w+)", said(torbel))[1]


def said(torbel):
    return (torbel.folder / "run.log").read_text()


def test_a_killed_run_is_found_and_resumed_and_equals_an_unbroken_one(torbel):
    with StandIn(handler=(gate := Gate())) as provider:
        file, session = held_in_round_two(torbel, provider)
        assert "Another process" in torbel.command("run", file, "--out", "other").stderr
        torbel.kill()
        gate.open.set()
        assert torbel.json("run", file, "--out", "out")["session"] == session
        # Only the six calls that never came back are made again.
        assert len(asks(provider)) == ASKS + 6
        assert sum("It is round 1" in request.texts[-1] for request in asks(provider)) == 6
        assert torbel.json("run", file, "--out", "unbroken")["session"] != session
    assert tables(torbel.folder / "out") == tables(torbel.folder / "unbroken")


def test_ctrl_c_waits_for_calls_in_flight_and_the_cap_stops_the_next_start(torbel):
    with StandIn(handler=(gate := Gate())) as provider:
        _, session = held_in_round_two(torbel, provider)
        os.kill(torbel.process.pid, signal.SIGINT)
        eventually(lambda: torbel.sql("SELECT 1 FROM live_session WHERE state = 'paused'"))
        gate.open.set()
        assert torbel.process.wait(120) == 1 and "To go on" in said(torbel)
        again = ["run", "--resume", session, "--out", "out", "--max-cost"]
        capped = torbel.command(*again, "1")
        assert capped.returncode and "the cap is $1.00" in capped.stderr
        assert len(asks(provider)) == 12
        assert torbel.json(*again, "10")["societies"] == 2
    calls = read_tables(torbel.folder / "out")["model_calls"]
    assert len(asks(provider)) == sum(bool(call["decision"]) for call in calls) == ASKS


def test_a_second_ctrl_c_leaves_at_once(torbel):
    with StandIn(handler=(gate := Gate())) as provider:
        held_in_round_two(torbel, provider)
        os.kill(torbel.process.pid, signal.SIGINT)
        eventually(lambda: "Ctrl-C again" in said(torbel))
        os.kill(torbel.process.pid, signal.SIGINT)
        assert torbel.process.wait(60) == 130
        gate.open.set()


def test_a_cap_that_could_count_nothing_is_refused(torbel):
    with StandIn() as provider:
        text = model_study(provider).replace("input_price = 0\noutput_price = 1000", "")
        done = torbel.command("run", torbel.study(text), "--out", "out", "--max-cost", "1")
    assert done.returncode and "no cap could hold" in done.stderr and not provider.requests


def test_a_run_that_was_ended_early_does_not_pass_for_whole(torbel):
    with StandIn(handler=by_prompt) as provider:
        file = torbel.study(model_study(provider))
        assert torbel.command("run", file, "--out", "out", "--max-cost", "0.05").returncode
        [(session,)] = torbel.sql("SELECT id FROM live_session")
        torbel.sql("UPDATE live_session SET state = 'ended', ended = created, paused_at = NULL")
        done = torbel.command("run", "--resume", session, "--out", "out")
    assert done.returncode and "cut short 2 of its societies" in done.stderr


def test_an_estimate_buys_nothing(torbel):
    with StandIn() as provider:
        done = torbel.command("run", torbel.study(model_study(provider)), "--estimate", "--json")
    figures = json.loads(done.stdout)
    assert (figures["model_asks"], provider.requests) == (ASKS, [])
    assert float(figures["worst_model_cost"]) >= ASKS * 0.1
