"""A study on a stand-in for Prolific, from the draft to the last penny."""

import math

import httpx2
import pytest

from tests.support.crowd import cents, crowd_study, decline, leave_lobby, play, play_all
from tests.support.server import eventually


def notify(study, submission, **options):
    headers, body = study.prolific.webhook(submission, **options)
    return httpx2.post(
        f"{study.site.url}/hooks/prolific", content=body, headers=headers, timeout=60
    )


def test_recruit_drafts_once_and_publishes_only_with_yes(site, prolific):
    tables = """
[listing]
minutes = 12
[prolific]
filters = [{ filter_id = "age", selected_range = { lower = 18, upper = 60.5 } }]
exclude_studies = ["another"]
codes = { completed = "MINE" }
"""
    payment = 'per_point = "0.01"\nmax_bonus = "2.00"\npartial = { unmatched = "1.50" }'
    toml = crowd_study("prolific", tables, people=2, societies=5, payment=payment)
    session, url = site.open(toml)
    assert "run: torbel recruit" in site.command("open", site.study(toml), "--test").stdout
    balance = prolific.balance
    offer = site.json("recruit", session)
    assert (offer["cost"], offer["worst_cost"], offer["max_places"]) == ("30.00", "75.00", 15)
    assert cents(offer["balance"]) == balance == prolific.balance
    assert "add --yes" in site.command("recruit", session).stdout
    [draft] = [s for s in prolific.studies.values() if s["external_study_url"].startswith(url)]
    assert (draft["status"], draft["reward"]) == ("UNPUBLISHED", 300)
    assert (draft["total_available_places"], draft["estimated_completion_time"]) == (10, 12)
    assert draft["filters"] == [
        {"filter_id": "age", "selected_range": {"lower": 18, "upper": 60.5}},
        {"filter_id": "previous_studies_blocklist", "selected_values": ["another"]},
    ]
    actions = [code["actions"][0]["action"] for code in draft["completion_codes"]]
    assert draft["completion_codes"][0]["code"] == "MINE" and len(actions) == 8
    assert actions.count("REQUEST_RETURN") == 3  # Declined, unmatched, and left with nothing.
    draft["reward"] = 350
    assert "no longer the study's base" in site.command("recruit", session, "--yes").stderr
    draft["reward"] = 300
    for _ in range(2):
        assert site.json("recruit", session, "--yes")["published"]
    assert prolific.requests.count(("POST", f"/studies/{draft['id']}/transition/")) == 1


def test_nothing_is_published_beyond_the_balance(site, prolific):
    session, url = site.open(crowd_study("prolific", "[listing]\nplaces = 1000000"))
    done = site.command("recruit", session, "--yes")
    assert done.returncode and "balance is too low" in done.stderr
    [draft] = [s for s in prolific.studies.values() if s["external_study_url"].startswith(url)]
    assert ("POST", f"/studies/{draft['id']}/transition/") not in prolific.requests


def test_trap_5_the_time_limit_allows_for_a_full_lobby_and_a_slow_game(publish):
    part = 'game = "public_goods"\ngroup_size = 2\nrounds = 30\nseconds = 120'
    study = publish("[listing]\nminutes = 10", part=part, participants="lobby_seconds = 1200").study
    assert study["maximum_allowed_time"] > 20 + 60 > 2 + 2 * 10 + 2 * math.sqrt(10)


def test_trap_6_a_study_in_another_currency_than_the_workspace_is_refused(site, prolific):
    session, _ = site.open(crowd_study("prolific", currency="USD"))
    done = site.command("recruit", session, "--yes")
    assert done.returncode and "pays in USD" in done.stderr and "GBP" in done.stderr
    assert ("POST", "/studies/") not in prolific.requests


async def test_each_outcome_has_its_code_and_its_pay(publish):
    payment = 'per_point = "0.013"\nmax_bonus = "6.00"\npartial = { unmatched = "0.40" }'
    study = publish("[listing]\nplaces = 9", people=2, payment=payment)
    codes = {code["code"]: code for code in study.study["completion_codes"]}
    refuser, leaver, *players, late = (study.start() for _ in range(5))
    pages = [await decline(refuser.link), await leave_lobby(leaver.link)]
    pages += [*await play_all(player.link for player in players), await play(late.link)]
    kinds = [codes[page["code"]]["code_type"] for page in pages]
    assert kinds == ["NO_CONSENT", "OTHER", "COMPLETED", "COMPLETED", "OTHER"]
    for submission, page in zip((refuser, leaver, *players, late), pages, strict=True):
        finish = f"https://app.prolific.com/submissions/complete?cc={page['code']}"
        assert page["return_url"] == finish
        submission.complete(page["code"])
        assert bool(submission.return_requests) == ("return your submission" in page["text"])
        if submission.return_requests:
            submission.status = "RETURNED"
    preview = study.pay()
    assert not any(each.received for each in (refuser, leaver, *players, late))
    paid = study.pay("--yes")
    assert paid["ok"] and paid["states"] == {"nothing_owed": 2, "paid": 3}
    assert (refuser.received, leaver.bonuses, late.received) == (0, [40], 0)
    for player, page in zip(players, pages[2:], strict=False):
        assert player.status == "APPROVED" and f"£{player.received / 100:.2f}" == page["total"]
    assert cents(preview["to_pay"]) == 40 + sum(player.received for player in players)
    tables = study.site.export(study.session)
    assert [row["paid"] for row in tables["payments"]] == [r["total"] for r in tables["payments"]]
    assert study.prolific.TOKEN not in str(tables) and refuser.participant not in str(tables)


