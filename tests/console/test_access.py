import httpx2
import pytest

from tests.console.researcher import USERNAME, post, signed_in, state_of, study, words


@pytest.fixture(scope="module")
def session(server):
    return server.open(study("private-design"))[0]


def pages(session):
    return [f"/console/sessions/{session}/{rest}" for rest in ("", "live/", "end/", "societies/1/")]


def test_nothing_is_shown_or_done_without_signing_in(server, session):
    with httpx2.Client(base_url=server.url) as stranger:
        stranger.get("/console/sign-in/")
        for path in ["/console/", *pages(session)]:
            for response in (stranger.get(path), post(stranger, path, action="pause")):
                assert response.headers["location"] == f"/console/sign-in/?next={path}"
                assert not response.text
    assert state_of(server, session) == "open"


def test_a_wrong_password_is_refused(server):
    with httpx2.Client(base_url=server.url) as http:
        http.get("/console/sign-in/")
        assert (
            "do not match" in post(http, "/console/sign-in/", username=USERNAME, password="x").text
        )
        assert http.get("/console/").status_code == 302


def test_an_account_that_is_no_superuser_sees_no_session(server, session):
    server.sql(
        "INSERT INTO auth_user (username, password, is_superuser, is_staff, is_active, email,"
        " first_name, last_name, date_joined) SELECT 'assistant', password, 0, 1, 1, '', '', '',"
        " date_joined FROM auth_user WHERE username = ?",
        USERNAME,
    )
    with signed_in(server, "assistant") as http:
        listed = words(http.get("/console/"))
        assert "No sessions to show" in listed and "private-design" not in listed
        page, _, end, _ = pages(session)
        assert {http.get(path).status_code for path in pages(session)} == {404}
        assert {post(http, path, action="pause").status_code for path in (page, end)} == {404}
    assert state_of(server, session) == "open"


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
    with httpx2.Client(follow_redirects=True) as first, httpx2.Client() as second:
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
