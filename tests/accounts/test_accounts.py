"""The first account, an administrator's changes, and tokens that expire."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from playwright.async_api import expect

from tests.console.researcher import (
    PASSWORD,
    api_client,
    audit,
    choose_password,
    link_on,
    new_client,
    post,
    study,
    words,
)
from tests.support.server import Torbel

SETUP = "/console/setup/"
TWICE = {"password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture
def stranger(server):
    with new_client(base_url=server.url) as http:
        http.get("/console/sign-in/")
        yield http


def is_in(http):
    return http.get("/console/account/").status_code == 200


def signs_in(http, name):
    return post(http, "/console/sign-in/", username=name, password=PASSWORD).status_code == 302


def test_from_elsewhere_the_first_account_takes_the_code_and_is_made_once(tmp_path):
    fresh = Torbel(tmp_path)
    code = fresh.start()["setup_url"].partition("?code=")[2]
    try:
        with new_client(base_url=fresh.url) as http:
            assert "Setup code" not in http.get(SETUP).text
            assert http.post(SETUP, data={"username": "forged", **TWICE}).status_code == 403
            assert http.get(SETUP, headers={"Host": "rebound.test"}).status_code == 400
            assert "Setup code" in http.get(SETUP, headers={"X-Forwarded-For": "127.0.0.1"}).text
            fresh.open(study())
            for wrong in ("", "0" * 32):
                assert post(http, SETUP, username="ann", code=wrong, **TWICE).status_code == 200
            assert fresh.sql("SELECT 1 FROM auth_user") == []

        both = Barrier(2, timeout=60)

        def race(name):
            with new_client(base_url=fresh.url) as http:
                http.get(SETUP)
                both.wait()
                return post(http, SETUP, username=name, code=code, **TWICE).headers["location"]

        with ThreadPoolExecutor() as threads:
            landed = sorted(threads.map(race, ("ann", "bob")))
        assert landed == ["/console/sign-in/", "/console/studies/"]
        assert len(fresh.sql("SELECT 1 FROM auth_user")) == 1
    finally:
        fresh.kill()


def test_an_operators_own_code_is_needed_and_not_printed(tmp_path):
    code = "a-dummy-code-of-the-operators"
    with Torbel(tmp_path, TORBEL_SETUP_TOKEN=code) as fresh, new_client(base_url=fresh.url) as http:
        assert "Setup code" in http.get(SETUP).text
        assert post(http, SETUP, username="ann", code=code, **TWICE).is_redirect and is_in(http)
        assert code not in (tmp_path / "server.out").read_text()


async def test_a_lab_is_set_up_in_the_browser_after_the_demo(tmp_path, browser):
    fresh = Torbel(tmp_path)
    demo = fresh.start("demo")["console_url"]
    try:
        page = await browser.device()
        await page.goto(fresh.url)
        await audit(page, "setup")
        await page.get_by_label("Username").fill("maria")
        for field in await page.get_by_label("Password").all():
            await field.fill(PASSWORD)
        await page.keyboard.press("Enter")
        await page.wait_for_url("**/console/studies/")

        await page.get_by_role("link", name="Researchers").click()
        await page.get_by_label("Username").fill("tomas")
        await page.get_by_role("button", name="Make the link").click()
        await page.get_by_label("Allowance in US$").fill("25")
        await page.get_by_role("button", name="Save").click()
        await expect(page.get_by_role("status")).to_contain_text("saved")
        link = await page.get_by_label("Their link").input_value()
        await audit(page, "researcher")
        await page.get_by_label("Console").get_by_role("link", name="Researchers").click()
        await expect(page.locator("#listed")).to_contain_text("$0.00 of $25.00")
        await audit(page, "researchers")

        await page.goto(link)
        await audit(page, "welcome")
        for field in await page.get_by_label("New password").all():
            await field.fill(PASSWORD)
        await page.keyboard.press("Enter")
        await page.get_by_role("link", name="Account").click()
        await page.get_by_role("textbox", name="Prolific key").fill("dummy-token")
        await page.keyboard.press("Enter")
        await expect(page.locator("#key-prolific")).to_contain_text("Saved on")
        await page.get_by_label("What it is for").fill("Nightly check")
        await page.get_by_label("It expires").select_option("In a week")
        await page.get_by_role("button", name="Make a token").click()
        await expect(page.locator("#listed")).to_contain_text("Expires on")
        await audit(page, "account")

        # The demo's account is an administrator, but one that nobody can sign in to at will.
        with new_client(base_url=fresh.url) as http:
            http.get(demo)
            [(maria,)] = fresh.sql("SELECT id FROM auth_user WHERE username = 'maria'")
            for change in ("disable", "reset", "demote"):
                post(http, f"/console/researchers/{maria}/", change=change)
                assert "leave no administrator" in words(http.get("/console/researchers/"))
            assert signs_in(http, "maria") and http.get("/console/researchers/").is_success
    finally:
        fresh.kill()


def test_a_reset_ends_the_password_and_its_link_works_once(server, boss, ann, stranger):
    post(boss, ann.page, change="reset")
    assert not is_in(ann.http) and not signs_in(stranger, ann.name)
    replaced = link_on(boss, ann.page)
    post(boss, ann.page, change="reset")
    link = link_on(boss, ann.page)
    assert stranger.get(replaced).status_code == 410
    assert choose_password(stranger, link).headers["location"] == "/console/studies/"
    assert is_in(stranger) and ann.http.get(link).status_code == 410
    assert "welcome" not in boss.get(ann.page).text
    assert (
        "has that username" in post(boss, "/console/researchers/", username=ann.name.upper()).text
    )


def test_an_invitation_expires_and_does_not_outlast_disabling(server, boss, stranger):
    page = post(boss, "/console/researchers/", username="late").headers["location"]
    code = """
