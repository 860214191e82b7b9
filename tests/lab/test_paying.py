import asyncio
import re
from decimal import Decimal

from playwright.async_api import expect

from tests.console.researcher import new_researcher, post, visit, words
from tests.lab.staff import Lab, lab_study
from tests.support.browser import PHONE, look
from tests.support.crowd import play_all
from tests.support.people import until


async def test_people_are_paid_at_the_desk(browser, server, http):
    lab = Lab(server, http, 3)
    lab.open(lab_study(players="human = 3, cooperator = 1"))
    playing = asyncio.create_task(play_all(lab.links.values()))
    await until(lambda: lab.shows("Ready 3"))
    await asyncio.to_thread(lab.do, "start")
    pay = [Decimal(page["total"].lstrip("£")) for page in await playing]
    assert min(pay) > 3
    first, second, third = lab.links
    [(person,)] = server.sql(
        "SELECT participant_id FROM lab_sitting WHERE session_id = ? AND label = ?",
        lab.session,
        first,
    )
    sheet, console = f"{lab.board}sheet/", f"/console/sessions/{lab.session}/"

    with new_researcher(server, http, "assistant") as assistant:
        assert assistant.http.get(sheet).status_code == 404
        post(http, f"{console}sharing/", username="assistant")
        shown = words(assistant.http.get(sheet))
        assert f"Total £{sum(pay)}" in shown and "point" not in shown
        seen = re.search(f'value="({person}:[^" ]+)"', assistant.http.get(sheet).text)[1]
        for _ in range(2):
            post(assistant.http, sheet, seen=seen)
        assert "Nothing was marked" in words(assistant.http.get(sheet))
        people = assistant.get(f"/sessions/{lab.session}/payments")["people"]
        [version] = [each["version"] for each in people if each["participant"] == person]
        extra = {"action": "adjust", "seen": version, "amount": "0.10", "reason": "Bus fare"}
        account = f"{console}payments/{person}/"
        assert post(assistant.http, account, **extra).status_code == 404
    assert lab.shows("People to pay 2")
    adjusted = post(http, account, **extra)
    assert adjusted.is_redirect, words(adjusted)
    in_all = pay[0] + Decimal("0.10")
    assert f"£0.10 of £{in_all} in all" in words(http.get(sheet))
    assert f"Seat {first} Amount £{in_all}" in words(http.get(f"{lab.board}receipts/"))

    page = await visit(browser, server, sheet)
    await page.get_by_role("button", name=f"Mark as paid: seat {second}").dblclick()
    await expect(page.locator("#desk")).to_contain_text("2 of 3")
    await page.set_viewport_size(PHONE)
    await look(page, "lab-sheet")
    await page.get_by_text("Mark everyone as paid").click()
    await page.get_by_role("button", name="Mark all as paid").click()
    await expect(page.locator("#desk")).to_contain_text("0 of 3")
    await expect(page.get_by_role("alert")).to_have_count(0)

    paid = server.sql(
        "SELECT label, amount, settled_by FROM payments_transfer t JOIN lab_sitting"
        " USING (participant_id) WHERE session_id = ? AND state = 'paid' ORDER BY label, t.id",
        lab.session,
    )
    assert paid == [
        (first, float(pay[0]), "assistant"),
        (first, 0.1, "researcher"),
        (second, float(pay[1]), "researcher"),
        (third, float(pay[2]), "researcher"),
    ]
