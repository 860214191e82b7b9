"""What macOS and Windows need, as far as it can be shown on any system."""

import asyncio
import select
import socket
import sqlite3
from contextlib import ExitStack, closing

from tests.support.people import within
from torbel.site import environment
from torbel.site.event_loop import BatchedPolicy


def test_sqlite_flushes_the_drives_cache(monkeypatch, tmp_path):
    monkeypatch.delenv("DATABASE_URL", raising=False)
    monkeypatch.setenv("TORBEL_HOME", str(tmp_path))
    with closing(sqlite3.connect(tmp_path / "any.sqlite3")) as database:
        database.executescript(environment.database()["OPTIONS"]["init_command"])
        assert database.execute("PRAGMA fullfsync").fetchone() == (1,)


def test_the_loop_for_windows_serves_more_sockets_than_one_select_takes(monkeypatch):
    unlimited = select.select

    def as_on_windows(*arguments):
        if max(map(len, arguments[:3])) > 512:
            raise ValueError("too many file descriptors in select()")
        return unlimited(*arguments)

    async def exchange(ends):
        reading = asyncio.gather(*(loop.sock_recv(end, 1) for end in ends))
        await asyncio.sleep(0.02)
        # The last to be watched, while all the others are idle.
        writable = asyncio.Event()
        loop.add_writer(ends[-1], writable.set)
        await writable.wait()
        loop.remove_writer(ends[-1])
        for end in ends:
            end.send(b"x")
        return await reading

    monkeypatch.setattr(select, "select", as_on_windows)
    with ExitStack() as stack:
        ends = [stack.enter_context(end) for _ in range(280) for end in socket.socketpair()]
        for end in ends:
            end.setblocking(False)
        loop = stack.enter_context(closing(BatchedPolicy().new_event_loop()))
        assert loop.run_until_complete(within(exchange(ends))) == [b"x"] * 560
