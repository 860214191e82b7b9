"""A stored study's Run tab, with Prolific and the providers played by their stand-ins."""

import asyncio
import json
import re
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from html import unescape
from io import BytesIO

import pytest
from playwright.async_api import expect

from tests.console.researcher import (
    Researcher,
    api_client,
    audit,
    new_researcher,
    new_token,
    post,
    signed_in,
    visit,
    with_superuser,
    words,
)
from tests.support.crowd import crowd_study, play
from tests.support.providers import HangUp, StandIn
from tests.support.server import Torbel, eventually
from torbel.rehearsal.stand_in.prolific import Prolific

CONSENT = "# Consent\n\nYou may leave at any time.\n"
# Each call to it costs 11 cents.
DEAR = 'model = "openai-chat:stand-in"\ninput_price = 100\noutput_price = 100\nmax_tokens = 100'
PUBLISHED = 'model = "openai-chat:gpt-4o-mini"'
PATIENCE = 120


def with_model(toml, model=PUBLISHED):
    return toml.replace('bot = "random"', f"{model}\nattempts = 1\nconcurrency = 1")


def agents_only(societies, model=DEAR):
    toml = crowd_study("link", societies=societies).replace("human = 1, bot = 1", "bot = 2")
    return with_model(toml, model) if model else toml


@pytest.fixture(scope="module")
def prolific():
    with Prolific() as running:
        yield running


@pytest.fixture(scope="module")
def provider():
    with StandIn() as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, prolific, provider):
    services = prolific.environment | provider.environment()
    services["OPENAI_ORG_ID"] = "the-servers-organisation"
    with Torbel(tmp_path_factory.mktemp("checklist"), **services) as running:
        yield with_superuser(running)
    assert "Traceback" not in running.log


@pytest.fixture(scope="module")
def boss(site):
    with signed_in(site) as http, api_client(site, new_token(http)) as api:
        yield Researcher("researcher", http, api)


@pytest.fixture(scope="module")
def colleague(site, boss):
    """With no key, and no allowance."""
    with new_researcher(site, boss.http, "colleague") as researcher:
        yield researcher


class Tab:
    """One researcher's view of a study's Run tab."""

    def __init__(self, site, researcher, toml):
        self.site, self.http, self.api, self.toml = site, researcher.http, researcher.api, toml
        files = {"study.toml": toml, "consent.md": CONSENT}
        made = self.api.post("/studies", files=[("files", item) for item in files.items()])
        assert made.status_code == 201, made.text
        self.id = made.json()["id"]
        self.path = f"/console/studies/{self.id}/"

    def edit(self, old, new):
        self.toml, route = self.toml.replace(old, new), f"/studies/{self.id}"
        body = {"toml": self.toml, "version": self.api.get(route).json()["version"]}
        assert self.api.put(route, json=body).status_code == 200

    @property
    def html(self):
        return self.http.get(self.path).text

    @property
    def words(self):
        return words(self.http.get(self.path))

    @property
    def states(self):
        return dict(re.findall(r'<li id="step-(\w+)" class="(\w+)"', self.html))

    @property
    def next(self):
        html = self.html
        assert len(re.findall('class="button primary"', html)) == 1
        return re.search(r'<li id="step-(\w+)"[^>]* aria-current', html)[1]

    @property
    def sessions(self):
        return re.findall(r'<code class="below">(\w+)</code>', self.html)

    def link(self, label):
        return unescape(re.search(f'href="([^"]*)">{re.escape(label)}<', self.html)[1])

    def form(self, url):
        """Its fields, as its page fills them in."""
        inputs = re.findall(r'name="(\w+)" value="([^"]*)"', self.http.get(url).text)
        return {name: unescape(value) for name, value in inputs}

    def confirm(self, label, **changes):
        """The words of the page that it leads to."""
        url = self.link(label)
        return words(self.http.post(url, data=self.form(url) | changes, follow_redirects=True))

    def wait(self):
        eventually(lambda: "working" not in self.states.values(), PATIENCE)


