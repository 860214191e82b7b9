"""Deleting test sessions, ending previews, and what erasure and backups do to stored studies."""

import asyncio
import threading
import time

import pytest

from tests.console.researcher import (
    Researcher,
    api_client,
    new_token,
    post,
    signed_in,
    stand_in_agent,
    state_of,
    study,
    with_superuser,
    words,
)
from tests.console.stored import downloaded, save, stored
from tests.support.people import finish, reach, take_part, until, wire
from tests.support.providers import StandIn
from tests.support.server import Torbel
from torbel.client import join

PICTURE = bytes(range(256))
DATA = 'Wave 1\r\nid;note\r\nann;"Zürich\r\nbob"\r\nbob;"two\r\nlines"\r\ncy;bob\r\n'
WITH_DATA = study("data").replace("[participants]", '[participants]\ndata = "people.csv"')


def counts(server):
    ours = ("live_", "participants_", "payments_", "recruiters_", "console_ownership")
    tables = [name for name in server.tables() if name.startswith(ours) and name != "live_server"]
    return {table: server.sql(f"SELECT COUNT(*) FROM {table}") for table in tables}


async def delete_during_play(server, me):
    """One person has been paid, one is playing, and one reads the consent form."""
    before = counts(server)
    opened = me.upload(study("doomed", top="societies = 3"), test=True).json()
    link = opened["join_url"]
    await take_part(link, "done")
    async with join(f"{link}?id=playing") as player, wire(link, "reading") as reader:
        await reach(player, "strategy")
        assert counts(server)["payments_ledgerentry"] > before["payments_ledgerentry"]
        deleted = await asyncio.to_thread(me.api.delete, f"/sessions/{opened['id']}")
        assert deleted.status_code == 204, deleted.text
        await until(lambda: reader.socket.close_code)
        assert reader.socket.close_code == 4404
    assert counts(server) == before
    assert me.api.get(f"/sessions/{opened['id']}").status_code == 404
    assert me.http.get(link).status_code == 404


async def erase_bob(server, me, id):
    opened = me.api.post(f"/studies/{id}/sessions", json={}).json()
    async with join(f"{opened['join_url']}?id=bob") as bob:
        await finish(bob)
    payments = f"/sessions/{opened['id']}/payments"
    [account] = me.get(payments)["people"]
    seen = {key: account[key] for key in ("participant", "version")}
    assert me.api.post(f"{payments}/paid", json={"people": [seen]}).is_success
    server.json("erase", "--id", "bob", "--yes")
    refused = me.api.delete(f"/sessions/{opened['id']}")
    assert (refused.status_code, "Only a test session" in refused.text) == (409, True)


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
async def test_after_a_restore_studies_are_whole_and_erasure_and_deletion_work(
    target, backup, tmp_path, postgresql
):
    file, id, copy, token, files = backup
    server = Torbel(tmp_path, **(postgresql.environment() if target == "postgresql" else {}))
    server.json("restore", file)
    with server, signed_in(server) as http, api_client(server, token) as api:
        me = Researcher("researcher", http, api)
        assert downloaded(me, id) == files
        await delete_during_play(server, me)
        await erase_bob(server, me, id)
        rest = DATA.replace('bob;"two\r\nlines"\r\n', "").encode()
        for kept in (downloaded(me, id), downloaded(me, id, "?version=1"), downloaded(me, copy)):
            assert (kept["people.csv"], kept["logo.png"]) == (rest, PICTURE)
        contents = server.sql("SELECT content FROM console_storedfile")
        assert not any(b"lines" in bytes(content) for (content,) in contents)
        with pytest.raises(Exception, match="append-only"):
            server.sql("DELETE FROM payments_ledgerentry")
    assert "Traceback" not in server.log


@pytest.fixture(scope="module")
def backup(tmp_path_factory):
    with (
        Torbel(tmp_path_factory.mktemp("first")) as server,
        signed_in(with_superuser(server)) as http,
        api_client(server, token := new_token(http)) as api,
    ):
        me = Researcher("researcher", http, api)
        id = stored(me, WITH_DATA, {"people.csv": DATA.encode("cp1252"), "logo.png": PICTURE})
        save(me, id, f"# Größe\n{WITH_DATA}")
        copied = post(http, f"/console/studies/{id}/copy/", name="copy")
        files = downloaded(me, id)
        server.json("backup", file := server.folder / "backup.zip")
    return file, id, copied.headers["location"].split("/")[3], token, files


async def test_a_session_is_deleted_while_a_model_answers(server, http):
    armed, asked, go_on = (threading.Event() for _ in range(3))

    def slowly(request):
        if armed.is_set():
            asked.set()
            go_on.wait(60)
        return request.valid()

    with StandIn(handler=slowly) as provider:
        toml = study("slow", "human = 1, stand-in = 1, saint = 2", stand_in_agent(provider))
        session, link = server.open(toml, "--test")
        armed.set()
        async with join(f"{link}?id=me") as me:
            await reach(me, "strategy")
            await until(asked.is_set)
            page = f"/console/sessions/{session}/"
            assert "cannot be undone" in words(http.get(f"{page}delete/"))
            await asyncio.to_thread(post, http, f"{page}delete/")
        armed.clear()
        go_on.set()
        assert f"Session {session} is deleted" in words(http.get("/console/"))
        # By the end of another session, the worker has had the first one's reply.
        assert (await take_part(server.open(toml, "--test")[1], "me")).outcome == "completed"
    assert server.sql("SELECT * FROM live_modelcall WHERE session_id = ?", session) == []
    assert "Traceback" not in server.log


async def test_a_session_that_another_builds_on_is_kept(server, owner):
    first = owner.upload(study("first wave"), test=True).json()
    await take_part(first["join_url"], "both")
    await until(lambda: state_of(server, first["id"]) == "ended")
    later = owner.upload(study("later", more='[wave]\nafter = "first wave"'), test=True).json()
    await take_part(later["join_url"], "both")
    refused = owner.api.delete(f"/sessions/{first['id']}")
    assert (refused.status_code, later["id"] in refused.text) == (409, True)
    for each in (later, first):
        assert owner.api.delete(f"/sessions/{each['id']}").status_code == 204


def test_only_an_abandoned_preview_ends(server, owner):
    test = owner.upload(study("looks like a (preview)"), test=True).json()["id"]
    choice = {"treatment": "mixed", "seats": 1, "bot": "random"}
    made = (post(owner.http, f"/console/sessions/{test}/preview/", **choice) for _ in range(3))
    left, watched, new = (reply.headers["location"].split("/")[3] for reply in made)
    for id in (test, left, watched):
        server.sql("UPDATE live_session SET created = '2020-01-01 00:00:00' WHERE id = ?", id)
    seen = "UPDATE participants_participant SET seen = ? WHERE session_id = ?"
    server.sql(seen, time.time() - 600, watched)
    chore = "from torbel.sessions.abandoned import *; end_abandoned_previews()"
    assert server.command("shell", "-c", chore).returncode == 0
    assert [state_of(server, id) for id in (left, test, watched, new)] == ["ended", *["open"] * 3]
