"""Own keys and allowances, against the stand-ins for the providers and for Prolific."""

import asyncio
from decimal import Decimal

from tests.console.researcher import Researcher, api_client, new_token, post, state_of, words
from tests.console.stored import stored
from tests.recruiters.desk import Desk
from tests.support.crowd import crowd_study, play
from tests.support.providers import KEY
from tests.support.server import Torbel, eventually

OWN = "dummy-key-of-her-own"
# At the published prices, the stand-in's 1,000 tokens in and 100 out.
A_CALL = Decimal("0.0035")


def with_models(agent="", players="human = 1, model = 1", rounds=1):
    return f"""
name = "funded"
seed = 1
max_cost = 100
[payment]
currency = "GBP"
base = "3.00"
[participants]
consent = "consent.md"
[agents.model]
model = "openai-chat:gpt-4o"
max_tokens = 100
{agent}
[[treatments]]
name = "only"
players = {{ {players} }}
[[parts]]
game = "public_goods"
rounds = {rounds}
group_size = 2
"""


def enter_key(researcher, key=OWN, service="openai"):
    return post(researcher.http, "/console/account/", service=service, key=key)


def keys_sent(provider):
    headers = ({k.lower(): v for k, v in each.headers.items()} for each in provider.requests)
    return {each["authorization"].removeprefix("Bearer ") for each in headers}


def spent(server, researcher):
    query = "SELECT spent FROM funding_allowance WHERE user_id = ?"
    return round(Decimal(server.sql(query, researcher.page.split("/")[-2])[0][0]), 8)


def alarm(server, session):
    return server.sql("SELECT alarm FROM live_session WHERE id = ?", session)[0][0]


def resume(researcher, session, **more):
    order = {"action": "resume", **more}
    assert researcher.api.post(f"/sessions/{session}/interventions", json=order).status_code == 201


def as_researcher(server, researcher, code):
    """Runs the code in another process, with `user` and the study as `design`."""
    start = f"""
from pathlib import Path
from django.contrib.auth.models import User
from torbel.studies.freezing.freezer import read_frozen
user = User.objects.get(username={researcher.name!r})
design = read_frozen(Path({str(server.study(with_models(players="model = 2")))!r}))
"""
    done = server.command("shell", "-v", "0", "-c", start + code)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


async def test_an_own_key_pays_goes_nowhere_else_and_never_comes_back(server, ann, provider):
    assert "has no allowance" in ann.upload(with_models()).text and not provider.requests
    for wrong, why in (("two words here", "no spaces"), ("sk-ant-dummy-key", "key for Anthropic")):
        refused = enter_key(ann, wrong)
        assert why in words(refused) and wrong not in refused.text
    assert enter_key(ann, f" {OWN}\n").status_code == 302
    elsewhere = f'base_url = "{provider.url()}"\napi_key_env = "OPENAI_API_KEY"'
    elsewhere += "\ninput_price = 0\noutput_price = 0"
    assert "has no allowance" in ann.upload(with_models(elsewhere)).text

    session, link = ann.open(with_models())
    await play(f"{link}?id=someone")
    assert len(provider.requests) == 2 and keys_sent(provider) == {OWN}
    assert "organisation" not in str(provider.requests)
    rows = [server.sql(f"SELECT * FROM {table}") for table in server.tables()]
    assert OWN not in f"{rows} {server.log} {ann.http.get('/console/account/').text}"

    decision = next(row for row in server.export(session)["decisions"] if row["source"] == "human")
    other = "1" if decision["chosen"] != "1" else "2"
    change = "--decision", decision["decision"], "--answer", other, "--stand-in", "model"
    server.json("fork", session, *change, "--yes", "--out", server.folder / session)
    assert len(provider.requests) > 2 and keys_sent(provider) == {OWN}


