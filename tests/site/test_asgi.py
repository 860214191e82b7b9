"""`torbel.asgi:application` under Daphne's own command."""

import subprocess
import sys
from contextlib import suppress

import httpx2
import pytest

from tests.support.people import study, take_part
from tests.support.server import eventually
from torbel.infra import limits


@pytest.fixture
def start_daphne(torbel):
    def answers():
        with suppress(httpx2.TransportError):
            return httpx2.get(f"{torbel.url}/readyz").is_success

    def start():
        command = [
            sys.executable,
            "-m",
            "daphne",
            "-p",
            str(torbel.port),
            "torbel.asgi:application",
        ]
        with (torbel.folder / "server.log").open("w") as log:
            where = {"cwd": torbel.folder, "env": torbel.environment, "stdout": log, "stderr": log}
            torbel.process = subprocess.Popen(command, **where)
        eventually(answers, 90)

    return start


async def test_people_and_bots_play_and_no_link_is_logged(torbel, start_daphne):
    bots, _ = torbel.open(study("cooperator = 4", 'game = "public_goods"\nrounds = 1'))
    _, link = torbel.open(study("human = 1, cooperator = 3", 'game = "public_goods"\nrounds = 2'))
    start_daphne()
    assert len(eventually(lambda: torbel.export(bots)["decisions"])) == 4
    assert (await take_part(link, "someone")).outcome == "completed"
    assert httpx2.post(link, content=bytes(limits.BODY_BYTES + 1)).status_code == 413
    page = httpx2.get(f"{link}?id=someone", headers={"Daphne-Root-Path": "/elsewhere"})
    assert page.headers["location"].startswith("/p/")
    assert "Traceback" not in torbel.log
    assert link.rpartition("/")[2] not in torbel.log and "someone" not in torbel.log
