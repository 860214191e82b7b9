"""The books match what Prolific paid, and a payment does what its preview said."""

import json
import re

from tests.console.researcher import post, words
from tests.recruiters.desk import Desk, seen
from tests.support.crowd import cents, crowd_study, pay, play, play_all
from tests.support.server import eventually
from torbel.rehearsal.stand_in.rules import new_id
from torbel.rehearsal.stand_in.serving import Fault


def account(study, person, *flags):
    return study.pay(*flags)["people"][person.participant]


async def finished(publish, count, **options):
    study = publish(societies=count, **options)
    return study, [await study.finish() for _ in range(count)]


async def test_a_mark_and_prolifics_record_of_the_same_money_count_once(publish, prolific):
    study, [ann, rejected] = await finished(publish, 2)
    rejected.status = "REJECTED"
    before = study.pay()["people"]
    prolific.fault = lambda *_: Fault(401)
    for person in (ann, rejected):
        owed = before[person.participant]
        study.pay("--paid-by-hand", owed["participant"])
        person.status, person.bonuses = "APPROVED", [cents(owed["total"]) - 300]
    prolific.fault = None
    for person in (ann, rejected):
        now = account(study, person)
        assert (now["state"], cents(now["paid"])) == ("paid", person.received)
        study.site.json("adjust", study.session, now["participant"], "1.00", "--reason", "Sorry")
        assert account(study, person, "--yes")["state"] == "paid" and person.bonuses[1:] == [100]


async def test_a_wrong_mark_is_taken_back_by_a_new_entry(boss, publish):
    study, [ann] = await finished(publish, 1)
    desk, number = Desk(boss, study.session), account(study, ann)["participant"]
    total = account(study, ann, "--paid-by-hand", number)["total"]
    assert "Take the mark back" in desk.read(f"{number}/")
    form = {"action": "unmark", "seen": desk.facts["people"][0]["version"]}
    assert "is owed again" in desk.press(f"{number}/", **form)
    assert desk.send("unmark", people=[seen(desk.facts["people"][0])]) == 409
    assert account(study, ann, "--yes")["state"] == "paid" and ann.received == cents(total)
    transfers = study.site.export(study.session)["payment_transfers"]
    assert [cents(row["amount"]) for row in transfers[:2]] == [cents(total), -cents(total)]


async def test_a_marked_bonus_does_not_stand_for_the_base(publish, prolific):
    study, [ann] = await finished(publish, 1)
    faults = {"transition": Fault(400), "pay": Fault(429, True)}
    prolific.fault = lambda method, path: faults.get(path.split("/")[-2])
    prolific.hold_bonuses = True
    number = account(study, ann, "--yes")["participant"]
    prolific.fault = None
    study.pay("--mark-paid", number)
    total = account(study, ann, "--yes")["total"]
    assert (ann.status, ann.received) == ("APPROVED", cents(total))
    prolific.release_bonuses()


async def test_an_adjustment_that_was_paid_on_the_site_is_not_taken_for_a_mark(publish):
    study, [ann] = await finished(publish, 1)
    ann.status, number = "RETURNED", account(study, ann)["participant"]
    study.pay("--paid-by-hand", number)
    study.site.json("adjust", study.session, number, "1.00", "--reason", "Sorry")
    ann.bonuses.append(100)
    assert account(study, ann, "--yes")["state"] == "paid" and ann.bonuses == [100]


async def test_a_submission_that_cannot_be_read_holds_up_nobody_else(publish, prolific):
    study, [lost, ann] = await finished(publish, 2)
    prolific.fault = lambda _, path: Fault(404) if lost.id in path else None
    report = study.pay("--yes")["people"]
    assert report[ann.participant]["state"] == "paid" and not lost.received
    assert "nothing is sent" in report[lost.participant]["note"]


async def test_nobody_who_completed_is_asked_to_return(publish):
    study, [marked, docked] = await finished(publish, 2)
    study.pay("--paid-by-hand", account(study, marked)["participant"])
    owed = account(study, docked)
    less = f"-{cents(owed['total']) / 100 - 1:.2f}"
    study.site.json("adjust", study.session, owed["participant"], "--reason", "Cheated", less)
    assert "Review them on Prolific" in account(study, docked, "--yes")["note"]
    for person in (marked, docked):
        assert (person.return_requests, person.received) == ([], 0)


async def test_an_order_pays_the_rest_and_says_whom_it_left_out(boss, publish):
    study, [approved, banned, *others] = await finished(publish, 4)
    desk = Desk(boss, study.session)
    number = account(study, banned)["participant"]
    study.site.sql("UPDATE recruiters_listing SET due = NULL")
    fingerprint = desk.facts["fingerprint"]
    approved.status, banned.banned = "APPROVED", True
    assert desk.send("orders", fingerprint=fingerprint) == 202
    desk.wait()
    totals = {row["external_id"]: cents(row["total"]) for row in desk.facts["people"]}
    assert all(each.received == totals[each.participant] for each in (approved, *others))
    assert list(desk.facts["order"]["unpaid"]) == [str(number)]
    assert f"Participant {number}: Nothing was sent" in desk.read()
    assert "Pay failed" in words(boss.http.get("/console/"))
    study.pay("--paid-by-hand", number)
    assert "not known to have reached" not in desk.read() and not desk.facts["order"]["unpaid"]