async def test_from_a_design_to_its_data_by_buttons(site, boss, prolific, browser):
    tab = Tab(site, boss, crowd_study("prolific"))
    page = await visit(browser, site, tab.path)
    primary = page.locator(".button.primary")
    await expect(primary).to_have_text("Play with bots")
    await page.get_by_role("button", name="Rehearse", exact=True).dblclick()
    await expect(page.locator("#step-rehearse")).to_have_class(re.compile("working|done"))
    await page.get_by_role("button", name="Freeze").click()
    await expect(page.locator("#step-freeze")).to_have_class(re.compile("working|done"))
    await page.reload()
    await asyncio.to_thread(tab.wait)
    await expect(page.locator("#rehearsed")).to_contain_text("Nobody")
    await expect(primary).to_have_text("Pilot…")
    assert site.sql("SELECT COUNT(*) FROM console_studyjob WHERE study_id = ?", tab.id) == [(2,)]
    sha256 = await page.locator("#hash").inner_text()

    tab.edit("rounds = 1", "rounds = 2")
    await expect(page.get_by_text("Outdated by an edit")).to_have_count(2)
    await page.get_by_text("More about this rehearsal").click()
    await audit(page, "checklist-outdated")
    await page.get_by_role("link", name="Open a session…").click()
    await expect(page.locator("#deviations")).to_contain_text("The setting rounds changed")
    await audit(page, "checklist-open")
    await page.get_by_role("button", name="Open the session").click()
    await expect(page.locator("#step-open")).to_contain_text(f"registered as {sha256[:12]}")
    await page.go_back()
    await expect(page.get_by_text("not started a second time")).to_be_visible()
    [session] = tab.sessions
    assert "The setting rounds changed" in words(boss.http.get(f"/console/sessions/{session}/"))

    balance = prolific.balance
    await expect(primary).to_have_text("Recruit on Prolific…")
    await primary.click()
    await expect(page.locator("#amounts")).to_contain_text("£18.00")
    await audit(page, "checklist-recruit")
    assert prolific.balance == balance
    await page.get_by_role("button", name="Publish on Prolific").dblclick()
    await expect(primary).to_have_text("Watch the session")
    [(listed,)] = site.sql("SELECT remote_id FROM recruiters_listing WHERE session_id = ?", session)
    assert prolific.requests.count(("POST", f"/studies/{listed}/transition/")) == 1
    submission = prolific.start(listed)
    submission.complete((await play(submission.link))["code"])

    await expect(primary).to_have_text("Pay participants")
    site.json("pay", session, "--yes")
    await expect(primary).to_have_text("Read the report")
    await primary.click()
    await expect(page.locator("body")).to_contain_text(sha256)
    await page.go_back()
    await expect(primary).to_have_text("Download the data")
    async with page.expect_download() as download:
        await primary.click()
    with zipfile.ZipFile(await (await download.value).path()) as data:
        [exported] = json.loads(data.read("manifest.json"))["sessions"]
    assert exported["preregistration"]["sha256"] == sha256
    await expect(primary).to_have_count(0)


def test_a_bundle_is_the_command_s_and_its_version_opens_with_no_deviation(site, boss, tmp_path):
    tab = Tab(site, boss, crowd_study("link"))
    post(boss.http, tab.path, start="freeze")
    tab.wait()
    zipfile.ZipFile(BytesIO(boss.http.get(tab.link("Download the bundle")).content)).extractall(
        tmp_path / "kept"
    )
    checked = site.json("freeze", "--check", tmp_path / "kept")
    anew = site.json("freeze", site.study(tab.toml), "--out", tmp_path / "anew")
    assert checked["intact"] and checked["sha256"] == anew["sha256"]
    assert anew["sha256"] in tab.html

    tab.edit('base = "3.00"', 'base = "4.00"')
    assert tab.states["freeze"] == "outdated"
    url = f"{tab.link('Open a session…')}&version=1"
    assert "just as it was frozen" in words(boss.http.get(url))
    boss.http.post(url, data=tab.form(url))
    assert "from version 1" in tab.words and "opened with no deviations" in tab.words
    assert tab.next == "recruit"
    assert boss.get(f"/sessions/{tab.sessions[0]}")["join_url"] in tab.html
    tab.edit('base = "4.00"', 'base = "3.00"')
    assert tab.states["freeze"] == "done"


