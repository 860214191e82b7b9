"""What the console's tests share: a study, a researcher, and people who play."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass
from html import unescape
from weakref import WeakKeyDictionary

import httpx2

from tests.support.browser import DESKTOP, PHONE, look, violations

USERNAME, PASSWORD = "researcher", "a long test password"
BOTS = '[agents.saint]\nbot = "cooperator"'
# By server, since a password is slow to check.
_COOKIES = WeakKeyDictionary()


def study(name="trust", players="human = 1, saint = 3", agents=BOTS, top="", game="donor", more=""):
    settings = "generations = 2\nrounds = 2\nplays = 1" if game == "donor" else ""
    return f"""
name = {json.dumps(name)}
seed = 1
{top}
[payment]
currency = "GBP"
base = "3.00"
per_point = "0.02"
[participants]
consent = "consent.md"
{agents}
[[treatments]]
name = "mixed"
players = {{ {players} }}
{more}
[[parts]]
game = "{game}"
seconds = 600
{settings}
"""


def stand_in_agent(provider):
    """At these prices, each call costs 11 cents."""
    return f"""{BOTS}
[agents.stand-in]
model = "openai-chat:stand-in"
base_url = "{provider.url()}"
input_price = 100
output_price = 100
attempts = 1
concurrency = 1
"""


def new_client(**options):
    """With no cookies, and patient enough for a machine that stalls."""
    return httpx2.Client(timeout=60, **options)


def as_stranger(method, url, **options):
    with new_client() as client:
        return client.request(method, url, **options)


def post(http, path, **data):
    return http.post(path, data={"csrfmiddlewaretoken": http.cookies["csrftoken"], **data})


def with_superuser(server):
    server.environment["DJANGO_SUPERUSER_PASSWORD"] = PASSWORD
    made = server.command(
        "createsuperuser", "--no-input", "--username", USERNAME, "--email", "r@example.org"
    )
    assert made.returncode == 0, made.stderr
    return server


@contextmanager
def signed_in(server, username=USERNAME):
    with new_client(base_url=server.url) as http:
        http.get("/console/sign-in/")
        done = post(http, "/console/sign-in/", username=username, password=PASSWORD)
        assert done.status_code == 302
        yield http


@dataclass
class Researcher:
    """Someone who is signed in to the console, and holds a token for the API."""

    name: str
    http: httpx2.Client
    api: httpx2.Client
    # Where an administrator manages them.
    page: str = ""

    def upload(self, toml, others=None, **data):
        files = {"study.toml": toml, "consent.md": "You may leave.", **(others or {})}
        parts = [("files", (name, text.encode())) for name, text in files.items()]
        return self.api.post("/uploads", files=parts, data=data)

    def open(self, toml):
        """Returns the session's id and its join link."""
        opened = self.upload(toml)
        assert opened.status_code == 201, opened.text
        return opened.json()["id"], opened.json()["join_url"]

    def get(self, path):
        response = self.api.get(path)
        assert response.status_code == 200, response.text
        return response.json()


def new_token(http):
    return re.search(r"torbel_[\w-]+", post(http, "/console/tokens/", name="a script").text)[0]


def api_client(server, token):
    headers = {"Authorization": f"Bearer {token}"}
    return new_client(base_url=f"{server.url}/api", headers=headers)


def link_on(superuser, page):
    """The path of an invitation or a reset."""
    return re.search(r'/console/welcome/[^"]+', superuser.get(page).text)[0]


def choose_password(http, link):
    form = http.get(link, follow_redirects=True).url.path
    return post(http, form, new_password1=PASSWORD, new_password2=PASSWORD)


@contextmanager
def new_researcher(server, superuser, name, **allowance):
    """`allowance` is the form's: `dollars`, `unlimited` and `recruits`."""
    page = post(superuser, "/console/researchers/", username=name).headers["location"]
    if allowance:
        assert post(superuser, page, **{"dollars": ""} | allowance).status_code == 302
    with new_client(base_url=server.url) as http:
        assert choose_password(http, link_on(superuser, page)).status_code == 302
        with api_client(server, new_token(http)) as api:
            yield Researcher(name, http, api, page)


def words(response):
    """The text of a page, on one line."""
    return " ".join(unescape(re.sub("<[^>]*>", " ", response.text)).split())


def state_of(server, session):
    return server.sql("SELECT state FROM live_session WHERE id = ?", session)[0][0]


async def visit(browser, server, path):
    """Go to a console page, by way of the sign-in form unless the last visit's still holds."""
    page = await browser.device()
    await page.context.add_cookies(_COOKIES.get(server, []))
    await page.goto(server.url + path)
    if "/sign-in/" in page.url:
        await page.get_by_label("Username").fill(USERNAME)
        await page.get_by_label("Password").fill(PASSWORD)
        await page.get_by_role("button", name="Sign in").click()
        await page.wait_for_url(server.url + path)
        _COOKIES[server] = await page.context.cookies()
    return page


async def look_twice(page, name):
    for size in (PHONE, DESKTOP):
        await page.set_viewport_size(size)
        await look(page, f"console-{name}")


async def audit(page, name):
    for size in (PHONE, DESKTOP):
        await page.set_viewport_size(size)
        await look(page, f"console-{name}")
        assert await violations(page) == []


async def play_until(me, name=None):
    """Answer every ask before the next one of that name, and return that one."""
    async for ask in me:
        if ask.name == name:
            return ask
        await me.answer(ask, ask.sample())
    return None
