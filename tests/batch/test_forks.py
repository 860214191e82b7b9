"""Forks and reproductions. The provider is a loopback stand-in."""

import asyncio
import json
from types import SimpleNamespace

import pytest

from tests.batch.comparing import CHAT, asks, by_prompt, model_study, tables
from tests.console.researcher import signed_in, with_superuser
from tests.support.crowd import pay_by_hand
from tests.support.people import study, take_part
from tests.support.providers import StandIn
from tests.support.server import Torbel, read_tables


@pytest.fixture(scope="module")
def parent(tmp_path_factory):
    torbel = Torbel(tmp_path_factory.mktemp("forks"))
    with StandIn(handler=by_prompt) as provider:
        file = torbel.study(model_study(provider, CHAT))
        session = torbel.json("run", file, "--out", "parent")["session"]
        yield SimpleNamespace(torbel=torbel, provider=provider, id=session, at=torbel.folder)


def contributions(folder, society="2"):
    return [row for row in tables(folder, society)["decisions"] if row["name"] == "contribution"]


def fork(session, row, answer, out):
    return "fork", session, "--decision", row["decision"], "--answer", answer, "--out", out


def test_a_run_is_reproduced_with_no_call_and_is_never_pooled(parent):
    before = len(parent.provider.requests)
    result = parent.torbel.json("run", "--reproduce", parent.id, "--out", "again")
    assert result["same"] and len(parent.provider.requests) == before
    assert tables(parent.at / "again") == tables(parent.at / "parent")
    calls = read_tables(parent.at / "again")["model_calls"]
    assert {(call["reused"], call["cost"]) for call in calls} == {(True, 0)}
    parent.torbel.json("export", parent.id, "--study", "--out", "pooled")
    assert {row["session"] for row in read_tables(parent.at / "pooled")["scores"]} == {parent.id}


def test_a_reproduction_reads_the_replies_and_names_the_first_difference(parent):
    copy = parent.torbel.json("run", "--reproduce", parent.id, "--out", "copy")["session"]
    calls = parent.torbel.sql("SELECT id, call FROM live_modelcall WHERE session_id = ?", copy)
    for id, call in ((id, json.loads(call)) for id, call in calls):
        if isinstance(given := json.loads(call["reply"])["answer"], int):
            call["reply"] = json.dumps({"answer": (given + 1) % 21})
            edit = "UPDATE live_modelcall SET call = ? WHERE id = ?"
            parent.torbel.sql(edit, json.dumps(call), id)
    done = parent.torbel.command("run", "--reproduce", copy, "--out", "other")
    assert done.returncode and "difference is in decisions.csv, society 1" in done.stderr


INTERRUPTED = """
import signal
from torbel.storage.models import Session
from torbel.batch.reproducing import reproduce
signal.signal(signal.SIGINT, signal.default_int_handler)
reproduce(Session.objects.get(pk="{}"), lambda done: signal.raise_signal(signal.SIGINT))
"""


def test_a_reproduction_that_was_interrupted_does_not_pass_for_whole(parent):
    assert parent.torbel.command("shell", "-c", INTERRUPTED.format(parent.id)).returncode
    latest = "SELECT id, parent_id, state, ended FROM live_session ORDER BY created DESC LIMIT 1"
    [(copy, *row)] = parent.torbel.sql(latest)
    assert row == [parent.id, "paused", None]
    done = parent.torbel.command("run", "--resume", copy, "--out", "part")
    assert done.returncode and f"--reproduce {parent.id}" in done.stderr


def test_a_fork_with_the_same_answer_equals_its_parent_and_buys_nothing(parent):
    row, before = contributions(parent.at / "parent")[0], len(parent.provider.requests)
    result = parent.torbel.json(*fork(parent.id, row, row["applied"], "same"))
    assert len(parent.provider.requests) == before and not result["changed"]
    assert tables(parent.at / "same") == tables(parent.at / "parent", "2")
    [named] = json.loads((parent.at / "same/manifest.json").read_text())["sessions"]
    lineage = {"session": parent.id, "kind": "fork", "decision": row["decision"]}
    assert named["parent"] == result["parent"] == lineage