from datetime import datetime, timedelta
from django.contrib.auth.models import User
from torbel.web.console.accounts import changes
for hours in (71, 73):
    changes.default_token_generator._now = lambda: datetime.now() - timedelta(hours=hours)
    print(changes.link_for(User.objects.get(username="late")))
"""
    young, old = server.command("shell", "-v", "0", "-c", code).stdout.split()
    assert (stranger.get(young).status_code, stranger.get(old).status_code) == (302, 410)
    for change in ("disable", "enable"):
        post(boss, page, change=change)
        assert stranger.get(young).status_code == 410


def test_disabling_ends_sign_ins_and_tokens_for_good(boss, ann, stranger):
    post(boss, ann.page, change="disable")
    assert ann.api.get("/sessions").status_code == 401 and not signs_in(stranger, ann.name)
    post(boss, ann.page, change="enable")
    assert not is_in(ann.http) and ann.api.get("/sessions").status_code == 401
    assert signs_in(stranger, ann.name)


def test_only_another_administrator_changes_ones_rights(boss, ann):
    assert post(ann.http, ann.page, change="promote").status_code == 404
    assert post(ann.http, ann.page, dollars="100").status_code == 404
    for wrong in ("-1", "ten", "NaN", "1e30"):
        assert post(boss, ann.page, dollars=wrong).status_code == 200
    assert "No allowance" in words(ann.http.get("/console/account/"))
    post(boss, ann.page, change="promote")
    post(ann.http, ann.page, change="disable")
    assert "Only another administrator" in words(ann.http.get(ann.page))
    post(boss, ann.page, change="demote")
    assert ann.http.get(ann.page).status_code == 404


def test_a_token_expires_unless_it_has_no_end(server, ann):
    made = post(ann.http, "/console/tokens/", name="for ever", days="0")
    [token] = [word for word in words(made).split() if word.startswith("torbel_")]
    assert ann.api.get("/sessions").status_code == 200
    past = "UPDATE console_apitoken SET expires = '2020-01-01' WHERE expires > '' AND user_id = ?"
    server.sql(past, ann.page.split("/")[-2])
    with api_client(server, token) as api:
        assert (ann.api.get("/sessions").status_code, api.get("/sessions").status_code) == (
            401,
            200,
        )
    listed = words(ann.http.get("/console/account/"))
    assert "Expired on 1 Jan 2020" in listed and "Never expires" in listed
