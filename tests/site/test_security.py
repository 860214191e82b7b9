"""Two servers behind a proxy, on one PostgreSQL: one for plain http, and one for https."""

import httpx2
import pytest

from tests.console.researcher import (
    PASSWORD,
    USERNAME,
    Researcher,
    api_client,
    new_token,
    post,
    signed_in,
    stand_in_agent,
    study,
    with_superuser,
)
from tests.support.providers import KEY, StandIn
from tests.support.server import Torbel
from torbel.engine.markdown import to_html

PUBLIC = "https://lab.test"
BY_PROXY = {"Host": "lab.test", "X-Forwarded-Proto": "https"}
CSRF = "a" * 32


@pytest.fixture(scope="module")
def provider():
    with StandIn() as running:
        yield running


@pytest.fixture(scope="module")
def server(tmp_path_factory, postgresql, provider):
    environment = postgresql.environment() | {
        "TORBEL_MODEL_ENDPOINTS": f"{provider.url()}=ALLOWED_KEY",
        "ALLOWED_KEY": KEY,
        "TORBEL_JOINS_AN_HOUR": "2",
    }
    with Torbel(tmp_path_factory.mktemp("security"), **environment) as running:
        yield with_superuser(running)
    assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def secure(server):
    other = server.beside()
    other.environment["TORBEL_URL"] = PUBLIC
    with other, httpx2.Client(base_url=other.url, timeout=60) as other.http:
        yield other


@pytest.fixture(scope="module")
def owner(server):
    with signed_in(server) as http, api_client(server, new_token(http)) as api:
        yield Researcher(USERNAME, http, api)


@pytest.fixture
def sign_in(server, secure):
    """An empty password is a wrong one that costs no hashing."""

    def attempt(address, username=USERNAME, password="", cookie="a=b"):
        form = {"username": username, "password": password, "csrfmiddlewaretoken": CSRF}
        headers = {"X-Forwarded-For": address, "Cookie": f"csrftoken={CSRF}; {cookie}"}
        headers |= BY_PROXY | {"Origin": PUBLIC}
        return secure.http.post("/console/sign-in/", data=form, headers=headers)

    yield attempt
    server.sql("DELETE FROM console_guess")


def test_with_https_the_deployment_check_is_clean_and_true(secure):
    checked = secure.command("check", "--deploy", "--fail-level", "DEBUG")
    assert "no issues (0 silenced)" in checked.stdout, checked.stderr
    plain = secure.http.get("/console/")
    assert plain.headers["location"] == f"{PUBLIC}/console/"
    page = secure.http.get("/console/sign-in/", headers=BY_PROXY)
    assert "Secure" in page.headers["set-cookie"]
    assert page.headers["strict-transport-security"].startswith("max-age=31536000")
    elsewhere = secure.http.get("/console/", headers=BY_PROXY | {"Host": "other.test"})
    assert elsewhere.status_code == 400
    probes = [
        secure.http.get(path, headers={"Host": "10.0.0.7:8000"})
        for path in ("/healthz", "/readyz", "/metrics")
    ]
    assert [probe.status_code for probe in probes] == [200, 200, 404]
    static = secure.http.get("/static/torbel.css", headers=BY_PROXY)
    for response in (plain, page, elsewhere, static, *probes):
        assert "default-src 'self'" in response.headers["content-security-policy"]


def test_a_link_in_a_consent_form_sends_no_referrer():
    for markdown in ("[a](https://other.test)", '<a href="//b" referrerpolicy="unsafe-url">a</a>'):
        assert "noreferrer" in to_html(markdown) and "unsafe" not in to_html(markdown)


def test_one_persons_mistakes_stop_only_them_and_not_for_long(server, sign_in):
    # Only the last address is the proxy's word.
    tries = [sign_in(f"10.0.0.{n}, 192.0.2.1", f" {USERNAME}").status_code for n in range(6)]
    assert tries == [200] * 5 + [429]
    refused = sign_in("192.0.2.1", password=PASSWORD)
    assert refused.status_code == 429 and "Wait 5 minutes" in refused.text
    assert sign_in("192.0.2.1", "colleague").status_code == 200
    assert sign_in("192.0.2.2").status_code == 200
    server.sql("UPDATE console_guess SET made = made - interval '5 minutes'")
    assert sign_in("192.0.2.1", password=PASSWORD).status_code == 302


def test_strangers_cannot_lock_out_a_browser_that_has_signed_in(server, owner, sign_in):
    assert [sign_in(f"192.0.2.{n}").status_code for n in range(31)] == [200] * 30 + [429]
    # The other process counts the same tries. With no proxy, it believes no header.
    with httpx2.Client(base_url=server.url, cookies={"csrftoken": CSRF}, timeout=60) as stranger:
        assert post(stranger, "/console/sign-in/", username=USERNAME).status_code == 429
    [known] = [f"{c.name}={c.value}" for c in owner.http.cookies.jar if "browser" in c.name]
    assert sign_in("192.0.2.99", cookie=f"{known}x").status_code == 429
    assert sign_in("192.0.2.99", password=PASSWORD, cookie=known).status_code == 302