@pytest.mark.long("postgresql")
async def test_trap_10_250_people_across_pages_and_batches_are_paid_to_the_penny(publish):
    study = publish(people=10, societies=25)
    people = [study.start() for _ in range(250)]
    pages = []
    for start in range(0, 250, 50):
        pages += await play_all(person.link for person in people[start : start + 50])
    for person, page in zip(people, pages, strict=True):
        person.complete(page["code"])
    assert study.pay("--yes")["states"] == {"paid": 250}
    assert [f"£{person.received / 100:.2f}" for person in people] == [p["total"] for p in pages]
    assert len({person.received for person in people}) > 10
    batches = [batch for batch in study.prolific.batches if batch.study == study.id]
    assert [(len(batch.rows), batch.paid) for batch in batches] == [(200, 1), (50, 1)]


async def test_trap_1_repeated_notices_pay_nothing_and_only_signed_ones_count(publish):
    study = publish(societies=2)
    assert "replaces" in study.site.command("recruit", study.session, "--webhook").stdout
    assert study.prolific.secret is None
    study.site.json("recruit", study.session, "--webhook", "--yes")
    assert [hook["is_enabled"] for hook in study.prolific.subscriptions] == [True]
    person = await study.finish()
    assert study.pay("--yes")["states"] == {"paid": 1}
    received, other = person.received, await study.finish(submit=False)
    look = "SELECT status FROM recruiters_submission WHERE remote_id = ?"
    eventually(lambda: study.site.sql(look, other.id) == [("ACTIVE",)])
    look_later = "UPDATE recruiters_listing SET due = 1e12 WHERE session_id = ?"
    study.site.sql(look_later, study.session)
    other.status = "RETURNED"
    assert notify(study, other, secret="a guess").status_code == 403
    for event in ("same", "same", "other"):
        assert notify(study, person, event_id=event).status_code == 200
    eventually(lambda: study.site.sql(look, other.id) == [("RETURNED",)])
    assert (person.received, other.received) == (received, 0)


async def test_trap_2_someone_who_timed_out_is_paid_by_bonus_and_never_called_approved(publish):
    study = publish(societies=2)
    person, rejected = [await study.finish(submit=False) for _ in range(2)]
    person.status, rejected.status = "TIMED-OUT", "REJECTED"
    people = study.pay("--yes")["people"]
    assert person.bonuses == [cents(people[person.participant]["total"])]
    assert people[person.participant]["state"] == "paid"
    assert ("POST", f"/submissions/{person.id}/transition/") not in study.prolific.requests
    assert (people[rejected.participant]["state"], rejected.received) == ("owed", 0)
    assert "REJECTED" in people[rejected.participant]["note"]
    kinds = [row["kind"] for row in study.site.export(study.session)["payment_transfers"]]
    assert kinds == ["bonus"]


async def test_trap_3_approval_waits_for_someone_who_is_still_on_their_way_back(publish):
    study = publish(societies=2)
    quick, slow = [await study.finish(submit=False) for _ in range(2)]

    def submit_once_paying_has_begun(method, path):
        if path.endswith("/balance/") and quick.status == "ACTIVE":
            quick.complete("ANY")

    study.prolific.fault = submit_once_paying_has_begun
    people = study.pay("--yes")["people"]
    study.prolific.fault = None
    assert (quick.status, people[quick.participant]["state"]) == ("APPROVED", "paid")
    assert (slow.status, people[slow.participant]["state"]) == ("ACTIVE", "owed")
    slow.complete("ANY")
    people = study.pay("--yes")["people"]
    assert slow.received == cents(people[slow.participant]["total"]) and len(slow.bonuses) == 1


async def test_trap_4_people_who_submit_with_no_code_are_found_by_polling(publish):
    payment = 'partial = { unmatched = "0.40" }'
    study = publish("[listing]\nplaces = 5", people=2, payment=payment)
    leaver, stranger = await study.finish(leave_lobby, submit=False), study.start()
    for submission in (leaver, stranger):
        submission.complete("NOCODE")
    for _ in range(2):
        report = study.pay("--yes")
    assert (leaver.received, len(leaver.return_requests)) == (40, 1)
    assert "were asked to return" in report["people"][leaver.participant]["note"]
    assert report["strays"] == [stranger.id]
    leaver.status = "APPROVED"  # As Prolific does after 21 days.
    assert study.pay("--yes")["states"] == {"overpaid": 1}


async def test_places_are_topped_up_and_closed_when_the_seats_are_full(publish):
    study = publish("[listing]\nmax_places = 5", people=2)
    for places in (3, 4):
        await study.finish(leave_lobby)
        eventually(lambda wanted=places: study.study["total_available_places"] == wanted)
    await play_all(study.start().link for _ in range(2))
    eventually(lambda: study.study["status"] != "ACTIVE")
    assert study.study["total_available_places"] == 4


async def test_recruiting_halts_with_the_session_and_at_the_cap_on_people_paid(publish):
    study = publish("[listing]\nmax_places = 2", people=2, payment='partial = { unmatched = "2" }')
    for state, status in (("paused", "PAUSED"), ("open", "ACTIVE")):
        study.site.sql("UPDATE live_session SET state = ? WHERE id = ?", state, study.session)
        study.site.sql("UPDATE recruiters_listing SET due = 0 WHERE session_id = ?", study.session)
        eventually(lambda wanted=status: study.study["status"] == wanted)
    for _ in range(2):
        (await study.finish(leave_lobby, submit=False)).status = "RETURNED"
    eventually(lambda: study.study["status"] == "PAUSED")
    assert study.study["total_available_places"] == 2
