"""One fault must not stop everyone."""

import asyncio
import json
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx2
import pytest

from tests.console.researcher import signed_in, with_superuser, words
from tests.support.people import reach, study, take_part, until
from tests.support.providers import Raw, StandIn
from tests.support.server import Torbel, eventually
from torbel.client import join

ENDLESS = '''from time import sleep
from torbel.engine import Integer, game

@game(group=1)
async def endless(table, settings):
    """Pick a number."""
    [seat] = table.seats
    if await table.ask(seat, "pick", Integer("Pick", 0, 10**6, 0)) >= {least}:
        {hang}
'''
ROUNDS = 'game = "public_goods"\ngroup_size = 2\nrounds = 3\nseconds = 600'


@pytest.fixture
def torbel(tmp_path):
    program = Torbel(tmp_path, TORBEL_STEP_SECONDS="0.5")
    yield program
    program.kill()


def endless(torbel, hang, least):
    (torbel.folder / "endless.py").write_text(ENDLESS.format(hang=hang, least=least))
    return study("human = 1", 'game = "endless.py:endless"')


@pytest.mark.parametrize("hang", ["while True: pass", "sleep(600)"])
async def test_a_game_that_hangs_pauses_its_own_society_and_names_the_line(torbel, hang):
    torbel.start()
    _, link = torbel.open(endless(torbel, hang, 10**6))
    async with join(f"{link}?id=ann") as me:
        await me.answer(await reach(me, "pick"), 10**6)
        await until(lambda: me.view["paused"])
    eventually(lambda: "endless.py, line 9" in torbel.log)
    torbel.kill()
    torbel.start()
    _, link = torbel.open(study("human = 1, cooperator = 1", ROUNDS))
    assert (await take_part(link, "bob")).outcome == "completed"


def test_validate_names_the_line_of_an_endless_loop(torbel):
    done = torbel.command("validate", torbel.study(endless(torbel, "while True: pass", 1)))
    assert done.returncode and "endless.py, line 9" in done.stderr


def priced(provider):
    prices = "input_price = 1\noutput_price = 1"
    return f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\n{prices}'


def test_a_reply_that_claims_absurd_usage_has_an_unknown_cost(torbel):
    def boast(request):
        message = {"role": "assistant", "content": request.valid().text}
        choice = {"index": 0, "message": message, "finish_reason": "stop"}
        usage = {"prompt_tokens": 10**18, "completion_tokens": 1, "total_tokens": 10**18}
        head = {"id": "1", "object": "chat.completion", "created": 1, "model": "m"}
        return Raw(json.dumps(head | {"choices": [choice], "usage": usage}).encode())

    with StandIn(handler=boast) as provider:
        tables = torbel.run(study("m = 2", ROUNDS, more=priced(provider)))
    assert {row["source"] for row in tables["decisions"]} == {"model"}
    assert {call["cost"] for call in tables["model_calls"]} == {None}


async def test_a_bad_row_stays_one_bad_row(torbel):
    with_superuser(torbel).start()
    vast, _ = torbel.open(study("human = 1, cooperator = 1", ROUNDS))
    garbled, _ = torbel.open(study("human = 1, cooperator = 1", ROUNDS))
    torbel.sql("UPDATE live_session SET spent = 1e18 WHERE id = ?", vast)
    torbel.sql("UPDATE live_session SET design = '{' WHERE id = ?", garbled)
    _, link = torbel.open(study("human = 2", ROUNDS, people="lobby_seconds = 1"))
    assert (await take_part(link, "ann", patience=30)).outcome == "unmatched"
    with signed_in(torbel) as http:
        assert http.get("/console/").status_code == 200
    for command in (["pay", vast], ["backup", torbel.folder / "b.zip"], ["erase", "--expired"]):
        torbel.json(*command)


@pytest.mark.skipif(sys.platform == "win32", reason="It sends SIGSTOP")
async def test_a_freeze_is_in_no_response_time_and_locks_no_ask(torbel):
    torbel.start()
    session, link = torbel.open(study("human = 1, cooperator = 1", ROUNDS))
    async with join(f"{link}?id=ann") as me:
        ask = await reach(me, "contribution")
        os.kill(torbel.process.pid, signal.SIGSTOP)
        answering = asyncio.create_task(me.answer(ask, 1))
        await asyncio.sleep(6)
        os.kill(torbel.process.pid, signal.SIGCONT)
        await answering
        ask = await reach(me, "contribution")
        assert me.view["asks"][0]["locked_for"] == 0
        await me.answer(ask, 1)
    seconds = [float(row["seconds"]) for row in torbel.export(session)["decisions"]]
    assert max(seconds) < 5


def fill_the_disk(pid, size=0):
    import resource

    resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))


@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process's files")
def test_a_full_disk_shows_in_readiness_and_in_the_console(torbel):
    def ready():
        return httpx2.get(f"{torbel.url}/readyz", timeout=60).status_code == 200

    with_superuser(torbel).start()
    with signed_in(torbel) as http:
        fill_the_disk(torbel.process.pid)
        eventually(lambda: not ready())
        assert "cannot store anything" in words(http.get("/console/"))
        fill_the_disk(torbel.process.pid, -1)
        eventually(ready)


@pytest.mark.skipif(sys.platform != "linux", reason="It limits another process's files")
def test_a_run_stops_on_a_full_disk_and_says_how_to_go_on(torbel):
    def fill_it_during_play(request):
        if len(provider.requests) == 3:
            fill_the_disk(run.pid, 20_000)

    with StandIn(handler=fill_it_during_play) as provider:
        toml = study("m = 2", ROUNDS, more=priced(provider))
        run = torbel.launch(["run", torbel.study(toml), "--out", "out", "--yes"], "run")
        eventually(lambda: run.poll() is not None, 120)
    assert "--resume" in (torbel.folder / "run.log").read_text().partition("disk full")[2]


def test_of_two_runs_that_start_together_one_plays(torbel):
    torbel.json("erase", "--expired")
    with StandIn(delay=0.5) as provider, ThreadPoolExecutor() as threads:
        file = torbel.study(study("m = 2", ROUNDS, more=priced(provider)))
        runs = list(threads.map(lambda out: torbel.command("run", file, "--out", out), "ab"))
        assert sorted(run.returncode for run in runs) == [0, 1] and len(provider.requests) == 7
        again = threads.map(lambda _: torbel.command("run", file, "--out", "c", "--fresh"), "ab")
        assert sum("Name another folder" in run.stderr for run in again) == 1