def test_another_answer_keeps_the_sealed_ones_and_buys_only_new_prompts(parent):
    then, before = contributions(parent.at / "parent"), len(asks(parent.provider))
    # The bot answers first, so every model's sealed answer comes after it in the log.
    row = next(row for row in then if row["source"] == "bot")
    new = str((int(row["applied"]) + 7) % 21)
    parent.torbel.json(*fork(parent.id, row, new, "other-answer"))
    now = contributions(parent.at / "other-answer")
    changed = row | {"source": "fork", "chosen": "", "applied": new}
    assert now[:4] == [changed if each is row else each for each in then[:4]]
    assert [r["applied"] for r in now[4:] if r["source"] == "bot"] == [
        r["applied"] for r in then[4:] if r["source"] == "bot"
    ]
    bought = asks(parent.provider)[before:]
    assert bought and all("It is round 2" in request.texts[-1] for request in bought)
    calls = {c["decision"]: c for c in read_tables(parent.at / "other-answer")["model_calls"]}
    reused = [calls[r["decision"]]["reused"] for r in now if r["source"] == "model"]
    assert reused == [True] * 3 + [False] * 3


def test_a_fork_has_its_parents_cap_and_the_same_command_resumes_it(parent):
    row = next(row for row in contributions(parent.at / "parent") if row["source"] == "bot")
    command = fork(parent.id, row, str((int(row["applied"]) + 3) % 21), "capped")
    cap = "UPDATE live_session SET max_cost = ? WHERE id = ?"
    parent.torbel.sql(cap, 0.05, parent.id)
    stopped = parent.torbel.command(*command)
    parent.torbel.sql(cap, None, parent.id)
    assert stopped.returncode and "the cap is $0.05" in stopped.stderr
    assert "asks to models cost at most $" in stopped.stderr
    assert parent.torbel.json(*command, "--max-cost", "10")["session"] in stopped.stderr


@pytest.mark.parametrize(
    ("decision", "answer", "message"),
    [
        ("s9/1", "1", "has no decision"),
        ("s1/nothing", "1", "has no decision"),
        (None, "21", "from 0 to 20"),
        (None, "five", "takes JSON"),
    ],
)
def test_a_bad_id_or_answer_is_explained(parent, decision, answer, message):
    row = {"decision": decision} if decision else contributions(parent.at / "parent")[0]
    done = parent.torbel.command(*fork(parent.id, row, answer, "bad"))
    assert done.returncode and message in done.stderr and "Traceback" not in done.stderr


async def test_people_get_a_stand_in_are_not_paid_again_and_are_erased_in_every_copy(server):
    def as_(name):
        return lambda ask: {"chat": f"Words of {name}.", "contribution": 5}.get(ask.name, True)

    part = CHAT.replace("chat_messages = 2", "chat_messages = 1") + "\nseconds = 120"
    toml = study("human = 2, cooperator = 2", part, people="quiz = false")
    # What people saw must be compared in their treatment's own words.
    session, url = server.open(toml.replace('"only"', '"only"\nreword = { Player = "Team" }'))
    await asyncio.gather(take_part(url, "ann", as_("Ann")), take_part(url, "bo", as_("Bo")))
    server.json("export", session, "--out", "live")
    ledger = server.sql("SELECT * FROM payments_ledgerentry")
    row = next(r for r in contributions(server.folder / "live", "1") if r["source"] == "bot")
    assert "--stand-in" in server.command(*fork(session, row, "0", "fork")).stderr
    forked = server.json(*fork(session, row, "0", "fork"), "--stand-in", "defector")["session"]
    theirs = [r for r in contributions(server.folder / "fork", "1") if r["participant"]]
    assert [(r["source"], r["agent"], r["applied"]) for r in theirs] == [
        *[("human", "human", "5")] * 2,
        *[("substitute", "defector", "0")] * 2,
    ]
    assert server.json("run", "--reproduce", forked, "--out", "again")["same"]
    other = server.command(*fork(forked, row, "1", "other"), "--stand-in", "cooperator")
    assert other.returncode and "fork the first session" in other.stderr
    with signed_in(with_superuser(server)) as http:
        page = http.get(f"/console/sessions/{forked}/")
        assert f'Fork of <a href="/console/sessions/{session}/">' in page.text
        society = f"/console/sessions/{forked}/societies/1/"
        assert "Changed by the fork" in http.get(society).text
        replay = http.get(f"{society}replay/", params={"decision": theirs[-1]["decision"]})
        assert "defector (stand-in)" in replay.text
    assert ledger and server.sql("SELECT * FROM payments_ledgerentry") == ledger

    def logs_with(words):
        return server.sql("SELECT DISTINCT log_id FROM live_text WHERE body = ?", words)

    assert len(logs_with("Words of Ann.")) == 3
    pay_by_hand(server, session)
    server.json("erase", "--id", "ann", "--yes")
    assert (len(logs_with("Words of Ann.")), len(logs_with("Words of Bo."))) == (0, 3)