def test_two_tabs_open_one_session_of_the_version_that_they_showed(site, boss):
    tab = Tab(site, boss, crowd_study("lab"))
    url = tab.link("Open a session…")
    forms = [tab.form(url), tab.form(url)]
    tab.edit("societies = 1", "societies = 50")
    with ThreadPoolExecutor() as pool:
        sent = pool.map(lambda form: boss.http.post(url, data=form), forms)
    assert [response.status_code for response in sent] == [302, 302]
    assert len(tab.sessions) == 1 and "0 of 1 society has finished" in tab.words
    assert tab.next == "recruit" and tab.link("Choose a lab room") == "/console/lab/"
    assert tab.link("Watch the session") == f"/console/lab/sessions/{tab.sessions[0]}/"


def test_a_pilot_is_small_and_stays_out_of_the_report(site, boss):
    tab = Tab(site, boss, with_model(crowd_study("link", societies=9)))
    assert "£9.00 at most" in words(boss.http.get(tab.link("Pilot…")))
    assert "0 of 1 society" in tab.confirm("Pilot…", max_cost="0.25")
    assert "the cap is $0.25" in tab.words
    pilot = boss.get(f"/sessions/{tab.sessions[0]}")
    assert pilot["name"].endswith(" (pilot)") and pilot["join_url"] in tab.html
    assert tab.next == "pilot" and tab.states["open"] == "left"
    assert "no session yet" in words(boss.http.get(f"{tab.path}report/", follow_redirects=True))


def test_a_study_with_problems_starts_nothing(site, boss):
    tab = Tab(site, boss, crowd_study("link").replace('"public_goods"', '"own.py:game"'))
    assert "cannot run its own code" in tab.words
    assert tab.link("Fix it in the design") == f"{tab.path}edit/"
    for kind in ("rehearsal", "freeze"):
        post(boss.http, tab.path, start=kind)
        assert "Nothing was started" in tab.words
    refused = post(boss.http, f"{tab.path}start/run/", after="0", version="1")
    assert "cannot run its own code" in words(refused)
    assert post(boss.http, tab.path, start="run").status_code == 400
    assert post(boss.http, tab.path, stop="x").status_code == 400
    assert not site.sql("SELECT 1 FROM console_studyjob WHERE study_id = ?", tab.id)


def test_nothing_is_published_on_other_terms_than_were_shown(site, boss, colleague, prolific):
    tab = Tab(site, boss, crowd_study("prolific"))
    tab.confirm("Open a session…")
    url = tab.link("Recruit on Prolific…")
    form, balance = tab.form(url), prolific.balance
    post(boss.http, f"/console/sessions/{tab.sessions[0]}/sharing/", username="colleague")
    assert post(colleague.http, url, terms=form["terms"]).status_code == 404
    post(boss.http, f"/console/sessions/{tab.sessions[0]}/add_places/", amount="5")
    refused = boss.http.post(url, data=form, follow_redirects=True)
    assert "amounts have changed" in words(refused) and prolific.balance == balance
    assert "It is on Prolific" in tab.confirm("Recruit on Prolific…")


def test_a_run_stops_at_its_cap_and_when_told_and_goes_on(site, boss, provider):
    tab, calls = Tab(site, boss, agents_only(societies=3)), len(provider.requests)
    assert list(tab.states) == ["play", "rehearse", "freeze", "pilot", "run", "report", "download"]
    assert "Enter an amount" in tab.confirm("Run…", max_cost="much")
    tab.confirm("Run…", max_cost="0.60")
    tab.wait()
    [session] = tab.sessions
    [(spent,)] = site.sql("SELECT spent FROM live_session WHERE id = ?", session)
    assert 0 < Decimal(str(spent)) <= Decimal("0.60") and "the cap is $0.60" in tab.words
    assert "Resume the run…" in words(boss.http.get(f"/console/sessions/{session}/"))
    assert "Set a cap above $0.60" in tab.confirm("Resume the run…")

    go_on = threading.Event()
    provider.handler = lambda request: go_on.wait(PATIENCE) and None
    try:
        tab.confirm("Resume the run…", max_cost="5")
        eventually(lambda: provider.in_flight, PATIENCE)
        post(boss.http, tab.path, stop=re.search(r'name="stop" value="(\d+)"', tab.html)[1])
        job = "SELECT heartbeat FROM console_studyjob WHERE study_id = ? AND state = 'running'"
        for _ in range(2):  # By the second beat from now, it has heard.
            before = site.sql(job, tab.id)
            eventually(lambda before=before: site.sql(job, tab.id) != before)
    finally:
        provider.handler = None
        go_on.set()
    tab.wait()
    assert "It was stopped before it was finished" in tab.words and tab.next == "run"

    tab.confirm("Resume the run…")
    tab.wait()
    assert "3 of 3 societies have finished" in tab.words and tab.sessions == [session]
    assert len(provider.requests) - calls == 6 + 3  # Each answer once, and a check at each start.
    assert tab.next == "report"


