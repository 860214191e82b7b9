"""A throwaway PostgreSQL and Redis, each on a loopback port of its own."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from itertools import count
from pathlib import Path

import psycopg

from tests.support.needs import needs
from tests.support.ports import free_port


def sql(url, query, parameters=()):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query, parameters)
        return cursor.fetchall() if cursor.description else []


def postgresql_programs():
    """Debian keeps them off the PATH."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which("initdb", path=os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    needs(found, "PostgreSQL's initdb is not installed")
    return Path(found).resolve().parent


class _Service:
    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="torbel-service-"))
        self.port = free_port()
        self.prepare()
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def _run(self, arguments, is_ready, **options):
        log = self.folder / "log"
        with log.open("a") as output:
            self.process = subprocess.Popen(
                list(map(str, arguments)), stdout=output, stderr=output, cwd=self.folder, **options
            )
        while not is_ready():
            assert self.process.poll() is None, log.read_text()
            time.sleep(0.05)


class PostgreSQL(_Service):
    """`durable` has it wait for the disk, as a real one does. Tests of our own crashes need not."""

    def __init__(self, durable=False):
        self.programs = postgresql_programs()
        self._durable = durable
        self._numbers = count(1)
        # It refuses to run as root.
        self._as = {"user": "nobody"} if os.geteuid() == 0 else {}

    def prepare(self):
        if self._as:
            shutil.chown(self.folder, **self._as)
        options = ["-D", "data", "-U", "torbel", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run(
            [self.programs / "initdb", *options, "--no-locale"],
            cwd=self.folder,
            check=True,
            capture_output=True,
            **self._as,
        )

    def start(self):
        options = ["-D", "data", "-h", "127.0.0.1", "-p", self.port, "-k", "", "-N", 200]
        fsync = [] if self._durable else ["-F"]
        self._run([self.programs / "postgres", *options, *fsync], self._is_ready, **self._as)

    def crash(self):
        """With no checkpoint, and no goodbye to its clients."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def url(self, name):
        return f"postgres://torbel@127.0.0.1:{self.port}/{name}"

    def environment(self, template="template1"):
        """For a new database."""
        name = f"test_{next(self._numbers)}"
        sql(self.url("postgres"), f"CREATE DATABASE {name} TEMPLATE {template}")
        return {"DATABASE_URL": self.url(name)}

    def _is_ready(self):
        try:
            return sql(self.url("postgres"), "SELECT 1")
        except psycopg.OperationalError:
            return False


class Redis(_Service):
    def __init__(self):
        needs(shutil.which("redis-server"), "redis-server is not installed")

    def start(self):
        options = ["--port", self.port, "--bind", "127.0.0.1", "--save", ""]
        self._run(["redis-server", *options], self._is_ready)

    def crash(self):
        self.process.kill()
        self.process.wait()

    def environment(self):
        return {"REDIS_URL": f"redis://127.0.0.1:{self.port}/0"}

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
