import asyncio
import json
import stat
from contextlib import AsyncExitStack
from zipfile import ZipFile

import pytest

from tests.support.people import finish, reach, study, take_part, within
from tests.support.server import Torbel
from torbel.client import join

STUDY_FILE = "studies/pilot/größe.toml"


async def back_up_during_play(torbel):
    """One person has finished and has earnings. Two are playing, and one of them does not wait."""
    with torbel:
        (torbel.home / STUDY_FILE).parent.mkdir(parents=True)
        (torbel.home / STUDY_FILE).write_text("name = 'kept'")
        paid, url = torbel.open(study("human = 1, defector = 3"))
        await take_part(url, "early")
        part = 'game = "donor"\ngenerations = 1\nrounds = 4\nseconds = 600'
        session, url = torbel.open(study("human = 2, random = 4", part))
        file = torbel.folder / "backup.zip"
        async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
            playing = asyncio.create_task(finish(b))
            await a.answer(await reach(a, "strategy"), "Halb – 一半")
            taking = asyncio.create_task(asyncio.to_thread(torbel.json, "backup", file))
            await a.answer(await reach(a, "donation"), 1)
            assert (await taking)["sessions"] == 2
            playing.cancel()
        links = [link.removeprefix(torbel.url) for link in (url, a.url, b.url)]
        tables = torbel.export(paid)
        tables["payments"][0]["state"] = "in_doubt"  # They might have been paid since.
        return file, session, links, paid, tables


@pytest.fixture(scope="module")
def from_sqlite(tmp_path_factory):
    return asyncio.run(back_up_during_play(Torbel(tmp_path_factory.mktemp("sqlite"))))


@pytest.fixture(scope="module")
def from_postgresql(tmp_path_factory, postgresql):
    torbel = Torbel(tmp_path_factory.mktemp("postgresql"), **postgresql.environment())
    return asyncio.run(back_up_during_play(torbel))


@pytest.fixture
def backup(request):
    return request.getfixturevalue(f"from_{request.param}")


@pytest.mark.parametrize(
    ("backup", "target"),
    [("sqlite", "sqlite"), ("sqlite", "postgresql"), ("postgresql", "postgresql")],
    indirect=["backup"],
)
async def test_the_same_people_play_on_after_a_restore(backup, target, tmp_path, postgresql):
    file, session, (link, *pages), paid, tables = backup
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    torbel = Torbel(tmp_path, **(postgresql.environment() if target == "postgresql" else {}))
    torbel.json("restore", file)
    assert (torbel.home / STUDY_FILE).read_text() == "name = 'kept'"
    with torbel:
        async with AsyncExitStack() as stack:
            # An id finds its participant only with the same signing key.
            a = await stack.enter_async_context(join(f"{torbel.url}{link}?id=a"))
            b = await stack.enter_async_context(join(torbel.url + pages[1]))
            assert a.url == torbel.url + pages[0]
            await within(asyncio.gather(finish(a), finish(b)))
    assert (a.outcome, b.outcome) == ("completed", "completed")
    played = torbel.export(session)
    assert {row["source"] for row in played["decisions"]} == {"human", "bot"}
    assert "Halb – 一半" in [row["strategy"] for row in played["strategies"]]
    assert torbel.export(paid) == tables
    with pytest.raises(Exception, match="append-only"):
        torbel.sql("DELETE FROM payments_ledgerentry")
    assert "Traceback" not in torbel.log


def rewritten(file, to, change):
    """`change` gets the manifest, and each table's rows."""
    with ZipFile(file) as old, ZipFile(to, "w") as new:
        members = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(members["manifest.json"])
        rows = {
            table: [json.loads(line) for line in members[f"tables/{table}.jsonl"].splitlines()]
            for table in manifest["tables"]
        }
        change(manifest, rows)
        for table, shape in manifest["tables"].items():
            shape["rows"] = len(rows[table])
            members[f"tables/{table}.jsonl"] = "".join(f"{json.dumps(r)}\n" for r in rows[table])
        for name, content in (members | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return to


def test_what_cannot_be_restored_changes_nothing_and_an_older_backup_is_migrated(
    from_sqlite, torbel
):
    file, _, _, paid, tables = from_sqlite
    other = torbel.folder / "other.zip"

    def refusal(*arguments):
        done = torbel.command(*arguments)
        assert done.returncode == 1 and "Traceback" not in done.stderr
        return done.stderr

    assert "is empty" in refusal("backup", other)
    key = (torbel.home / "secret_key").read_text()
    whole = file.read_bytes()
    with ZipFile(file) as zipped:
        inside = zipped.getinfo("tables/live_entry.jsonl").header_offset + 200
    for damaged in (whole[:-100], whole[:inside] + b"damage" + whole[inside + 6 :]):
        other.write_bytes(damaged)
        assert "is damaged, or is not" in refusal("restore", other)
    for change, reason in [
        (lambda manifest, _: manifest["migrations"].append(["live", "9999"]), "later release"),
        (lambda manifest, _: manifest.update(format="another"), "not a Torbel backup"),
        (lambda _, rows: rows["live_log"].pop(), "did not take"),
    ]:
        assert reason in refusal("restore", rewritten(file, other, change))
    assert torbel.sql("SELECT count(*) FROM live_entry") == [(0,)]
    assert (torbel.home / "secret_key").read_text() == key
    assert not (torbel.home / "studies").exists()

    def older_with_a_payment_under_way(manifest, rows):
        # No other migration rests on this one, so the test outlives new ones.
        manifest["migrations"].remove(["sessions", "0001_initial"])
        del manifest["tables"]["django_session"]
        order = {"id": 1, "session_id": paid, "amounts": {}, "created": manifest["taken"], "due": 0}
        columns = manifest["tables"]["payments_payorder"]["columns"]
        rows["payments_payorder"].append([order.get(column, "") for column in columns])

    torbel.json("restore", rewritten(file, other, older_with_a_payment_under_way))
    assert torbel.export(paid) == tables
    assert torbel.sql("SELECT due FROM payments_payorder") == [(None,)]
    assert "has data already" in refusal("restore", file)
    assert "exists already" in refusal("backup", file)
