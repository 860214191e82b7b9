"""What the lab's tests share: a study, and a researcher who works the console over HTTP."""

import csv
import re

from tests.console.researcher import post, words
from tests.support.people import study

LAN_NAME = "lab.test"
ONE_ROUND = 'game = "public_goods"\nrounds = 1\nseconds = 600'


def lab_study(societies=1, people="", top="", part=ONE_ROUND, players="human = 2, cooperator = 2"):
    return study(players, part, f"societies = {societies}\n{top}", f'recruiter = "lab"\n{people}')


def seat_links(server, http, room):
    """By label, at the server's loopback address."""
    rows = list(csv.DictReader(http.get(f"{room}links.csv").text.splitlines()))
    assert all(row["url"].startswith(f"{server.public}/seat/") for row in rows)
    return {row["label"]: row["url"].replace(server.public, server.url) for row in rows}


class Lab:
    """A room of numbered seats."""

    def __init__(self, server, http, seats):
        self.server, self.http = server, http
        self.room = post(http, "/console/lab/", name="Room", count=seats).headers["location"]
        self.links = seat_links(server, http, self.room)
        self.session = None

    def open(self, toml):
        self.session, _ = self.server.open(toml)
        return self.say(post(self.http, self.room, action="put", session=self.session))

    @property
    def board(self):
        return f"/console/lab/sessions/{self.session}/"

    @property
    def confirmation(self):
        return re.search('name="seen" value="([^"]*)"', self.http.get(f"{self.board}start/").text)[
            1
        ]

    def do(self, action, **data):
        confirms = action.startswith("start") and "seen" not in data
        while True:
            data |= {"seen": self.confirmation} if confirms else {}
            done = post(self.http, self.board, action=action, **data)
            # Start asks again if anything changed after its page was read.
            if not (confirms and done.headers["location"].endswith("/start/")):
                return self.say(done)

    def say(self, response):
        """The words of the page that an action leads to."""
        assert response.status_code == 302
        return words(self.http.get(response.headers["location"]))

    def shows(self, text):
        return text in words(self.http.get(f"{self.board}live/"))

    def rows(self, columns, table):
        query = f"SELECT {columns} FROM {table} WHERE session_id = ? ORDER BY id"
        return self.server.sql(query, self.session)
