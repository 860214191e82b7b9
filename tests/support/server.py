"""The real program, in processes of its own, with its data in a temporary folder."""

import csv
import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from functools import cache, partial
from itertools import count
from pathlib import Path

import httpx2

from tests.support import forked, services
from tests.support.ports import free_port

_PROGRAM = (sys.executable, "-m", "torbel")
# The other commands make their own tables in a new home, as they do for a user.
_PLAYING = ("open", "run", "profile", "recruit")
_KEYS = ("_API_KEY", "_AUTH_TOKEN", "_BASE_URL", "_API_TOKEN", "DATABASE_URL", "REDIS_URL")


def clean_environment():
    """No real key or endpoint reaches a test."""
    kept = {name: value for name, value in os.environ.items() if not name.endswith(_KEYS)}
    # Hundreds of commands are started, and each would compile the project again.
    return kept | {"PYTHONDONTWRITEBYTECODE": ""}


def read_tables(folder):
    """Each table of an export as a list of dicts, by its name without the ending."""
    tables = {}
    for file in (*Path(folder).glob("*.csv"), *Path(folder).glob("*.jsonl")):
        with file.open(encoding="utf-8", newline="") as lines:
            rows = csv.DictReader(lines) if file.suffix == ".csv" else map(json.loads, lines)
            tables[file.stem] = list(rows)
    return tables


class Torbel:
    """Runs commands in `folder`. As a context manager, it also serves."""

    # Forked servers and copied tables. The tests turn this on, and the benchmarks do not.
    takes_shortcuts = False

    def __init__(self, folder, program=_PROGRAM, **environment):
        self.folder = Path(folder)
        self.program = list(program)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.home = self.folder / "home"
        self.environment = clean_environment() | {
            "TORBEL_HOME": str(self.home),
            "TORBEL_URL": self.url,
            **environment,
        }
        self.process = None
        self.running = None  # The process id of the latest command.
        self._numbers = count(1)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.kill()

    def beside(self):
        """Another process on the same data, with a port of its own."""
        shared = {name: value for name, value in self.environment.items() if name != "TORBEL_URL"}
        return Torbel(self.folder, self.program, **shared)

    def command(self, *arguments, timeout=300):
        if arguments and arguments[0] in _PLAYING and "--help" not in arguments:
            self._make_tables()
        if self._forks:
            started = partial(setattr, self, "running")
            arguments = list(map(str, arguments))
            return forked.run(arguments, self.folder, self.environment, timeout, started)
        return subprocess.run(
            [*self.program, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment,
            capture_output=True,
            text=True,
            timeout=timeout,
        )

    def json(self, *arguments, **options):
        done = self.command(*arguments, "--json", **options)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def start(self, *arguments):
        """Run `serve`, or another command that serves, and return the JSON that it prints."""
        arguments = [*(arguments or ["serve"]), "--port", self.port, "--json"]
        self.process = self.launch(arguments, "server")
        printed = self.first_line(self.process, "server")
        assert printed, self.log
        assert httpx2.get(f"{self.url}/healthz", timeout=60).status_code == 200, self.log
        return json.loads(printed)

    def launch(self, arguments, name):
        """Start a command that goes on running. It writes to NAME.out and NAME.log."""
        self._make_tables()
        arguments = list(map(str, arguments))
        out, log = self.folder / f"{name}.out", self.folder / f"{name}.log"
        out.write_text("")
        log.touch()
        if self._forks and self.takes_shortcuts:
            return forked.Process(arguments, self.folder, self.environment, out, log)
        with out.open("a") as stdout, log.open("a") as stderr:
            where = {"cwd": self.folder, "env": self.environment}
            command = [*self.program, *arguments]
            return subprocess.Popen(command, stdout=stdout, stderr=stderr, **where)

    def first_line(self, process, name):
        """What it prints once it is ready, or nothing if it ends first."""
        out = self.folder / f"{name}.out"
        while not out.read_text().endswith("\n") and process.poll() is None:
            time.sleep(0.02)
        return out.read_text()

    @property
    def _forks(self):
        return forked.AVAILABLE and self.program == list(_PROGRAM)

    def _make_tables(self):
        """Copying them is far quicker than migrating."""
        database = self.home / "torbel.sqlite3"
        wanted = self._forks and self.takes_shortcuts and not self.environment.get("DATABASE_URL")
        if wanted and not self.home.exists():
            self.home.mkdir(mode=0o700)
            database.write_bytes(_empty_database())

    def kill(self):
        """As `kill -9`."""
        if self.process:
            self.process.kill()
            self.process.wait()
            self.process = None

    @property
    def log(self):
        return (self.folder / "server.log").read_text()

    def study(self, toml):
        """Write a study file, beside a consent.md."""
        (self.folder / "consent.md").write_text("# Consent\n\nYou may leave at any time.\n")
        path = self.folder / f"study-{next(self._numbers)}.toml"
        path.write_text(toml, encoding="utf-8")
        return path

    def open(self, toml, *flags):
        """Returns the session's id and its join link. With --test, a seed's luck never varies."""
        opened = self.json("open", self.study(toml), *flags)
        return opened["session"], opened["join_url"]

    def run(self, toml, **options):
        """Play a study with no people, and return its tables."""
        out = self.folder / f"out-{next(self._numbers)}"
        self.json("run", self.study(toml), "--out", out, **options)
        return read_tables(out)

    def export(self, session):
        """The session's tables, payments included."""
        out = self.folder / f"out-{next(self._numbers)}"
        self.json("export", session, "--out", out, "--identified")
        return read_tables(out)

    def tables(self):
        if self.environment.get("DATABASE_URL"):
            query = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"
        else:
            query = "SELECT name FROM sqlite_master WHERE type = 'table'"
        return [name for (name,) in self.sql(query)]

    def sql(self, query, *parameters):
        if url := self.environment.get("DATABASE_URL"):
            return services.sql(url, query.replace("%", "%%").replace("?", "%s"), parameters)
        with (
            closing(sqlite3.connect(self.home / "torbel.sqlite3", timeout=30)) as database,
            database,
        ):
            return database.execute(query, parameters).fetchall()


@cache
def _empty_database():
    with tempfile.TemporaryDirectory() as folder:
        torbel = Torbel(folder)
        torbel.json("erase", "--expired")
        torbel.sql("PRAGMA wal_checkpoint(TRUNCATE)")
        return (torbel.home / "torbel.sqlite3").read_bytes()


def restore_over(torbel, backup):
    """As after losing the database, and nothing else."""
    for file in torbel.home.glob("torbel.sqlite3*"):
        file.unlink()
    torbel.json("restore", backup)


def eventually(look, seconds=30):
    """Wait for something that another process brings about, and return it."""
    give_up = time.monotonic() + seconds
    while not (seen := look()):
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.1)
    return seen
