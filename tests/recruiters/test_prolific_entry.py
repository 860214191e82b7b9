"""Who gets in from Prolific, with its API, with its signed link, and with neither."""

import time

import httpx2
import pytest

from tests.support.crowd import cents, crowd_study, decline, pay, play
from tests.support.server import Torbel
from torbel.client import join


def changed(link, **parameters):
    return httpx2.URL(link).copy_merge_params(parameters)


def seats(study):
    query = "SELECT count(*) FROM participants_participant WHERE session_id = ?"
    return study.site.sql(query, study.session)[0][0]


def test_a_wrong_link_gets_a_clear_page_and_no_seat(publish):
    study, elsewhere = publish(societies=3), publish()
    ann, gone, stranger = study.start(), study.start(), elsewhere.start()
    gone.status = "RETURNED"
    others = {"PROLIFIC_PID": stranger.participant, "SESSION_ID": stranger.id}
    for link, status in (
        (study.url, 400),
        (f"{study.url}?id=ann", 400),
        (study.study["external_study_url"], 400),
        (changed(ann.link, PROLIFIC_PID="a,100.00\nb"), 400),
        (changed(ann.link, SESSION_ID="../../users/me"), 400),
        (changed(ann.link, SESSION_ID="0" * 24), 403),
        (changed(ann.link, PROLIFIC_PID="0" * 24), 403),
        (changed(ann.link, **others), 403),
        (changed(ann.link, **others, STUDY_ID=elsewhere.id), 403),
        (gone.link, 403),
    ):
        page = httpx2.get(link, timeout=60)
        assert page.status_code == status and "This link" in page.text, link
    assert seats(study) == 0
    own_page = httpx2.get(ann.link, timeout=60).headers["location"]
    assert httpx2.get(ann.link, timeout=60).headers["location"] == own_page
    assert httpx2.get(changed(ann.link, SESSION_ID="0" * 24), timeout=60).status_code == 403
    assert seats(study) == 1


def test_a_signed_link_is_checked_with_no_call_for_the_submission(publish):
    study = publish("[prolific]\nsigned_link = true", societies=2)
    ann, bob = study.start(), study.start()
    token = httpx2.URL(bob.link).params["prolific_token"]
    for link in (
        ann.link.partition("&prolific_token")[0],
        changed(ann.link, prolific_token=token),
        changed(bob.link, prolific_token=token[:-8] + "AAAAAAAA"),
        changed(bob.link, PROLIFIC_PID=ann.participant),
        ann.signed_link(exp=int(time.time()) - 120),
        ann.signed_link(aud="https://another.example/join"),
        ann.signed_link(iss="https://another.example"),
    ):
        assert httpx2.get(link, timeout=60).status_code == 403, link
    assert seats(study) == 0
    assert httpx2.get(ann.link, timeout=60).status_code == 302
    assert ("GET", f"/submissions/{ann.id}/") not in study.prolific.requests


async def test_people_play_while_prolific_is_down_and_are_checked_before_they_are_paid(publish):
    study = publish(societies=2)
    ann = study.start()
    study.prolific.down = True
    ann.complete((await play(ann.link))["code"])
    await play(str(changed(ann.link, PROLIFIC_PID="madeup", SESSION_ID="madeup")))
    study.prolific.down = False
    people = study.pay("--yes")["people"]
    assert ann.received == cents(people[ann.participant]["total"])
    assert (people["madeup"]["state"], people["madeup"]["paid"]) == ("owed", "0.00")
    assert "not been seen to list them" in people["madeup"]["note"]


async def test_earlier_participants_are_kept_out_by_prolific_and_by_us(publish):
    first = publish(name="twice")
    ann = await first.finish()
    second = publish(name="twice")
    blocklist = {"filter_id": "previous_studies_blocklist", "selected_values": [first.id]}
    assert second.study["filters"] == [blocklist]
    page = httpx2.get(second.start(ann.participant).link, timeout=60)
    assert page.status_code == 403 and "before" in page.text and seats(second) == 0


async def test_a_study_made_on_prolifics_site_is_found_from_its_first_participant(publish):
    study = publish()
    forget = "UPDATE recruiters_listing SET remote_id = '', confirmed = false WHERE session_id = ?"
    study.site.sql(forget, study.session)
    await study.finish()
    assert study.pay("--yes")["states"] == {"paid": 1}


@pytest.fixture
def tokenless(tmp_path):
    with Torbel(tmp_path) as running:
        yield running


async def test_with_no_token_ids_come_in_codes_go_out_and_bonuses_are_listed_once(tokenless):
    session, url = tokenless.open(crowd_study("prolific", societies=3))
    offer = tokenless.json("recruit", session, "--yes")
    assert not offer["published"] and offer["url"].startswith(f"{url}?PROLIFIC_PID={{{{%")
    page = await play(f"{url}?PROLIFIC_PID=ann&STUDY_ID=study&SESSION_ID=one")
    assert page["code"] == offer["codes"]["completed"]
    assert (await decline(f"{url}?PROLIFIC_PID=bob"))["code"] == offer["codes"]["declined"]
    async with join(f"{url}?PROLIFIC_PID=cat") as cat:
        await cat.answer(await anext(cat), True)
        await cat.withdraw()
    assert cat.view["exit"]["code"] == offer["codes"]["unpaid"]
    preview = pay(tokenless, session)
    assert not preview["bonus_list"]
    for _ in range(2):
        listed = pay(tokenless, session, "--yes")
        assert listed["bonus_list"] == f"ann,{preview['people']['ann']['bonus']}"
        assert (listed["to_approve"], listed["people"]["ann"]["state"]) == (["ann"], "listed")
    await play(f"{url}?PROLIFIC_PID=dan")
    refused = pay(tokenless, session, "--yes")
    assert not refused["ok"] and refused["bonus_list"] == listed["bonus_list"]
    done = pay(tokenless, session, "--mark-paid")
    assert (done["bonus_list"], done["people"]["ann"]["state"]) == ("", "paid")
