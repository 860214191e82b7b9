import re
from html import unescape

from tests.console.researcher import post, words
from tests.support.server import eventually


class Desk:
    """One researcher's view of one session's payments."""

    def __init__(self, researcher, session):
        self.http, self.api = researcher.http, researcher.api
        self.path = f"/console/sessions/{session}/payments/"
        self.route = f"/sessions/{session}/payments"

    @property
    def facts(self):
        return self.api.get(self.route).json()

    def read(self, page=""):
        return words(self.http.get(f"{self.path}{page}"))

    def field(self, page, name):
        html = self.http.get(f"{self.path}{page}").text
        return unescape(re.search(f'name="{name}" value="([^"]*)"', html)[1])

    def press(self, page, **form):
        """The words of the page that it leads to."""
        done = post(self.http, f"{self.path}{page}", **form)
        return words(self.http.get(done.headers["location"]) if done.is_redirect else done)

    def send(self, route, **body):
        return self.api.post(f"{self.route}/{route}", json=body).status_code

    def confirm(self):
        assert self.send("orders", fingerprint=self.facts["fingerprint"]) == 202
        self.wait()

    def wait(self):
        eventually(lambda: self.facts["order"]["done"])

    def check(self, shows):
        self.press("")
        eventually(lambda: shows(self.facts))


def seen(person):
    return {"participant": person["participant"], "version": person["version"]}