async def test_one_allowance_holds_over_sessions_whatever_their_prices_and_caps(
    server, boss, ann, provider
):
    post(boss, ann.page, dollars="0.04")
    free = with_models("input_price = 0\noutput_price = 0", rounds=6)
    opened = dict(ann.open(free) for _ in range(2))
    playing = asyncio.gather(*(play(f"{link}?id=someone") for link in opened.values()))

    def stopped():
        return [session for session in opened if "has run out" in alarm(server, session)]

    [first, *_] = await asyncio.to_thread(eventually, stopped)
    resume(ann, first, amount="1000")
    await asyncio.to_thread(eventually, lambda: first in stopped())
    assert state_of(server, first) == "paused"
    assert len(provider.requests) * A_CALL <= Decimal("0.04") and keys_sent(provider) == {KEY}
    assert "has run out" in words(ann.http.get(f"/console/sessions/{first}/"))

    post(boss, ann.page, dollars="1")

    def resumed_until_done():
        for session in stopped():
            resume(ann, session)
        return playing.done()

    await asyncio.to_thread(eventually, resumed_until_done)
    await playing
    assert len(provider.requests) == 14 and spent(server, ann) == 14 * A_CALL
    assert "$0.9510 left of $1.00" in words(ann.http.get("/console/account/"))
    unpriced = free.replace("gpt-4o", "unheard-of")
    assert "no published price" in ann.upload(unpriced).text


async def test_a_twin_is_charged_and_deleting_gives_nothing_back(server, boss, ann, provider):
    post(boss, ann.page, dollars="1")
    opened = ann.upload(with_models() + '[ethics]\ntwins = ["openai"]', test=True).json()
    await play(f"{opened['join_url']}?id=someone")
    twins = "twins", opened["id"], "--agent", "model", "--yes"
    post(boss, ann.page, dollars=str(2 * A_CALL))
    assert "has run out" in server.command(*twins).stderr and len(provider.requests) == 2
    post(boss, ann.page, dollars="1")
    assert server.json(*twins)["predicted"] == 1
    assert len(provider.requests) == 3 and spent(server, ann) == 3 * A_CALL

    assert ann.api.delete(f"/sessions/{opened['id']}").status_code == 204
    assert "$0.9895 left of $1.00" in words(ann.http.get("/console/account/"))


def test_a_study_gives_no_right_to_spend_more_on_anothers_session(server, boss, ann):
    with api_client(server, new_token(boss)) as api:
        session = api.post(f"/studies/{stored(ann, with_models())}/sessions", json={}).json()["id"]
    page = f"/console/sessions/{session}/"

    def order(action, **more):
        body = {"action": action, **more}
        return ann.api.post(f"/sessions/{session}/interventions", json=body).status_code

    assert order("add_societies", amount=9) == order("add_places", amount=9) == 409
    assert order("pause") == 201 and order("resume", amount=101) == 409
    server.sql("UPDATE live_session SET spent = 100 WHERE id = ?", session)
    post(ann.http, page, action="resume", max_cost="101")
    assert state_of(server, session) == "paused" and "its owner" in words(ann.http.get(page))
    server.sql("UPDATE live_session SET spent = 0 WHERE id = ?", session)
    assert order("resume") == order("pause") == 201

    post(boss, f"{page}sharing/", username=ann.name)
    assert order("resume", amount=101) == order("add_societies", amount=1) == 201


def test_other_processes_take_the_payers_key_and_allowance(server, boss, ann, provider):
    post(boss, ann.page, dollars="0.50")
    code = """
from decimal import Decimal
from torbel.funding import allowances, loans
from torbel.sessions.lifecycle import open_session
with loans.lent(user, design, Decimal(100)) as loan:
    assert (loan.cap, loan.own_keys, allowances.left(user)) == (Decimal("0.5"), {}, 0)
    loan.spent = Decimal("0.1")
print(open_session(design, batch=True, payer=user).pk)
"""
    session = as_researcher(server, ann, code)
    assert spent(server, ann) == Decimal("0.1") + A_CALL
    enter_key(ann)
    provider.requests.clear()
    server.json("run", "--resume", session, "--yes", "--out", server.folder / session)
    assert keys_sent(provider) == {OWN} and spent(server, ann) == Decimal("0.1") + A_CALL


