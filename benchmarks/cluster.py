"""Servers, workers, a database, Redis and Prolific's stand-in, with the ways in which each fails.

No disk is filled. PostgreSQL's tables are full while a trigger refuses every new row with its error
`disk_full`. Its write-ahead log, and SQLite, are full while the file size limit is 0.
"""

import asyncio
import json
import os
import signal
import sqlite3
import subprocess
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import (
    AbstractContextManager,
    ExitStack,
    asynccontextmanager,
    closing,
    contextmanager,
    suppress,
)
from dataclasses import dataclass
from pathlib import Path

import psycopg

from benchmarks.outages import RECRUITER_FAULTS, SERVERS, WORKERS, Fault
from tests.support.server import Torbel
from tests.support.services import PostgreSQL, Redis, sql
from torbel.rehearsal.stand_in import serving
from torbel.rehearsal.stand_in.prolific import Prolific

_STARTING_SECONDS = 90
_LOCKS = {
    "against all": "LOCK {tables} IN ACCESS EXCLUSIVE MODE",
    "against writes": "LOCK {tables} IN EXCLUSIVE MODE",
    # As when someone builds an index. Heartbeats go on.
    "against new entries": "LOCK live_entry IN SHARE MODE",
}
# A sequence is the switch, since no lock or snapshot holds it up.
REFUSAL = """
    CREATE SEQUENCE full_disk MINVALUE 0;
    CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT last_value FROM full_disk) = 1 THEN
            RAISE disk_full USING MESSAGE = 'could not extend file: No space left on device';
        END IF;
        RETURN NEW;
    END $$"""
TRIGGER = "CREATE TRIGGER refuse BEFORE INSERT ON {} FOR EACH ROW EXECUTE FUNCTION refuse()"


class _Process:
    def __init__(self, torbel: Torbel, name: str, *arguments: str) -> None:
        self._torbel = torbel
        self._arguments = [*arguments, "--json"]
        self._log = torbel.folder / f"{name}.log"
        self._retired = False
        self.process: subprocess.Popen[bytes] | None = None
        torbel.takes_shortcuts = True

    def start(self) -> None:
        """As a supervisor would, it tries again while the process cannot come up."""
        give_up = time.monotonic() + _STARTING_SECONDS
        while not self._retired:
            self.process = process = self._torbel.launch(self._arguments, self._log.stem)
            said = self._torbel.first_line(process, self._log.stem)
            if said and "error" not in json.loads(said):
                return
            process.wait()
            assert time.monotonic() < give_up, self._log.read_text()
            time.sleep(0.25)

    def crash(self) -> None:
        assert self.process
        self.process.kill()
        self.process.wait()

    def retire(self) -> None:
        self._retired = True
        if self.process:
            self.process.kill()
            self.process.wait()


Member = _Process | PostgreSQL | Redis


@dataclass
class Cluster:
    # For commands and queries.
    torbel: Torbel
    ports: list[int]
    members: dict[str, Member]
    prolific: Prolific
    # The requests that the recruiter failed.
    failed: int = 0

    async def start(self) -> None:
        """Once the tables are there."""
        if "database" in self.members:
            self.torbel.sql(REFUSAL)
            self.torbel.sql(";".join(map(TRIGGER.format, self.torbel.tables())))
        ours = [member for member in self.members.values() if isinstance(member, _Process)]
        await asyncio.gather(*(asyncio.to_thread(member.start) for member in ours))

    def check(self) -> None:
        """Between outages, every member must be there."""
        for name, member in self.members.items():
            assert member.process
            code = member.process.poll()
            assert code is None, f"{name} ended by itself, with the code {code}"

    def suffering(self, fault: Fault) -> AbstractContextManager[None]:
        match fault.kind, self.members.get(fault.member):
            case "failing", _:
                return self._failing(fault.how)
            case "locked", None:
                return self._sqlite_locked()
            case "full", _Process() as server:
                return _unable_to_write(server)
            case "locked", _:
                return self._locked(fault.how)
            case "full", PostgreSQL() as database:
                return self._tables_full() if fault.how == "tables" else _log_full(database)
        return {"killed": _killed, "frozen": _frozen}[fault.kind](self.members[fault.member])

    @contextmanager
    def _locked(self, how: str) -> Iterator[None]:
        lock = _LOCKS[how].format(tables=", ".join(self.torbel.tables()))
        with psycopg.connect(self.torbel.environment["DATABASE_URL"]) as connection:
            while True:
                try:
                    # It gives way before one of Torbel's could be ended for a deadlock.
                    connection.execute(f"SET LOCAL statement_timeout = 500; {lock}")
                    break
                except psycopg.errors.QueryCanceled:
                    connection.rollback()
            yield

    @contextmanager
    def _sqlite_locked(self) -> Iterator[None]:
        with closing(sqlite3.connect(self.torbel.home / "torbel.sqlite3", timeout=60)) as database:
            database.execute("BEGIN EXCLUSIVE")
            yield

    @contextmanager
    def _tables_full(self) -> Iterator[None]:
        self.torbel.sql("SELECT setval('full_disk', 1)")
        yield
        self.torbel.sql("SELECT setval('full_disk', 0)")

    @contextmanager
    def _failing(self, how: str) -> Iterator[None]:
        methods, paths, status, applied = RECRUITER_FAULTS[how]

        def fault(method: str, path: str) -> serving.Fault | None:
            if method not in methods or not path.endswith(paths):
                return None
            self.failed += 1
            return serving.Fault(status, applied)

        self.prolific.fault = fault
        yield
        self.prolific.fault = None