def test_other_ways_of_guessing_count_too(server, owner, sign_in):
    links = [
        owner.http.get("/console/enter/wrong", headers={"X-Forwarded-For": f"192.0.2.{n}"})
        for n in range(6)
    ]
    assert [response.status_code for response in links] == [410] * 5 + [429]
    changes = [post(owner.http, "/console/password/").status_code for _ in range(6)]
    assert changes == [200] * 5 + [429]
    names = [sign_in(f"2001:db8::{n}", f"name{n}").status_code for n in range(101)]
    assert names == [200] * 100 + [429]


def test_past_the_limit_on_joins_only_those_who_came_before_get_in(owner, secure):
    path = httpx2.URL(owner.open(study("crowded"))[1]).path

    def enter(query, address="192.0.2.1"):
        return secure.http.post(path + query, headers=BY_PROXY | {"X-Forwarded-For": address})

    assert "Secure" in enter("").headers["set-cookie"]
    # The count starts again on the hour, which may fall between these.
    statuses = [enter(f"?id={n}").status_code for n in range(6)]
    assert statuses[0] == 302 and 429 in statuses
    assert enter("?id=0").status_code == enter("?id=new", "192.0.2.2").status_code == 302


@pytest.mark.parametrize("bad", [b"%00", b"%ff", b"%ed%a0%80"])
def test_text_that_cannot_be_stored_is_refused(owner, bad):
    session, link = owner.open(study("screened"))
    text, raw = bad.decode(), bytes.fromhex(bad.decode().replace("%", ""))
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    octal = "".join(f"\\{byte:03o}" for byte in raw)
    orders = f"/sessions/{session}/interventions"
    for response in (
        owner.http.get(f"{link}?id={text}"),
        owner.http.get(f"/console/enter/a?session={text}"),
        owner.http.get(link, headers={"Cookie": f'torbel_{session}="a\\000{octal}"'}),
        owner.http.post("/console/lab/", content=b"name=" + bad, headers=form),
        owner.http.post("/console/lab/", files={"name": (None, raw)}),
        owner.http.post("/hooks/prolific", content=raw),
        owner.api.post(orders, content=b'{"action": "message", "text": "a' + raw + b'"}'),
    ):
        assert response.status_code == 400, response.request
    for path in (f"/p/{text}/", f"/static/{text}", f"/api/sessions/{text}"):
        assert owner.http.get(path).status_code == 404
    for kind in ("text/plain; charset=hex", "text/plain; a*=none''%41"):
        assert owner.http.post(link, headers={"Content-Type": kind}).status_code == 415
    assert owner.http.get(link, headers={"Cookie": b"theirs=\xff"}).status_code == 200


def refused_keys(response):
    assert response.status_code == 422, response.text
    return {row["key"] for row in response.json()["problems"]}


def test_an_upload_sends_a_key_only_where_the_operator_allows(owner, provider):
    def upload(key, old="", new=""):
        agents = f'{stand_in_agent(provider)}api_key_env = "{key}"'.replace(old, new)
        return owner.upload(study("keyed", "human = 1, stand-in = 3", agents))

    at = "agents.stand-in."
    assert refused_keys(upload("DATABASE_URL")) == {at + "api_key_env"}
    assert refused_keys(upload("ALLOWED_KEY", "base_url", "persona")) == {at + "api_key_env"}
    assert at + "base_url" in refused_keys(
        upload("ALLOWED_KEY", provider.url(), provider.url() + "/a")
    )
    assert refused_keys(upload("ALLOWED_KEY", ":stand-in", ":../a")) == {at + "model"}
    assert not provider.requests
    assert upload("ALLOWED_KEY").status_code == 201 and provider.requests


def test_an_upload_cannot_be_large_enough_to_stall_the_server(owner):
    for key, toml in (
        ("societies", study(top="societies = 2501")),
        ("societies", study(top="societies = 2000").replace("plays = 1", "plays = 100")),
        ("parts", study().replace("generations = 2", "generations = 99999999")),
        ("parts", study() + '[[parts]]\ngame = "donor"\n' * 30),
        ("parts", study() + 'endowment = "1e999999999"'),
        ("treatments[1].players", study(players="saint = 102")),
        ("name", study("a\0")),
        ("", "a." * 5000 + "a = 1"),
    ):
        assert refused_keys(owner.upload(toml)) == {key}
    long_form = owner.upload(study(), {"consent.md": "x" * 200_000})
    assert refused_keys(long_form) == {"participants.consent"}
