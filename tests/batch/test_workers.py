"""Runs spread over real Celery workers, on PostgreSQL and Redis."""

import threading

import pytest

from tests.batch.comparing import GOODS, asks, by_prompt, model_study, tables
from tests.support.people import study
from tests.support.providers import StandIn
from tests.support.server import Torbel, eventually
from tests.support.services import Redis


@pytest.fixture
def cluster(tmp_path, migrated_postgresql):
    """The program, and a function that starts a worker."""
    started = []
    with Redis() as redis:
        torbel = Torbel(tmp_path, **migrated_postgresql(), **redis.environment())

        def start_worker():
            name = f"worker-{len(started)}"
            started.append(torbel.launch(["worker"], name))
            assert torbel.first_line(started[-1], name)
            return started[-1]

        yield torbel, start_worker
        torbel.kill()
        for worker in started:
            worker.kill()
            worker.wait()


def test_twenty_societies_over_two_workers_equal_one_process(cluster):
    torbel, start_worker = cluster
    file = torbel.study(study("random = 4", GOODS, "societies = 20"))
    alone = torbel.command("run", file, "--out", "spread", "--workers")
    assert alone.returncode and "No worker is running" in alone.stderr
    start_worker(), start_worker()
    shares = torbel.json("run", file, "--out", "spread", "--workers")["workers"]
    assert len(shares) == 2 and sum(shares.values()) == 20
    assert torbel.json("run", file, "--out", "single")["workers"] == {}
    assert tables(torbel.folder / "spread") == tables(torbel.folder / "single")


def test_a_dead_workers_share_is_taken_over(cluster):
    torbel, start_worker = cluster
    gate = threading.Event()

    def held(request):
        return (
            by_prompt(request)
            if "It is round 2" not in request.texts[-1] or gate.wait(120)
            else None
        )

    with StandIn(handler=held) as provider:
        file, doomed = torbel.study(model_study(provider)), start_worker()
        torbel.process = torbel.launch(["run", file, "--out", "spread", "--workers"], "run")
        eventually(lambda: len(asks(provider)) == 12, 120)
        heir = start_worker()
        doomed.kill()
        gate.set()
        assert torbel.process.wait(120) == 0, (torbel.folder / "run.log").read_text()
        assert sum("It is round 1" in request.texts[-1] for request in asks(provider)) == 6
        holders = torbel.sql("SELECT DISTINCT worker FROM live_society")
        assert [name.rpartition(":")[2] for (name,) in holders] == [str(heir.pid)]
        torbel.json("run", file, "--out", "single")
    assert tables(torbel.folder / "spread") == tables(torbel.folder / "single")