@contextmanager
def cluster(folder: Path, database: str) -> Iterator[Cluster]:
    """Servers and workers wait for `start`, and log to `folder`. SQLite has one server, alone."""
    with ExitStack() as stack:
        prolific = stack.enter_context(Prolific(balance=10**15))
        environment = prolific.environment | {
            "TORBEL_RECRUITER_SECONDS": "2",
            "TORBEL_JOINS_AN_HOUR": "1000000",
        }
        members: dict[str, Member] = {}
        if shared := database == "postgresql":
            members["database"] = postgresql = stack.enter_context(PostgreSQL(durable=True))
            members["redis"] = redis = stack.enter_context(Redis())
            environment |= postgresql.environment() | redis.environment()
        first = Torbel(folder, **environment)
        servers = [first, first.beside()] if shared else [first]
        processes = {name: _Process(first, name, "worker") for name in WORKERS if shared}
        for name, server in zip(SERVERS, servers, strict=False):
            processes[name] = _Process(server, name, "serve", "--port", str(server.port))
        for process in processes.values():
            stack.callback(process.retire)
        yield Cluster(first, [server.port for server in servers], members | processes, prolific)


@contextmanager
def _killed(member: Member) -> Iterator[None]:
    member.crash()
    yield
    member.start()


@contextmanager
def _frozen(member: Member) -> Iterator[None]:
    """With its children, which PostgreSQL has for each connection."""
    assert member.process
    os.kill(parent := member.process.pid, signal.SIGSTOP)
    children = [*map(int, Path(f"/proc/{parent}/task/{parent}/children").read_text().split())]
    try:
        _signal(children, signal.SIGSTOP)
        yield
    finally:
        _signal([*children, parent], signal.SIGCONT)


def _signal(pids: list[int], number: signal.Signals) -> None:
    for pid in pids:
        with suppress(ProcessLookupError):
            os.kill(pid, number)


@contextmanager
def _unable_to_write(member: Member) -> Iterator[None]:
    _limit_files(member, "0")
    yield
    _limit_files(member, "unlimited")


@contextmanager
def _log_full(database: PostgreSQL) -> Iterator[None]:
    """It panics at a commit, fails to recover, and is down until someone makes room."""
    _limit_files(database, "0")
    with suppress(psycopg.Error):
        sql(database.url("postgres"), "CREATE TEMPORARY VIEW panic AS SELECT")
    yield
    database.crash()
    database.start()


def _limit_files(member: Member, size: str) -> None:
    """New children inherit it. As its own user, since under root PostgreSQL runs as another."""
    assert member.process
    pid = member.process.pid
    owner = Path(f"/proc/{pid}").stat().st_uid
    subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=owner, check=True)


@asynccontextmanager
async def failing_over(ports: list[int]) -> AsyncIterator[int]:
    """The port of a proxy, which takes each connection to the first of `ports` that is up."""

    async def forward(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for port in ports:
            with suppress(OSError):
                back, onward = await asyncio.open_connection("127.0.0.1", port)
                await asyncio.gather(_copy(reader, onward), _copy(back, writer))
                break
        writer.close()

    proxy = await asyncio.start_server(forward, "127.0.0.1", 0)
    try:
        yield proxy.sockets[0].getsockname()[1]
    finally:
        proxy.close()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while data := await reader.read(65_536):
            writer.write(data)
    writer.close()
