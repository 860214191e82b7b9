"""Exports and the report, through the console and the API."""

import csv
import io
import os
import zipfile
from pathlib import Path

import pytest
from playwright.async_api import expect

from tests.console.researcher import audit, play_until, post, study, visit, words
from torbel.client import join
from torbel.web.console import export_jobs

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def rows(archive, name):
    return list(csv.DictReader(io.StringIO(archive.read(name).decode("utf-8-sig"))))


async def played(researcher, name, person):
    session, link = researcher.open(study(name))
    async with join(f"{link}?id={person}") as me:
        await play_until(me)
    return session


async def test_a_study_is_exported_as_far_as_the_researcher_may_see_it(server, owner, other):
    first, second = [await played(owner, "pooled", name) for name in ("ann-id", "bo-id")]
    hidden = await played(other, "pooled", "cy-id")
    got = owner.api.get(f"/sessions/{first}/export?scope=study&identified=true")
    assert got.status_code == 200, got.text
    assert int(got.headers["content-length"]) == len(got.content)
    assert 'filename="pooled-study-csv-identified.zip"' in got.headers["content-disposition"]
    archive = zipfile.ZipFile(io.BytesIO(got.content))
    assert {row["session"] for row in rows(archive, "decisions.csv")} == {first, second}
    assert {row["external_id"] for row in rows(archive, "payments.csv")} == {"ann-id", "bo-id"}

    # They own this session, but not the two that are now shared with them.
    post(owner.http, f"/console/sessions/{first}/sharing/", username="other")
    refused = other.api.get(f"/sessions/{hidden}/export?scope=study&identified=true")
    assert refused.status_code == 422 and refused.json()["problems"][0]["key"] == "identified"
    page = f"/console/sessions/{first}/data/"
    refused = other.http.get(f"{page}export/?scope=session&format=csv&identified=on")
    assert refused.status_code == 400 and "for the owner of every session" in words(refused)
    assert "The whole study (3 sessions)" in words(refused) and "checkbox" not in refused.text
    plain = owner.http.get(f"{page}export/?scope=session&format=csv&identified=0")
    assert "payments.csv" not in zipfile.ZipFile(io.BytesIO(plain.content)).namelist()
    assert other.api.get(f"/sessions/{first}/export?format=xls").status_code == 422
    assert list((server.home / "scratch").iterdir()) == []


def test_a_bad_baseline_gets_the_commands_own_message(server, owner):
    session, _ = owner.open(study("compared"))
    path = f"/sessions/{session}/report"
    unknown = owner.api.post(path, files={"../nobody": b"x"})
    assert unknown.status_code == 422 and "herrmann2008" in unknown.text
    bad = owner.api.post(path, files={"herrmann2008": b"not,the,table\n1,2,3\n"})
    assert bad.status_code == 422 and "herrmann2008" in bad.json()["error"]
    assert str(server.home) not in bad.text
    assert list((server.home / "scratch").iterdir()) == []


async def test_the_data_page_in_a_browser(server, owner, browser):
    session = await played(owner, "downloaded", "dee-id")
    page = await visit(browser, server, f"/console/sessions/{session}/")
    await page.get_by_role("link", name="Data", exact=True).click()
    await page.get_by_text("Compare with published human data").click()
    await audit(page, "data")
    await page.get_by_label("Format").select_option("parquet")
    async with page.expect_download() as started:
        await page.get_by_role("button", name="Download the export").click()
    archive = zipfile.ZipFile(await (await started.value).path())
    assert "decisions.parquet" in archive.namelist() and archive.testzip() is None
    assert not [name for name in archive.namelist() if name.startswith("payments")]

    async with page.expect_response("**/data/report/") as answered:
        await page.get_by_role("button", name="View the report").click()
    assert (await answered.value).headers["content-security-policy"] == POLICY
    await expect(page.get_by_role("heading", level=1)).to_contain_text("downloaded")
    async with page.expect_download() as started:
        await page.locator("a[download][href^='data:image/svg']").first.click()
    assert "<svg" in Path(await (await started.value).path()).read_text()


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    monkeypatch.setenv("TORBEL_HOME", str(tmp_path))
    monkeypatch.delenv("DATABASE_URL", raising=False)
    return tmp_path / "scratch"


def test_a_slow_command_is_stopped_and_leaves_nothing(scratch, monkeypatch):
    left = scratch / "by-a-killed-server"
    left.mkdir(parents=True)
    os.utime(left, (0, 0))
    monkeypatch.setattr(export_jobs, "SECONDS", 0)
    for _ in range(export_jobs.AT_ONCE + 1):  # Each gives its turn back.
        with pytest.raises(export_jobs.NotMade, match="was stopped after") as stopped:
            export_jobs.report(["any"], {"lewis2017": b"private"})
        assert stopped.value.status == 504
    assert list(scratch.iterdir()) == []


def test_a_third_at_once_is_refused(scratch):
    with (
        export_jobs._turn(),
        export_jobs._turn(),
        pytest.raises(export_jobs.NotMade, match="already making 2") as no,
    ):
        export_jobs.export(["any"], "csv", False)
    assert no.value.status == 429