async def test_doubt_is_settled_for_many_at_once(boss, publish, prolific):
    study, people = await finished(publish, 3)
    prolific.fault = lambda _, path: Fault(429) if path.endswith("/pay/") else None
    assert study.pay("--yes")["states"] == {"in_doubt": 3}
    prolific.fault = None
    desk = Desk(boss, study.session)
    assert "Pay in doubt" in words(boss.http.get("/console/"))
    ticks = re.findall('name="seen" value="([^"]*)"', boss.http.get(f"{desk.path}doubts/").text)
    assert "Nobody’s pay is in doubt" in desk.press("doubts/", action="unpaid", seen=ticks)
    assert study.pay("--yes")["states"] == {"paid": 3}
    assert [len(person.bonuses) for person in people] == [1, 1, 1]


async def test_the_list_to_copy_has_ids_as_they_are(site):
    session, link = site.open(crowd_study("link", societies=2))
    await play_all([f"{link}?id=-NxQ7pLk2", f"{link}?id=%2B447700900123"])
    lines = pay(site, session, "--yes")["bonus_list"].splitlines()
    assert sorted(line.split(",")[0] for line in lines) == ["+447700900123", "-NxQ7pLk2"]


async def test_a_raised_reward_is_paid_on_top_and_stops_nothing(publish):
    study = publish(societies=2)
    early = await study.finish()
    study.pay("--yes")
    late = await study.finish()
    before = study.pay()["people"]
    study.study["reward"] = 350
    after = study.pay("--yes")
    assert after["ok"] and after["states"] == {"paid": 2}
    for person in (early, late):
        assert person.received == cents(before[person.participant]["total"]) + 50
        assert cents(after["people"][person.participant]["paid"]) == person.received


async def test_a_batch_that_is_not_debited_yet_counts_against_the_balance(publish, prolific):
    study = publish(societies=2)
    first = await study.finish()
    prolific.hold_bonuses = True
    study.pay("--yes")
    second = await study.finish()
    bonus = cents(account(study, second)["bonus"])
    balance, prolific.balance = prolific.balance, round(bonus * 4 / 3) + 1
    report = study.pay("--yes")
    prolific.balance = balance
    assert "too low" in report["trouble"] and first.held_bonuses and not second.held_bonuses
    prolific.release_bonuses()
    assert study.pay("--yes")["states"] == {"paid": 2}


async def test_no_bonus_is_sent_for_a_submission_that_is_still_active(publish):
    study = publish(societies=2)
    done, active = await study.finish(), await study.finish(submit=False)
    report = study.pay("--yes")
    assert report["ok"] and report["people"][done.participant]["state"] == "paid"
    assert not active.received and "not submitted" in report["people"][active.participant]["note"]


def test_a_project_is_found_past_the_first_page(publish, prolific):
    workspace = prolific.workspaces[0]["id"]
    prolific.projects += [{"id": new_id(), "workspace": workspace} for _ in range(45)]
    last = prolific.projects[-1]["id"]
    assert publish(f'[prolific]\nproject = "{last}"').study["project"] == last


async def test_a_study_that_has_closed_is_opened_by_a_place_and_not_by_start(publish):
    study = publish("[listing]\nmax_places = 9", people=2)
    study.site.sql("UPDATE recruiters_listing SET due = NULL")
    strays = [study.start() for _ in range(2)]
    for status in ("AWAITING REVIEW", "RETURNED"):
        for stray in strays:
            stray.status = status
    assert study.study["status"] == "AWAITING REVIEW"
    study.site.sql("UPDATE recruiters_listing SET due = 0 WHERE session_id = ?", study.session)
    eventually(lambda: study.study["status"] == "ACTIVE")


async def test_an_erased_id_is_on_no_page_and_in_no_table(site, boss, publish, prolific):
    study, [gone, other] = await finished(publish, 2)
    ids = (gone.participant, gone.id)
    numbers = [account(study, person)["participant"] for person in (gone, other)]
    gone.banned = True
    study.pay("--yes")
    for number in numbers:
        reason = f"As {gone.participant} asked, for {gone.id}"
        site.json("adjust", study.session, number, "0.50", "--reason", reason)
    page = f"/console/sessions/{study.session}/participants/{numbers[0]}/erase/"
    assert "still owed" in words(boss.http.get(page))
    gone.banned, gone.code = False, gone.participant
    study.pay("--yes")
    elsewhere, link = site.open(crowd_study("link"))
    await play(f"{link}?id={gone.participant}")
    pay(site, elsewhere, "--yes"), pay(site, elsewhere, "--mark-paid")
    assert gone.participant in words(boss.http.get(page)) and elsewhere in words(
        boss.http.get(page)
    )
    next_page = post(boss.http, page).headers["location"]
    assert elsewhere in next_page and post(boss.http, next_page).is_redirect
    assert "is erased" in words(boss.http.get(page))

    assert boss.http.get(gone.link).status_code == 410
    gone.status = "AWAITING REVIEW"
    report = study.pay("--yes")
    assert report["strays"] == [] and report["states"] == {"paid": 2}
    desk, session = Desk(boss, study.session), f"/console/sessions/{study.session}/"
    pages = ["", "live/", "preview/", "listed/", "doubts/", *(f"{n}/" for n in numbers)]
    seen_anywhere = [
        *(boss.http.get(path).text for path in (page, session, *(desk.path + p for p in pages))),
        json.dumps([report, desk.facts, site.export(study.session)]),
        site.command("pay", study.session).stdout,
        str([site.sql(f"SELECT * FROM {table}") for table in site.tables()]),
    ]
    assert not [text for text in seen_anywhere if any(id in text for id in ids)]
    assert "Erased" in words(boss.http.get(session))