def test_a_rehearsal_with_models_is_charged_to_the_allowance(site, colleague, provider):
    tab, calls = Tab(site, colleague, agents_only(5, PUBLISHED)), len(provider.requests)
    for label in ("Run…", "Rehearse with the models…"):
        assert "colleague has no allowance" in words(colleague.http.get(tab.link(label)))
    assert len(provider.requests) == calls
    site.sql(
        "INSERT INTO funding_allowance (user_id, dollars, spent, recruits) "
        "SELECT id, 0.5, 0, FALSE FROM auth_user WHERE username = 'colleague'"
    )
    provider.script.append(HangUp())
    tab.confirm("Rehearse with the models…")
    tab.wait()
    assert "The real models played" in tab.words and len(provider.requests) - calls == 2 + 2
    # Three replies, and the worst case of the call that was cut off.
    [(spent,)] = site.sql("SELECT spent FROM funding_allowance WHERE dollars > 0")
    assert 3 * 0.00021 + 0.002 < float(spent) < 0.01 and not site.sql("SELECT 1 FROM funding_hold")


def test_a_rehearsal_on_an_own_key_carries_nothing_of_the_servers(site, boss, provider):
    with new_researcher(site, boss.http, "keyholder") as keyholder:
        post(keyholder.http, "/console/account/", service="openai", key="dummy-key-of-her-own")
        tab, calls = Tab(site, keyholder, agents_only(1, PUBLISHED)), len(provider.requests)
        tab.confirm("Rehearse with the models…")
        tab.wait()
    sent = [request.headers for request in provider.requests[calls:]]
    assert {headers["authorization"] for headers in sent} == {"Bearer dummy-key-of-her-own"}
    assert "organisation" not in str(sent)


def test_a_run_waits_for_its_allowance_and_only_a_run_resumes(site, boss):
    with new_researcher(site, boss.http, "thrifty", dollars="0.0036") as thrifty:
        tab = Tab(site, thrifty, agents_only(9, PUBLISHED))
        tab.confirm("Run…")
        tab.wait()
        assert "has run out" in tab.words
        post(boss.http, thrifty.page, dollars="1")
        tab.confirm("Resume the run…")
        tab.wait()
        assert "9 of 9 societies have finished" in tab.words
        served = tab.api.post(f"/studies/{tab.id}/sessions", json={}).json()["id"]
        tab.api.post(f"/sessions/{served}/interventions", json={"action": "pause"})
        assert "Resume the run…" not in tab.words


def test_jobs_are_limited_and_none_outlives_its_server(site, boss):
    slow = crowd_study("link", part='game = "public_goods"\nrounds = 200\ngroup_size = 2')
    busy, lost, refused = (Tab(site, boss, slow) for _ in range(3))
    post(boss.http, busy.path, start="rehearsal")
    post(boss.http, busy.path, start="rehearsal")
    assert "under way already" in busy.words
    # As a job is found in a restored backup, or after a power cut.
    columns = "author_id, kind, state, started, progress, told_to_stop, result, trouble"
    site.sql(
        f"INSERT INTO console_studyjob (study_id, version_id, heartbeat, {columns}) "
        f"SELECT ?, version_id, 1e12, {columns} FROM console_studyjob WHERE study_id = ?",
        *(lost.id, busy.id),
    )
    post(boss.http, refused.path, start="rehearsal")
    assert "busy with 2 other rehearsals" in refused.words
    site.sql("UPDATE console_studyjob SET heartbeat = 0 WHERE study_id = ?", lost.id)
    assert "The server stopped before this was finished" in lost.words

    stop = re.search(r'name="stop" value="(\d+)"', busy.html)[1]
    post(boss.http, refused.path, stop=stop)
    assert "Stopping" not in busy.words
    site.kill()
    site.start()
    busy.wait()
    assert "The server stopped before this was finished" in busy.words
