"""Adding to a running session, amending it and settling it, in the console and by the API."""

from datetime import UTC, datetime, timedelta

from playwright.async_api import expect

from tests.console.researcher import audit, study, visit
from tests.support.people import take_part
from tests.support.server import eventually

PAIRS = study("pairs", "human = 2", game="public_goods")
PAIRS += 'rounds = 1\ngroup_size = 2\nmatch = "afterwards"'


def amendment(researcher, session, toml, consent):
    files = [("files", ("study.toml", toml.encode())), ("files", ("consent.md", consent.encode()))]
    return researcher.api.post(f"/sessions/{session}/amendments/uploads", files=files)


def test_the_api_adds_and_amends_only_for_those_who_may(owner, other):
    toml = study("growing")
    session, _ = owner.open(toml)
    order = {"action": "add_societies", "amount": 2}
    assert other.api.post(f"/sessions/{session}/interventions", json=order).status_code == 404
    assert owner.api.post(f"/sessions/{session}/interventions", json=order).status_code == 201
    half = owner.api.post(f"/sessions/{session}/interventions", json=order | {"amount": 1.5})
    assert half.json()["error"] == "Give a whole number."
    assert len(owner.get(f"/sessions/{session}/societies")) == 3
    assert amendment(other, session, toml, "You may go.").status_code == 404
    refused = amendment(owner, session, toml.replace("3.00", "1.00"), "You may go.")
    assert [problem["key"] for problem in refused.json()["problems"]] == ["payment.base"]
    [change] = amendment(owner, session, toml, "You may go.").json()["changes"]
    assert change["diff"] == ["- You may leave.", "+ You may go."]
    assert owner.get(f"/sessions/{session}")["version"] == 2


async def test_the_console_adds_amends_and_settles(server, owner, browser, tmp_path):
    session, url = owner.open(PAIRS)
    page = await visit(browser, server, f"/console/sessions/{session}/")
    await page.get_by_role("link", name="Add places…").click()
    await audit(page, "add-places")
    await page.get_by_role("button", name="Add places").dblclick()
    await expect(page.get_by_text("0 of 6 completed")).to_be_visible()
    await page.get_by_role("link", name="Amend…").click()
    await audit(page, "amend")
    (tmp_path / "study.toml").write_text(PAIRS)
    (tmp_path / "consent.md").write_text("You may go.")
    await page.get_by_label("Files").set_input_files(sorted(tmp_path.glob("*.*")))
    await page.get_by_role("button", name="Upload and amend").click()
    await expect(page.get_by_text("Version 2 of its wording")).to_be_visible()
    for id in "abc":
        await take_part(url, id)
    await expect(page.locator("#unmatched")).to_contain_text("1 person")
    await audit(page, "afterwards")
    await page.get_by_role("link", name="Settle…").click()
    await page.get_by_role("button", name="Settle").click()
    eventually(lambda: owner.get(f"/sessions/{session}")["state"] == "ended")
    assert all(float(row["bonus"]) for row in server.export(session)["payments"])
    for path in (
        "societies/2/",
        "societies/2/replay/",
        "societies/3/",
        "leaderboard/",
        "payments/",
    ):
        assert owner.http.get(f"/console/sessions/{session}/{path}").status_code == 200


async def test_the_console_counts_who_has_booked(server, owner, browser):
    when = (datetime.now(UTC) + timedelta(days=1)).isoformat()
    session, _ = owner.open(study("booked", top=f"appointments = {{ times = [{when}] }}"))
    page = await visit(browser, server, f"/console/sessions/{session}/")
    await expect(page.locator("#appointments")).to_contain_text("0 of 2")
    await audit(page, "appointments")
