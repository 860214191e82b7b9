import re

import pytest

from tests.console.researcher import (
    PASSWORD,
    USERNAME,
    api_client,
    new_client,
    new_researcher,
    new_token,
    post,
    signed_in,
    state_of,
    study,
    words,
)


@pytest.fixture(scope="module")
def session(server):
    return server.open(study("private-design"))[0]


def pages(session):
    return [f"/console/sessions/{session}/{rest}" for rest in ("", "live/", "end/", "societies/1/")]


def test_a_wrong_password_is_refused(server):
    with new_client(base_url=server.url) as http:
        http.get("/console/sign-in/")
        assert (
            "do not match" in post(http, "/console/sign-in/", username=USERNAME, password="x").text
        )
        assert http.get("/console/").status_code == 302


def sees(researcher, session):
    """The console and the API must agree, in their lists and on the session itself."""
    answers = {
        session in researcher.http.get("/console/").text,
        session in [row["id"] for row in researcher.get("/sessions")],
        researcher.http.get(f"/console/sessions/{session}/").status_code == 200,
        researcher.api.get(f"/sessions/{session}").status_code == 200,
    }
    assert len(answers) == 1
    return answers.pop()


def take_back(http, sharing):
    post(http, sharing, revoke=re.search(r'name="revoke" value="(\d+)"', http.get(sharing).text)[1])


def test_sharing_covers_one_owners_study_and_can_be_taken_back(server, http, owner, other):
    mine, theirs = (who.open(study("same-name"))[0] for who in (owner, other))
    unowned, unrelated = server.open(study("same-name"))[0], owner.open(study("unrelated"))[0]
    assert not any((sees(other, mine), sees(owner, theirs), sees(owner, unowned)))

    sharing = f"/console/sessions/{mine}/sharing/"
    assert "No researcher has that username" in post(owner.http, sharing, username="nobody").text
    post(owner.http, sharing, username="other")
    later = owner.open(study("same-name"))[0]
    assert sees(other, mine) and sees(other, later)
    assert not any((sees(other, unrelated), sees(other, unowned), sees(owner, theirs)))
    assert post(other.http, sharing, username=USERNAME).status_code == 404
    paused = other.api.post(f"/sessions/{mine}/interventions", json={"action": "pause"})
    assert paused.json()["author"] == "other"

    take_back(owner.http, sharing)
    assert not sees(other, mine) and not sees(other, later) and sees(other, theirs)

    post(http, f"/console/sessions/{unowned}/sharing/", username="other")
    assert sees(other, unowned) and not sees(owner, unowned) and not sees(other, mine)


def test_a_token_is_shown_once_stored_hashed_and_revoked_only_by_its_holder(server, owner, other):
    token = new_token(owner.http)
    assert token not in owner.http.get("/console/tokens/").text
    [stored] = server.sql("SELECT * FROM console_apitoken ORDER BY id DESC LIMIT 1")
    assert token not in str(stored)
    with api_client(server, token) as api:
        post(other.http, "/console/tokens/", revoke=stored[0])
        assert api.get("/sessions").status_code == 200
        take_back(owner.http, "/console/tokens/")
        assert api.get("/sessions").status_code == 401
    assert owner.http.get("/api/sessions").status_code == 401  # A cookie is no token.


def test_a_researcher_changes_their_password(server, http):
    with new_researcher(server, http, "newcomer") as new:
        twice = dict.fromkeys(("new_password1", "new_password2"), "another long password")
        post(new.http, "/console/password/", old_password=PASSWORD, **twice)
        post(new.http, "/console/sign-out/")
        for password, status in ((PASSWORD, 200), (twice["new_password1"], 302)):
            tried = post(new.http, "/console/sign-in/", username=new.name, password=password)
            assert tried.status_code == status


def test_an_action_needs_a_post_with_the_forms_token(server, http, session):
    page, _, end, _ = pages(session)
    assert http.get(end).status_code == http.get(f"{page}?action=pause").status_code == 200
    assert (
        http.post(end).status_code == http.post(page, data={"action": "pause"}).status_code == 403
    )
    assert state_of(server, session) == "open"


def test_signing_out(server):
    with signed_in(server) as http:
        assert http.get("/console/").status_code == 200
        post(http, "/console/sign-out/")
        assert http.get("/console/").status_code == 302


def test_the_demos_link_signs_in_once_and_only_in_time(torbel):
    demo = torbel.start("demo")
    link = demo["console_url"]
    with new_client(follow_redirects=True) as first, new_client() as second:
        expires = torbel.sql("SELECT expires FROM console_signinlink")[0][0]
        torbel.sql("UPDATE console_signinlink SET expires = '2020-01-01 00:00:00'")
        assert "has expired" in words(first.get(link))
        torbel.sql("UPDATE console_signinlink SET expires = ?", expires)

        landed = first.get(link)
        assert landed.url.path == f"/console/sessions/{demo['session']}/"
        assert "Page not opened yet 1" in words(landed)
        assert "No model plays in this session" in words(landed)

        refused = second.get(link)
        assert refused.status_code == 410 and "has been used" in words(refused)
        assert second.get(landed.url).status_code == 302
        assert "You are still signed in" in words(first.get(link))
