"""Paying from the console and the API, against the stand-in for Prolific."""

from decimal import Decimal

from tests.console.researcher import (
    new_researcher,
    post,
    words,
)
from tests.recruiters.desk import Desk, seen
from tests.support.crowd import cents, crowd_study, play, play_all
from torbel.rehearsal.stand_in.serving import Fault


async def test_a_preview_pays_once_and_only_as_it_was_seen(boss, publish, prolific):
    study = publish(societies=2)
    ann, stray = await study.finish(), study.start()
    stray.complete("GUESSED")
    desk = Desk(boss, study.session)
    desk.check(lambda facts: facts["strays"] and facts["to_pay"] != "0.00")
    assert stray.id in desk.read() and ann.participant in desk.read("preview/")

    [person], stale = desk.facts["people"], desk.field("preview/", "fingerprint")
    page = f"{person['participant']}/"
    form = {"action": "adjust", "seen": person["version"], "reason": "<b>Sorry</b>"}
    assert "in steps of 0.01" in desk.press(page, amount="0.001", **form)
    assert "Enter an amount" in desk.press(page, amount="a pound", **form)
    assert "<b>Sorry</b> Adjustment by researcher" in desk.press(page, amount="1.25", **form)
    assert "changed since you looked" in desk.press(page, amount="1.25", **form)
    total = Decimal(person["total"]) + Decimal("1.25")

    assert "changed since the preview" in desk.press("preview/", fingerprint=stale)
    assert desk.facts["order"] is None and f"Pay £{total}" in desk.read("preview/")
    fresh = desk.field("preview/", "fingerprint")
    assert "Nothing was done" not in desk.press("preview/", fingerprint=fresh)
    assert "Nothing was done" in desk.press("preview/", fingerprint=fresh)
    desk.wait()
    assert desk.send("orders", fingerprint=fresh) == 409
    assert ann.received == cents(total) and stray.received == 0
    assert desk.facts["states"] == {"paid": 1} and "Settled by Prolific" in desk.read(page)
    tile = words(boss.http.get(f"/console/sessions/{study.session}/"))
    assert "Still owed £0.00" in tile and f"Adjustments £1.25 Paid £{total}" in tile


async def test_doubt_waits_for_a_person_and_for_prolific(boss, publish, prolific):
    study = publish(societies=2)
    ann, bo = await study.finish(), await study.finish()
    desk = Desk(boss, study.session)
    desk.check(lambda facts: all(person["approve"] == "3.00" for person in facts["people"]))
    prolific.fault = lambda method, path: Fault(500) if path.endswith("/pay/") else None
    desk.confirm()
    assert (
        "2 people’s pay is in doubt" in desk.read() and "not known to have reached 2" in desk.read()
    )
    assert "In doubt 2 people" in words(boss.http.get(f"/console/sessions/{study.session}/"))
    assert "Nobody is in this state" in desk.read("?state=paid")

    first, second = desk.facts["people"]
    page, form = f"{first['participant']}/", {"action": "unpaid", "seen": first["version"]}
    assert "paid twice" in desk.read(page)
    prolific.fault = lambda method, path: Fault(403)
    assert "cannot be checked" in desk.press(page, **form)
    assert desk.send("unpaid", people=[seen(first)]) == 409
    assert desk.facts["states"] == {"in_doubt": 2}

    prolific.fault = None
    assert "is owed again" in desk.press(page, **form)
    assert [desk.send("paid", people=[seen(second)]) for _ in range(2)] == [204, 409]
    desk.confirm()
    assert desk.facts["states"] == {"paid": 2}
    assert (ann.received, bo.received) == (cents(first["total"]), 300)


async def test_a_list_is_paid_by_hand_and_marked(boss):
    session, link = boss.open(crowd_study("link", societies=2))
    await play_all([f"{link}?id=<i>ann", f"{link}?id=bo"])
    desk = Desk(boss, session)
    person = seen(desk.facts["people"][0]) | {"reason": "Late"}
    for amount, status in ((0.5, 422), ("NaN", 422), ("-99", 409), ("-0.5", 204), ("-0.5", 409)):
        assert desk.send("adjustments", amount=amount, **person) == status
    desk.confirm()
    for person in desk.facts["people"]:
        assert f"{person['external_id']},{person['total']}" in desk.read("listed/")
    assert "Open the list" in desk.read()
    assert post(boss.http, f"{desk.path}listed/", seen="everyone").status_code == 400
    everyone = desk.field("listed/", "seen")
    assert "marked as paid" in desk.press("listed/", seen=everyone)
    assert "Nothing was done" in desk.press("listed/", seen=everyone)
    assert all(p["paid"] == p["total"] and p["state"] == "paid" for p in desk.facts["people"])


async def test_a_colleague_sees_amounts_but_no_ids_and_moves_no_money(site, boss):
    session, link = boss.open(crowd_study("link"))
    await play(f"{link}?id=private-id")
    own = Desk(boss, session)
    own.confirm()
    before = own.facts
    [person] = before["people"]
    page = f"{person['participant']}/"
    with new_researcher(site, boss.http, "colleague") as colleague:
        desk = Desk(colleague, session)
        assert colleague.http.get(desk.path).status_code == 404
        post(boss.http, f"/console/sessions/{session}/sharing/", username="colleague")
        for shown in (desk.read(), desk.read("live/"), desk.read(page), str(desk.facts)):
            assert person["total"] in shown and "private-id" not in shown
        lab = f"/console/lab/sessions/{session}/"
        for path in (f"{desk.path}preview/", f"{desk.path}listed/", f"{lab}receipts/"):
            assert colleague.http.get(path).status_code == 404
        form = {"seen": person["version"], "amount": "1", "reason": "Why"}
        for path in (desk.path, f"{desk.path}preview/", f"{desk.path}listed/", f"{lab}sheet/"):
            assert post(colleague.http, path, **form).status_code == 404
        for action in ("paid", "unpaid", "adjust"):
            assert post(colleague.http, desk.path + page, action=action, **form).status_code == 404
        assert {
            desk.send("orders", fingerprint=before["fingerprint"]),
            desk.send("adjustments", amount="1", reason="Why", **seen(person)),
            desk.send("paid", people=[seen(person)]),
            desk.send("unpaid", people=[seen(person)]),
        } == {404}
    assert own.facts == before
