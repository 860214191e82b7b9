import asyncio

import httpx2
import pytest

from tests.support.clock import LIMIT, miss
from tests.support.people import enter_lobby, finish, reach, study, take_part, until, wire
from torbel.client import join


def paid(server, session):
    rows = server.export(session)["payments"]
    return {row["external_id"]: (row["outcome"], row["total"]) for row in rows}


async def test_someone_who_closed_their_tab_is_not_grouped(server):
    _, url = server.open(study("human = 3, defector = 3"))
    async with join(f"{url}?id=a") as a, join(f"{url}?id=c") as c:
        await enter_lobby(a)
        async with join(f"{url}?id=b") as b:
            await enter_lobby(b)
            await until(lambda: a.view["lobby"]["present"] == 2)
        await until(lambda: a.view["lobby"]["present"] == 1)
        await enter_lobby(c)
        await until(lambda: a.view["lobby"]["present"] == 2)
        assert a.view["stage"] == "lobby"
        people = await asyncio.gather(finish(a), finish(c), take_part(url, "b"))
    assert {me.outcome for me in people} == {"completed"}


async def test_an_open_socket_that_does_not_respond_is_not_grouped(server):
    session, url = server.open(study("human = 2, defector = 4"))
    async with wire(url, "asleep") as asleep:
        await asleep.enter_lobby()
        await asyncio.gather(take_part(url, "a"), take_part(url, "b"))
        await asleep.expect(lambda frame: frame.get("exit"))
    outcomes = paid(server, session)
    assert outcomes["asleep"] == ("full", "3.00")
    assert outcomes["a"][0] == outcomes["b"][0] == "completed"


async def test_a_lobby_that_never_fills_ends_in_a_paid_exit(server):
    session, url = server.open(study("human = 2, defector = 4", people="lobby_seconds = 1"))
    me = await take_part(url, "a")
    assert (me.outcome, me.view["exit"]["total"]) == ("unmatched", "£3.00")
    assert (await take_part(url, "a")).outcome == "unmatched"
    assert paid(server, session) == {"a": ("unmatched", "3.00")}
    assert server.export(session)["payments"][0]["society"] == ""


@pytest.mark.long("postgresql")
async def test_when_time_ends_as_the_last_arrives_each_is_seated_or_sent_away(server):
    toml = study("human = 2, defector = 4", top="societies = 20", people="lobby_seconds = 0.5")
    session, url = server.open(toml)

    async def arrive(me, ask, after):
        await asyncio.sleep(after)
        await me.answer(ask, True)
        return await finish(me)

    # The gap within a pair homes in on the last moment for seating, however busy the machine is.
    people, gap, stride = [], 0.0, 0.8
    for pair in range(15):
        async with join(f"{url}?id=a{pair}") as a, join(f"{url}?id=b{pair}") as b:
            asks = await asyncio.gather(reach(a, "instructions"), reach(b, "instructions"))
            people += await asyncio.gather(arrive(a, asks[0], 0), arrive(b, asks[1], gap))
        gap += stride if a.outcome == "completed" else -stride
        if len({me.outcome for me in people}) > 1:
            stride = max(stride / 2, 0.005)
    rows = server.export(session)["payments"]
    assert {me.outcome for me in people} == {"completed", "unmatched"}
    assert all(bool(row["society"]) == (row["outcome"] == "completed") for row in rows)
    societies = [row["society"] for row in rows if row["society"]]
    assert all(societies.count(society) == 2 for society in societies)


async def test_latecomers_are_told_at_once_and_those_who_consented_are_paid(server):
    session, url = server.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=reading") as reading:
        await reach(reading, "instructions")
        await take_part(url, "seated")
        await until(lambda: reading.outcome)
    async with join(f"{url}?id=late") as late:
        assert late.outcome == "full"
    outcomes = paid(server, session)
    assert (outcomes["reading"], outcomes["late"]) == (("full", "3.00"), ("full", "0.00"))


async def test_a_wait_in_the_lobby_can_be_extended(server):
    session, url = server.open(study("human = 2, defector = 4"))
    async with join(f"{url}?id=a") as me:
        await enter_lobby(me)
        server.sql(
            "INSERT INTO live_intervention (session_id, action, amount, text, author, at, done) "
            "VALUES (?, 'extend', 1000, '', 'test', CURRENT_TIMESTAMP, false)",
            session,
        )
        assert await until(lambda: me.view["lobby"]["seconds_left"] > 1500)


async def test_declining_ends_the_visit_with_nothing_owed(server):
    session, url = server.open(study("human = 1, defector = 5"))
    assert (await take_part(url, "a", lambda ask: False)).outcome == "declined"
    assert [row["total"] for row in server.export(session)["payments"]] == ["0.00"]


