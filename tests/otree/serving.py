"""A real oTree server with the test project, and a person at one of its links."""

import csv
import io
import os
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

import httpx2

from tests.support import otree
from tests.support.needs import needs
from tests.support.ports import free_port
from tests.support.server import eventually

KEY = "dummy-rest-key-for-tests"


class OTree:
    def __init__(self, folder):
        self._programs = needs(otree.programs(), "Install oTree: python -m tests.support.otree")
        self._folder = shutil.copytree(Path(__file__).with_name("project"), folder / "project")
        self._port = free_port()
        self.url = f"http://127.0.0.1:{self._port}"
        self._http = httpx2.Client(
            base_url=self.url,
            headers={"otree-rest-key": KEY, "connection": "close"},
            trust_env=False,
            follow_redirects=True,
            timeout=120,
        )

    def start(self):
        log = self._folder / "log"
        environment = {"OTREE_AUTH_LEVEL": "STUDY", "OTREE_REST_KEY": KEY}
        # The development server, without its reloader. On SQLite, prodserver's two processes
        # can lock each other out.
        with log.open("a") as output:
            self._process = subprocess.Popen(
                [self._programs / "otree", "devserver_inner", f"127.0.0.1:{self._port}"],
                cwd=self._folder,
                env={"PATH": f"{self._programs}:{os.defpath}", **environment},
                stdout=output,
                stderr=output,
            )

        def answers():
            assert self._process.poll() is None, log.read_text()
            with suppress(httpx2.TransportError):
                return self._http.get("/api/otree_version").is_success

        eventually(answers, 120)

    def stop(self):
        """It saves its database as it ends."""
        self._process.terminate()
        try:
            self._process.wait(60)
        finally:
            self._process.kill()

    def export(self, session):
        """oTree's own wide export. Ask only while nobody plays."""
        text = self._http.get("/api/export_wide", params={"session_code": session}).text
        return list(csv.DictReader(io.StringIO(text)))

    def page_at(self, link):
        """The name of the page that a person's link now leads to."""
        return self._http.get(link).url.path.split("/")[-2]

    def submit(self, link, page, **fields):
        """As a person, who waits for that page to come."""
        eventually(lambda: self.page_at(link) == page, 120)
        response = self._http.post(self._http.get(link).url, data=fields)
        assert response.is_success and "otree-redisplay-with-errors" not in response.headers
