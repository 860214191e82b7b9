"""What the researcher confirms is what happens, and nobody in the room is cut off."""

import asyncio
import re
from contextlib import AsyncExitStack

from tests.console.researcher import new_researcher, post, words
from tests.lab.staff import Lab, lab_study
from tests.support.people import enter_lobby, finish, reach, until
from torbel.client import join

ALONE = "human = 1, cooperator = 3"


async def started(lab, me):
    await enter_lobby(me)
    await until(lambda: lab.shows("fill 1 of"))
    await asyncio.to_thread(lab.do, "start_and_wait")


async def test_start_asks_again_if_a_computer_has_dropped_meanwhile(server, http):
    lab = Lab(server, http, 4)
    lab.open(lab_study(2))
    async with AsyncExitStack() as stack:
        *links, last = lab.links.values()
        staying = [await stack.enter_async_context(join(link)) for link in links]
        async with join(last) as dropping:
            await asyncio.gather(*map(enter_lobby, [*staying, dropping]))
            await until(lambda: lab.shows("fill 2 of 2"))
            seen = lab.confirmation
        page = await asyncio.to_thread(lab.do, "start", seen=seen)
        assert "the figures have changed" in page and "fills 1 of 2" in page
        assert not any(me.outcome for me in staying) and not lab.rows("id", "live_intervention")
    session = f"/console/sessions/{lab.session}/"
    assert f"{lab.board}start/" in http.get(session).text
    assert post(http, session, action="start").status_code == 400


async def test_a_seat_is_kept_through_the_debrief_and_on_one_receipt(server, http):
    lab = Lab(server, http, 2)
    lab.open(lab_study(2, players=ALONE))
    async with join(lab.links["1"]) as first, join(lab.links["2"]) as second:
        await started(lab, first)
        debrief = await reach(first, "debrief")
        assert "reading the debrief at seats 1" in lab.say(post(http, lab.room, action="clear"))
        await first.answer(debrief, True)
        await reach(second, "instructions")
        await until(lambda: lab.shows("Finished"))
        assert "not paid yet" in lab.do("move", seat="2", to="1")
        lab.do("clear", seat="1")
        lab.do("move", seat="2", to="1")
    async with join(lab.links["1"]) as moved:
        await finish(moved)
    receipts = http.get(f"{lab.board}receipts/")
    assert sorted(re.findall(r"Seat (.*?) Amount", words(receipts))) == ["1", "1 (2)"]
    assert receipts.text.count("<time datetime=") == 2 and "lab/dates.js" in receipts.text


async def test_the_board_acts_on_one_seat_and_the_monitor_names_it(server, http):
    lab = Lab(server, http, 3)
    lab.open(lab_study(players=ALONE))
    async with join(lab.links["1"]) as me, join(lab.links["2"]), join(lab.links["3"]):
        await enter_lobby(me)
        board = await until(lambda: "Ready 1" in words(page := http.get(lab.board)) and page.text)
        message = re.search(r'href="([^"]*/participants/\d+/message/[^"]*)"', board)[1]
        assert post(http, message, text="Hello").headers["location"] == lab.board
        await until(lambda: me.view["messages"] == ["Hello"])
        lab.do("no_show", seat="2")
        await asyncio.to_thread(lab.do, "start")
        await finish(me)
        monitor = f"/console/sessions/{lab.session}/"
        shown = await until(lambda: "Never consented" in (now := words(http.get(monitor))) and now)
    assert re.search(r"Participant \d+ at 1 ", shown) and "No-show" in shown
    assert "Dropped" not in shown and "Full" not in shown


def test_a_share_that_is_taken_back_leaves_the_colleagues_room(server, http):
    session, _ = server.open(lab_study())
    sharing = f"/console/sessions/{session}/sharing/"
    with new_researcher(server, http, "colleague") as colleague:
        post(http, sharing, username="colleague")
        theirs = Lab(server, colleague.http, 1)
        post(colleague.http, theirs.room, action="put", session=session)
    in_a_room = "SELECT 1 FROM lab_room WHERE session_id = ?"
    assert server.sql(in_a_room, session)
    share = re.search(r'name="revoke" value="(\d+)"', http.get(sharing).text)[1]
    post(http, sharing, revoke=share)
    assert not server.sql(in_a_room, session)