def test_a_key_survives_a_restore_and_never_gives_way_to_the_servers(
    server, boss, ann, provider, tmp_path
):
    post(boss, ann.page, dollars="", unlimited="on")
    enter_key(ann)
    server.json("backup", tmp_path / "backup.zip")
    moved = Torbel(tmp_path, **provider.environment())
    moved.json("restore", tmp_path / "backup.zip")
    code = """
import os
from django.conf import settings
from torbel.funding.credit import credit_for
def attempt():
    try:
        print(credit_for(user, design.models["model"]).key)
    except Exception as error:
        print(error)
attempt()
settings.SECRET_KEY = "another secret"
attempt()
os.environ["OPENAI_BASE_URL"] = "https://gateway.invalid/v1"
attempt()
"""
    restored, changed, diverted = as_researcher(moved, ann, code).splitlines()
    assert restored == OWN and "no longer be read" in changed and "must not go" in diverted

    server.sql("UPDATE funding_key SET encrypted = 'damaged'")
    assert "no longer be read" in ann.upload(with_models()).text and not provider.requests
    assert "no longer be read" in words(ann.http.get("/console/account/"))
    post(ann.http, "/console/account/", remove="openai")
    ann.open(with_models())
    assert keys_sent(provider) == {KEY}


async def test_the_servers_recruiters_need_leave_and_its_people_are_always_paid(
    server, boss, ann, services, provider
):
    prolific = services[1]
    on_mturk, _ = ann.open(crowd_study("mturk", currency="USD"))
    assert "Ask an administrator" in server.command("recruit", on_mturk, "--yes").stderr
    assert not provider.requests
    (session, _), (draft, _) = (ann.open(crowd_study("prolific")) for _ in range(2))
    assert not server.json("recruit", session, "--yes")["published"] and not prolific.studies

    post(boss, ann.page, dollars="", recruits="on")
    submission = prolific.start(server.json("recruit", session, "--yes")["study"])
    server.json("recruit", draft)
    post(boss, ann.page, dollars="")
    enter_key(ann, "dummy-token-of-another-account", "prolific")
    assert "Ask an administrator" in server.command("recruit", draft, "--yes").stderr
    more = {"action": "add_places", "amount": 1}
    assert ann.api.post(f"/sessions/{session}/interventions", json=more).status_code == 409

    own, _ = ann.open(crowd_study("prolific"))
    assert "does not accept the token under Account" in server.command("recruit", own).stderr
    enter_key(ann, prolific.TOKEN, "prolific")
    assert server.json("recruit", own, "--yes")["published"]

    enter_key(ann, "dummy-token-of-another-account", "prolific")
    post(boss, ann.page, change="disable")
    submission.complete((await play(submission.link))["code"])
    with api_client(server, new_token(boss)) as api:
        desk = Desk(Researcher("researcher", boss, api), session)
        desk.check(lambda facts: facts["to_pay"] != "0.00")
        desk.confirm()
    assert submission.received >= 300


async def test_a_session_that_was_filled_by_hand_stays_payable_with_a_token(ann, services):
    session, link = ann.open(crowd_study("prolific"))
    await play(f"{link}?PROLIFIC_PID={'a' * 24}")
    enter_key(ann, services[1].TOKEN, "prolific")
    desk = Desk(ann, session)
    desk.confirm()
    assert desk.facts["to_approve"] == ["a" * 24]


def test_a_test_that_is_on_a_recruiter_is_kept(server, boss, ann):
    post(boss, ann.page, dollars="", recruits="on")
    session = ann.upload(crowd_study("prolific"), test=True).json()["id"]
    server.json("recruit", session, "--yes")
    refused = ann.api.delete(f"/sessions/{session}")
    assert refused.status_code == 409 and "may be owed" in refused.text
