"""Bonuses that follow, and waves, through Prolific's stand-in."""

import asyncio
import math
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path
from random import Random

import pytest

from tests.support.clock import skip
from tests.support.crowd import cents, crowd_study, pay, play
from tests.support.people import reach
from tests.support.server import Torbel, eventually
from torbel.client import join

TRUST = Path(__file__).parents[2] / "examples/games/trust.py"


def points_from(decisions):
    """By participant, worked out from the trust game's rules alone."""
    sent, back = {}, Counter()
    for row in decisions:
        if row["name"] == "send":
            sent[row["society"]] = row
        else:
            back[row["society"]] = int(row["applied"])
    return {
        society: (row["participant"], 10 - int(row["applied"]) + back[society], int(row["applied"]))
        for society, row in sent.items()
    }, back


@pytest.mark.long("sqlite")
async def test_200_come_one_at_a_time_through_two_crashes_and_each_is_paid_once(
    prolific, tmp_path, database
):
    shutil.copy(TRUST, tmp_path)
    toml = crowd_study(
        "prolific",
        "[listing]\nplaces = 200",
        people=2,
        societies=100,
        part='game = "trust.py:trust"\nmatch = "afterwards"\nseconds = 3000',
    )
    random, submissions = Random(1), []
    with Torbel(tmp_path, **prolific.environment, **database()) as site:
        session, _ = site.open(toml)
        study = site.json("recruit", session, "--yes")["study"]
        for number in range(200):
            submissions.append(person := prolific.start(study))
            if number % 22 == 5:
                async with join(person.link) as me:
                    async for ask in me:
                        if ask.place.generation or ask.name == "debrief":
                            break
                        await me.answer(ask, ask.sample())
                person.status = "TIMED-OUT"
                continue
            async with join(person.link) as me:
                if number in (60, 131):
                    await me.answer(await reach(me, "instructions"), True)
                    await asyncio.sleep(0.02 * (number % 7))
                    site.kill()
                    await asyncio.to_thread(site.start)
                async for ask in me:
                    await me.answer(ask, ask.sample(random))
            person.complete(me.view["exit"]["code"])
            if number == 100:
                assert pay(site, session, "--yes")["ok"]
        skip(site, session, 3100)
        eventually(lambda: not site.sql("SELECT 1 FROM participants_solo WHERE state = 'playing'"))
        assert site.json("settle", session)["waiting"] == 0
        assert pay(site, session, "--yes")["ok"] and pay(site, session, "--yes")["to_pay"] == "0.00"
        tables = site.export(session)
    senders, back = points_from(tables["decisions"])
    unfitted = {row["society"] for row in tables["decisions"] if row["failure"]}
    accounts = {row["external_id"]: row for row in tables["payments"]}
    finishers = [row for row in accounts.values() if row["outcome"] == "completed"]
    assert len(finishers) >= 191 and len(unfitted) <= 9
    assert {row["source"] for row in tables["decisions"] if row["participant"]} == {"human"}
    whole = [Decimal(row["bonus"]) for row in finishers if row["society"] not in unfitted]
    for row in finishers:
        sender, kept, sent = senders[row["society"]]
        points = kept if row["participant"] == sender else 10 + 3 * sent - back[row["society"]]
        due = sum(whole) / len(whole) if row["society"] in unfitted else points * Decimal("0.013")
        assert cents(row["bonus"]) == math.ceil(due * 100), row
    assert [s.received for s in submissions] == [
        cents(accounts[s.participant]["total"]) for s in submissions
    ]
    assert all(len(s.bonuses) <= 1 for s in submissions)
    assert "Traceback" not in site.log


async def test_a_later_wave_is_offered_only_to_those_who_finished(publish, site, prolific):
    first = publish(societies=2, name="first-wave")
    finishers = [await first.finish() for _ in range(2)]
    eventually(lambda: site.sql("SELECT ended FROM live_session WHERE id = ?", first.session)[0][0])
    second = publish('[wave]\nafter = "first-wave"')
    ids = [person.participant for person in finishers]
    assert second.study["filters"] == [{"filter_id": "custom_allowlist", "selected_values": ids}]
    assert second.study["total_available_places"] == 2
    for id in ids:
        assert (await play(second.start(id).link))["outcome"] == "completed"


async def test_places_that_are_added_are_offered_on_prolific(publish, site):
    study = publish(societies=2)
    assert "costs money" in site.command("add", study.session, "--places", 10).stderr
    site.json("add", study.session, "--places", 10, "--yes")
    site.sql("UPDATE recruiters_listing SET due = 0 WHERE session_id = ?", study.session)
    eventually(lambda: study.study["total_available_places"] == 12)
