"""What macOS needs, as far as it can be shown on any system."""

import sqlite3
from contextlib import closing

from torbel.site import environment


def test_sqlite_flushes_the_drives_cache(monkeypatch, tmp_path):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.setenv("TORBEL_HOME", str(tmp_path))
    with closing(sqlite3.connect(tmp_path / "any.sqlite3")) as database:
        database.executescript(environment.database()["OPTIONS"]["init_command"])
        assert database.execute("PRAGMA fullfsync").fetchone() == (1,)
