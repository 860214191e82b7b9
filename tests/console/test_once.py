"""A form acts once, however often it is sent."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import torbel
from tests.console.researcher import post, study, words
from tests.support.crowd import pay, play


def send_twice(http, path, files=None, **data):
    token = re.search('name="csrfmiddlewaretoken" value="([^"]*)"', http.get(path).text)[1]
    form = {"csrfmiddlewaretoken": token, **data}
    with ThreadPoolExecutor() as threads:
        return list(threads.map(lambda _: http.post(path, data=form, files=files), range(2)))


def test_a_double_click_opens_one_session_and_steers_once(server, owner):
    texts = {"study.toml": study("clicked twice"), "consent.md": "You may leave."}
    files = [("files", (name, text.encode())) for name, text in texts.items()]
    first, second = send_twice(owner.http, "/console/open/", files)
    assert first.headers["location"] == second.headers["location"]
    [(session,)] = server.sql("SELECT id FROM live_session WHERE name = 'clicked twice'")
    send_twice(owner.http, f"/console/sessions/{session}/message/", text="Hello")
    send_twice(owner.http, f"/console/sessions/{session}/extend/", amount="30")
    actions = [row["action"] for row in owner.get(f"/sessions/{session}/interventions")]
    assert actions == ["message", "extend"]


def test_a_reload_makes_no_second_token(server, owner):
    send_twice(owner.http, "/console/tokens/", name="reloaded")
    assert len(server.sql("SELECT 1 FROM console_apitoken WHERE name = 'reloaded'")) == 1


@pytest.mark.parametrize("form", ["starter/consent.md.txt", "web/console/gallery/consent.md"])
def test_a_starter_consent_form_opens_only_a_test_session(owner, form):
    starter = {"consent.md": (Path(torbel.__file__).parent / form).read_text()}
    assert "starter consent form" in owner.upload(study(), starter).text
    assert owner.upload(study(), starter, test="true").status_code == 201


async def test_a_colleague_who_may_not_pay_may_not_erase(server, owner, other):
    session, link = owner.open(study("shared for erasure"))
    await play(f"{link}?id=ann")
    pay(server, session, "--yes")
    number = pay(server, session, "--mark-paid")["people"]["ann"]["participant"]
    post(owner.http, f"/console/sessions/{session}/sharing/", username="other")
    erase = f"/sessions/{session}/participants/{number}/erase"
    assert "Erase" not in words(other.http.get(f"/console/sessions/{session}/"))
    assert post(other.http, f"/console{erase}/").status_code == 404
    assert other.api.post(erase).status_code == 404
