"""Readiness, metrics, logs and draining."""

import asyncio
import json
import logging
import threading
import time

import httpx2
import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support import services
from tests.support.crowd import crowd_study, play
from tests.support.people import reach, study, until
from tests.support.providers import StandIn
from tests.support.server import Torbel, eventually
from torbel.client import join
from torbel.infra import diagnostics
from torbel.rehearsal.stand_in.prolific import Prolific

TOKEN = "the-metrics-token"
SECRET = "x3-Qk_9fLmZp0aTbV7wYc1Hd"


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgresql):
    settings = {"TORBEL_LOG_FORMAT": "json", "TORBEL_METRICS_TOKEN": TOKEN}
    with Torbel(tmp_path_factory.mktemp("server"), **postgresql.environment(), **settings) as up:
        yield up


def get(server, path, token=None):
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx2.get(server.url + path, headers=headers, timeout=60)


def figures(server):
    families = text_string_to_metric_families(get(server, "/metrics", TOKEN).text)
    return {sample.name: sample.value for family in families for sample in family.samples}


async def test_metrics_need_the_token_and_count_what_is_in_play(server):
    assert [get(server, "/metrics", token).status_code for token in (None, "no")] == [404, 404]
    _, url = server.open(study("human = 1, defector = 3"))
    async with join(f"{url}?id=a") as me:
        await reach(me, "strategy")
        seen = await until(lambda: (now := figures(server))["torbel_database_up"] and now)
    expected = {
        "sockets": 1,
        "logs_in_memory": 2,
        "sessions_open": 1,
        "societies_in_play": 1,
        "societies_faulted": 0,
        "model_jobs_waiting": 0,
        "payments_in_doubt": 0,
    }
    assert {name: seen[f"torbel_{name}"] for name in expected} == expected
    await until(lambda: figures(server)["torbel_event_loop_lag_seconds_count"] > 0)


def test_a_failed_page_is_logged_as_json_without_its_link(server):
    server.sql("ALTER TABLE participants_participant RENAME token TO gone")
    try:
        assert get(server, f"/p/{SECRET}/").status_code == 500
    finally:
        server.sql("ALTER TABLE participants_participant RENAME gone TO token")
    lines = [json.loads(line) for line in server.log.split("\n")[:-1]]
    [failure] = [line for line in lines if line["logger"] == "django.request"]
    assert failure["message"] == "Internal Server Error: /p/[hidden]"
    assert "ProgrammingError" in failure["traceback"]
    assert SECRET not in server.log


def test_a_server_is_unready_while_its_database_is_out_of_reach(server, postgresql):
    name, admin = server.environment["DATABASE_URL"].split("/")[-1], postgresql.url("postgres")
    eventually(lambda: get(server, "/readyz").status_code == 200)
    services.sql(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
    try:
        cut = "SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity WHERE datname = %s"
        services.sql(admin, cut, [name])
        assert get(server, "/readyz").status_code == 503
    finally:
        services.sql(admin, f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    eventually(lambda: get(server, "/readyz").status_code == 200, 60)


@pytest.mark.parametrize("formatter", [logging.Formatter(), diagnostics.JsonLines()])
@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("/p/{}/socket?since=3", "mistyped"),
        ("https://lab.example.org/join/abc?PROLIFIC_PID={}", "5f3a"),
        ("/seat/{}/watch", "abc123"),
        ("?next=%2Fconsole%2Fenter%2F{}", "abc123"),
        ("KeyError: '{}'", SECRET),
        ("torbel_{}", "a" * 43),
        ("Authorization: Token {}", "0123456789abcdef"),
        ("postgres://torbel:{}@host/name", "pa55"),
        ("DETAIL:  Failing row contains (workspace, {}).", "made-by-prolific"),
        ("It said {}.", "from-the-environment"),
    ],
)
def test_no_secret_is_written(formatter, text, secret, monkeypatch):
    monkeypatch.setenv("PROLIFIC_WEBHOOK_SECRET", "from-the-environment")
    error = ValueError(text.format(secret))
    record = logging.makeLogRecord(
        {
            "msg": "NotImplementedYetProblem %s",
            "args": (error,),
            "exc_info": (ValueError, error, None),
        }
    )
    diagnostics.Redact().filter(record)
    written = formatter.format(record)
    assert secret not in written
    assert "NotImplementedYetProblem" in written and "ValueError" in written


async def test_a_draining_server_sends_pages_away_and_keeps_the_reply_that_it_waits_for(torbel):
    asked, release = threading.Event(), threading.Event()

    def slowly(request):
        if torbel.process:  # Not the check before the session opens.
            asked.set()
            release.wait(60)
        return request.valid()

    with StandIn(handler=slowly) as provider:
        torbel.environment |= provider.environment()
        model = '[agents.m]\nmodel = "openai-chat:m"'
        _, url = torbel.open(study("human = 1, m = 1, defector = 2", more=model))
        torbel.start()
        async with join(f"{url}?id=a") as me:
            await reach(me, "strategy")
            await until(asked.is_set, 60)
            torbel.process.terminate()
            await until(lambda: me._socket is None)
            assert get(torbel, "/readyz").status_code == 503
            release.set()
            assert await asyncio.to_thread(torbel.process.wait, 60) == 0
    assert torbel.sql("SELECT count(*) FROM live_job WHERE reply != ''") == [(1,)]
    assert torbel.sql("SELECT count(*) FROM live_server") == [(1,)]
    assert "Traceback" not in torbel.log and "unfinished" not in torbel.log


async def test_a_draining_server_finishes_the_payment_that_it_has_begun(torbel):
    asked, release = threading.Event(), threading.Event()

    def slowly(method, path):
        # Not any POST: a poll may be closing the study just now.
        if method == "POST" and "bulk-" in path:
            asked.set()
            release.wait(60)

    with Prolific() as prolific:
        torbel.environment |= prolific.environment
        session, _ = torbel.open(crowd_study("prolific"))
        torbel.start()
        submission = prolific.start(torbel.json("recruit", session, "--yes")["study"])
        submission.complete((await play(submission.link))["code"])
        [person] = torbel.json("pay", session)["people"]
        prolific.fault = slowly
        torbel.sql(
            "INSERT INTO payments_payorder (session_id, author, amounts, created, due, trouble, "
            "returns) VALUES (?, 'test', ?, CURRENT_TIMESTAMP, ?, '', '[]')",
            session,
            json.dumps({person["participant"]: person["total"]}),
            time.time(),
        )
        await until(asked.is_set, 60)
        torbel.process.terminate()
        await until(lambda: get(torbel, "/readyz").status_code == 503)
        release.set()
        assert await asyncio.to_thread(torbel.process.wait, 60) == 0
    assert torbel.sql("SELECT DISTINCT state FROM payments_transfer") == [("paid",)]
