import asyncio
import json

import httpx2

from tests.support.crowd import pay_by_hand
from tests.support.people import finish, reach, study, take_part, until
from tests.support.providers import StandIn, answer
from tests.support.server import eventually
from torbel.client import join

SECRET = 'I am Zo\u00eb of 14 "Quince" Lane'
PLAIN = "Quince"
PARTS = """
game = "public_goods"
rounds = 2
chat = true
chat_messages = 1
[[parts]]
game = "survey"
questions = [{ name = "comments", text = "Any comments?" }]
"""


def writes(text):
    def choose(ask):
        return {"chat": text, "survey": {"comments": text}}.get(ask.name) or ask.sample()

    return choose


def parrot(request):
    """Repeats the person's words whenever it has seen them and may write."""
    heard = PLAIN in "".join(request.texts) and "Write to your group" in request.texts[-1]
    return answer(f"You said: {SECRET}") if heard else None


def stored_bytes(torbel):
    return b"".join(file.read_bytes() for file in torbel.home.glob("torbel.sqlite3*"))


async def test_after_erasure_neither_the_id_nor_the_text_is_anywhere(torbel):
    torbel.start()
    with StandIn(handler=parrot) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        session, url = torbel.open(study("human = 2, m = 2", PARTS, more=model))
        gone, _ = await asyncio.gather(
            take_part(url, "worker-77310", writes(SECRET)),
            take_part(url, "worker-other", writes("Words that stay")),
        )
        eventually(lambda: not torbel.sql("SELECT 1 FROM live_log WHERE outcome = ''"))
    pay_by_hand(torbel, session)
    before = torbel.export(session)
    assert any(PLAIN in row["text"] for row in before["chat"] if row["source"] == "model")
    assert PLAIN in json.dumps(before["model_calls"])

    assert torbel.json("erase", "--id", "worker-77310")["erased"] is False
    assert PLAIN.encode() in stored_bytes(torbel)
    torbel.json("erase", "--id", "worker-77310", "--yes")

    after = torbel.export(session)
    for trace in (PLAIN, "worker-77310"):
        assert trace.encode() not in stored_bytes(torbel)
        assert trace not in json.dumps(after) + torbel.log
    assert httpx2.get(gone.url, timeout=60).status_code == 404
    assert [row["text"] for row in after["chat"]].count("Words that stay") == 2
    assert {"[erased]", "You said: [erased]"} <= {row["text"] for row in after["chat"]}
    for table in ("scores", "public_goods", "participants"):
        assert after[table] == before[table]
    for table, kept in (("payments", "total"), ("model_calls", "input_tokens")):
        assert [row[kept] for row in after[table]] == [row[kept] for row in before[table]]
    assert sorted(row["external_id"] for row in after["payments"]) == ["", "worker-other"]
    assert any(call["prompt"] for call in after["model_calls"] if call["decision"])
    assert [row["action"] for row in after["interventions"]] == ["erase"]


async def test_erasure_leaves_alone_what_only_happens_to_share_the_persons_words(server):
    def chatty(request):
        return (
            answer("Let us all contribute.") if "Write to your group" in request.texts[-1] else None
        )

    def choose(ask):
        return {"chat": "", "survey": {"comments": "contribute"}}.get(ask.name, ask.sample())

    with StandIn(handler=chatty) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        session, url = server.open(study("human = 1, m = 3", PARTS, more=model))
        await take_part(url, "terse", choose)
        eventually(
            lambda: (
                not server.sql(
                    "SELECT 1 FROM live_log WHERE session_id = ? AND outcome = ''", session
                )
            )
        )
    before = server.export(session)
    pay_by_hand(server, session)
    server.json("erase", "--id", "terse", "--yes")
    after = server.export(session)
    assert (after["chat"], after["model_calls"]) == (before["chat"], before["model_calls"])
    assert [row["answer"] for row in after["surveys"] if row["agent"] == "human"] == ["[erased]"]


async def test_someone_who_is_erased_at_the_consent_form_cannot_play_on(server):
    _, url = server.open(study("human = 1, random = 5"))
    async with join(f"{url}?id=undecided") as me:
        server.json("erase", "--id", "undecided", "--yes")
        assert await until(lambda: me.outcome) == "dropped"


async def test_erasure_waits_for_the_society_to_end(server):
    session, url = server.open(study("human = 2, random = 4"))
    async with join(f"{url}?id=early") as early, join(f"{url}?id=stays") as stays:
        ask, _ = await asyncio.gather(reach(stays, "strategy"), reach(early, "strategy"))
        await early.withdraw()
        await finish(early)
        assert "still playing" in server.command("erase", "--id", "early", "--yes").stderr
        await stays.answer(ask, "On")
        await finish(stays)
    playing = "SELECT 1 FROM live_log WHERE session_id = ? AND outcome = ''"
    eventually(lambda: not server.sql(playing, session))
    pay_by_hand(server, session)
    assert server.json("erase", "--id", "early", "--yes")["erased"]
    assert "no such participant" in server.command("erase", "--id", "early").stderr


async def test_declining_keeps_no_id_and_the_same_link_still_knows_them(server):
    session, url = server.open(study("human = 1, random = 5"))
    await take_part(url, "decliner-5521", lambda ask: False)
    assert not server.sql("SELECT 1 FROM participants_identity WHERE external_id LIKE 'decliner%'")
    assert (await take_part(url, "decliner-5521")).outcome == "declined"
    assert "decliner" not in json.dumps(server.export(session))


async def test_a_server_erases_those_who_are_past_retention(torbel):
    torbel.start()
    toml = study("human = 1, random = 5", top="societies = 2", more="[ethics]\nretention_days = 30")
    session, url = torbel.open(toml)
    for id in ("old", "new"):
        await take_part(url, id)
    torbel.kill()
    torbel.sql(
        "UPDATE participants_participant SET arrived = datetime('now', '-31 days') WHERE id = 1"
    )
    assert torbel.json("erase", "--expired", "--yes")["held"] == [1]
    pay_by_hand(torbel, session)
    assert torbel.json("erase", "--expired")["participants"] == [1]
    torbel.start()
    eventually(lambda: torbel.sql("SELECT 1 FROM live_intervention"))
    assert [row["external_id"] for row in torbel.export(session)["payments"]] == ["", "new"]
