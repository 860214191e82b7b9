"""What a release stored opens, whole, in every later one."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.people import take_part
from tests.support.server import Torbel, read_tables

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/sqlite.sql"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture(params=["database", "backup on postgresql"])
def opened(request, release, tmp_path):
    if request.param == "database":
        torbel = Torbel(tmp_path)
        torbel.home.mkdir()
        shutil.copy(release / "secret_key", torbel.home)
        with closing(sqlite3.connect(torbel.home / "torbel.sqlite3")) as database:
            database.executescript((release / "sqlite.sql").read_text("utf-8"))
    else:
        torbel = Torbel(tmp_path, **request.getfixturevalue("postgresql").environment())
        torbel.json("restore", release / "backup.zip")
    with torbel:
        yield torbel
    assert "Traceback" not in torbel.log


async def test_its_tables_come_out_the_same_and_its_play_goes_on(release, opened):
    then = read_tables(release / "export")
    for row in then["payments"] if opened.environment.get("DATABASE_URL") else ():
        if row["paid"] != row["total"]:
            row["state"] = "in_doubt"  # As after any restore.
    now = opened.export(then["decisions"][0]["session"])
    for name, rows in then.items():
        kept = [{key: new[key] for key in old} for old, new in zip(rows, now[name], strict=True)]
        assert kept == rows, name
    [(session, code)] = opened.sql("SELECT id, join_code FROM live_session WHERE name = 'test-2'")
    assert (await take_part(f"{opened.url}/join/{code}", "third")).outcome == "completed"
    own = [row for row in opened.export(session)["decisions"] if row["agent"] == "human"]
    assert [row["source"] for row in own] == ["human", "human"] and own[0]["chosen"] == "7"