async def test_a_link_with_no_id_takes_a_place_only_on_a_click_and_then_remembers(server):
    session, url = server.open(study("human = 1, defector = 5"))
    with httpx2.Client(follow_redirects=True, timeout=60) as browser:
        assert str(browser.get(url).url) == url
        assert server.export(session)["participants"] == []
        page = browser.post(url).url
        assert browser.get(url).url == page
    async with join(str(page)) as me:
        await finish(me)
    [row] = server.export(session)["payments"]
    assert me.view["exit"]["code"] == row["external_id"] != ""


async def test_nobody_waits_for_a_person_who_left_and_all_are_paid(server):
    part = f'game = "donor"\ngenerations = 1\nrounds = 6\nstrategies = false\nseconds = {LIMIT}'
    session, url = server.open(study("human = 2, cooperator = 4", part))
    staying = asyncio.create_task(take_part(url, "stays"))
    async with join(f"{url}?id=leaves") as me:
        await reach(me, "donation")
    for _ in range(2):
        await miss(server, session, "leaves")
    assert (await staying).outcome == "completed"
    tables = server.export(session)
    waits = [float(row["seconds"]) for row in tables["decisions"] if row["source"] == "timeout"]
    assert [wait >= LIMIT for wait in waits] == [True, True, False, False, False, False]
    assert paid(server, session)["leaves"][0] == "dropped"
    assert {row["base"] for row in tables["payments"]} == {"3.00"}


async def test_what_a_seat_earns_while_its_person_is_gone_is_not_paid_to_them(server):
    part = f'game = "public_goods"\nrounds = 10\nseconds = {LIMIT}'
    session, url = server.open(study("human = 1, defector = 3", part))
    async with join(f"{url}?id=a") as me:
        await reach(me, "contribution")
        for _ in range(4):
            await miss(server, session, "a")
        await until(lambda: me.view["stage"] == "debrief")
    tables = server.export(session)
    assert {row["points"] for row in tables["scores"]} == {"200"}
    # Nobody waits for a person who is alone, so they are given four misses and not two.
    assert tables["payments"][0]["bonus"] == "1.04"


async def test_someone_who_leaves_the_donor_game_keeps_the_plays_that_they_finished(server):
    _, url = server.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "donation"), 0)
        await reach(me, "donation")
        await me.withdraw()
        await finish(me)
    assert me.view["exit"]["lines"][1][0].startswith("Bonus: 5 points")


async def test_a_person_who_is_not_selected_can_be_paid_and_replaced(server):
    part = (
        'game = "donor"\ngenerations = 2\nrounds = 2\nunselected = "leave"\nreplacement = "random"'
    )
    session, url = server.open(study("human = 1, defector = 5", part))
    me = await take_part(url, "a", lambda ask: ask.facts.get("held") or ask.sample())
    tables = server.export(session)
    [mine] = [row for row in tables["scores"] if row["agent"] == "human"]
    heir = [row for row in tables["scores"] if row["seat"] == mine["seat"]][-1]
    assert (mine["generation"], mine["points"], heir["agent"]) == ("1", "0", "random")
    assert (me.outcome, me.view["exit"]["total"]) == ("completed", "£3.00")


@pytest.mark.parametrize(("unselected", "told"), [("leave", True), ("stay", False)])
async def test_the_debrief_says_why_a_game_ended_before_its_last_generation(
    server, unselected, told
):
    part = (
        'game = "public_goods"\ngenerations = 2\nrounds = 1\nreplacement = "random"\n'
        f'unselected = "{unselected}"'
    )
    _, url = server.open(study("human = 1, defector = 3", part))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "contribution"), 20)
        await reach(me, "debrief")
        assert ("another player has taken your seat" in str(me.view)) is told


async def test_someone_who_is_replaced_while_away_has_dropped_out(server):
    part = (
        'game = "public_goods"\ngenerations = 2\nrounds = 4\nunselected = "leave"\n'
        f'replacement = "random"\nseconds = {LIMIT}'
    )
    session, url = server.open(study("human = 1, defector = 3", part, people="dropout_after = 1"))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "contribution"), 20)
        await reach(me, "contribution")
    for _ in range(2):
        await miss(server, session, "a")
    settled = "SELECT outcome FROM participants_participant WHERE session_id = ? AND outcome <> ''"
    assert await until(lambda: server.sql(settled, session)) == [("dropped",)]
    [mine] = [row for row in server.export(session)["scores"] if row["agent"] == "human"]
    assert mine["generation"] == "1"
