"""An answer counts once. Any other gets a clear reply, and changes nothing."""

import asyncio
from decimal import Decimal

import pytest

from tests.support.clock import LIMIT, miss
from tests.support.people import finish, reach, study, take_part, until, wire, within
from torbel.client import JoinError, Rejected, join


def own_decisions(tables, name):
    return [r for r in tables["decisions"] if r["agent"] == "human" and r["name"] == name]


async def rejection(me, ask, value):
    with pytest.raises(Rejected) as raised:
        await me.answer(ask, value)
    return raised.value.code, str(raised.value)


async def test_an_answer_out_of_range_is_refused_and_the_ask_stays_open(server):
    session, url = server.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "donation")
        assert await rejection(me, ask, 10.01) == ("invalid", "Enter a number from 0 to 10.")
        assert await rejection(me, ask, "lots") == ("invalid", "Enter a number.")
        assert (await rejection(me, ask, "9" * 300_000))[0] == "malformed"
        assert (await within(anext(me))).id == ask.id
        await me.answer(ask, "2,5")
        await finish(me, lambda ask: 0 if ask.name == "donation" else ask.sample())
    assert [row["chosen"] for row in own_decisions(server.export(session), "donation")] == [
        "2.5",
        "0",
    ]


async def test_a_repeat_gets_the_same_receipt_and_a_change_of_mind_is_refused(server):
    session, url = server.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "strategy")
        receipt = await me.answer(ask, "First")
        assert await me.answer(ask, "First") == receipt
        assert (await rejection(me, ask, "Second"))[0] == "answered"
        await finish(me)
        assert await me.answer(ask, "First") == receipt
    async with join(f"{url}?id=a") as reconnected:
        assert await reconnected.answer(ask, "First") == receipt
    assert [row["chosen"] for row in own_decisions(server.export(session), "strategy")] == ["First"]


async def test_two_tabs_are_one_participant_and_one_answer_counts(server):
    session, url = server.open(study("human = 1, defector = 5"))
    async with join(f"{url}?id=a") as one:
        ask = await reach(one, "donation")
        async with join(f"{url}?id=a") as two:
            assert (await within(anext(two))).id == ask.id
            replies = await asyncio.gather(
                one.answer(ask, 1), two.answer(ask, 2), return_exceptions=True
            )
            assert sorted(isinstance(reply, Rejected) for reply in replies) == [False, True]
        await finish(one)
    tables = server.export(session)
    assert own_decisions(tables, "donation")[0]["chosen"] == (
        "1" if isinstance(replies[0], str) else "2"
    )
    assert len(tables["payments"]) == 1


async def test_an_answer_for_another_seat_is_refused(server):
    session, url = server.open(study("human = 2, defector = 4"))
    async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
        asks = await asyncio.gather(reach(a, "strategy"), reach(b, "strategy"))
        assert await rejection(b, asks[0], "Mine") == (
            "unknown",
            "That question was not put to you.",
        )
        assert own_decisions(server.export(session), "strategy") == []


async def test_a_time_out_is_no_choice_and_a_late_answer_is_told_so(server):
    part = f'game = "donor"\ngenerations = 1\nrounds = 2\nstrategies = false\nseconds = {LIMIT}'
    session, url = server.open(study("human = 1, defector = 5", part))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "donation")
        await miss(server, session, "a")
        following = await within(anext(me))
        await me.answer(following, 0)
        assert (await rejection(me, ask, 5))[0] == "late"
        await finish(me)
    tables = server.export(session)
    missed, chosen = own_decisions(tables, "donation")
    assert (missed["source"], missed["chosen"], missed["applied"]) == ("timeout", "", "0")
    assert (chosen["source"], chosen["chosen"]) == ("human", "0")
    assert float(missed["seconds"]) >= LIMIT
    assert [row["source"] for row in tables["donor"]].count("timeout") == 1


async def test_a_sealed_answer_sends_no_frame_to_anyone_else(server):
    _, url = server.open(study("human = 3, defector = 3"))
    async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b:
        waiting = asyncio.gather(reach(a, "strategy"), reach(b, "strategy"))
        async with join(f"{url}?id=c") as c:
            await reach(c, "strategy")
        ask, _ = await waiting
        async with wire(url, "c") as watcher:
            await watcher.expect(lambda frame: frame.get("asks"))
            await a.answer(ask, "Sealed")
            await watcher.send(type="ping")
            assert await watcher.expect(lambda frame: True) == {"type": "pong"}


@pytest.mark.parametrize(
    "frame",
    [
        "",
        "[1",
        "null",
        '{"type":"answer"}',
        '{"type":"answer","ask":1,"value":1}',
        b"\x00",
        "[" * 5000,
        "x" * 70000,
    ],
    ids=range(8),
)
async def test_a_malformed_frame_gets_a_reply_and_the_socket_lives(server, frame):
    _, url = server.open(study("human = 1, defector = 5"))
    async with wire(url, "a") as me:
        await me.socket.send(frame)
        assert (await me.reply())["code"] == "malformed"
        await me.enter_lobby()


async def test_a_minimum_duration_is_kept(server):
    (server.folder / "slow.py").write_text(
        "from torbel.engine import *\n@game(group=1)\nasync def slow(table, settings):\n"
        "    'Rules.'\n"
        "    await table.ask_all('think', Question(Continue('Go on'), min_seconds=1))\n"
    )
    session, url = server.open(study("human = 1", 'game = "slow.py:slow"'))
    await take_part(url, "a")
    assert float(own_decisions(server.export(session), "think")[0]["seconds"]) >= 1


async def test_chat_is_limited_in_length_and_to_a_line_a_second(server):
    part = 'game = "public_goods"\nrounds = 1\nchat = true\nchat_messages = 3\nchat_length = 10'
    session, url = server.open(study("human = 1, defector = 3", part))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "chat")
        assert "at most 10 characters" in (await rejection(me, ask, "x" * 11))[1]
        await finish(me, lambda ask: "Hello" if ask.name == "chat" else ask.sample())
    lines = own_decisions(server.export(session), "chat")
    assert len(lines) == 3
    assert all(float(line["seconds"]) >= 1 for line in lines[1:])


async def test_thirty_people_answer_in_the_same_instant(server):
    session, url = server.open(study("human = 30"))
    people = await asyncio.gather(*(take_part(url, f"p{n}") for n in range(30)))
    assert {me.outcome for me in people} == {"completed"}
    tables = server.export(session)
    assert len(tables["donor"]) == 60
    assert {row["source"] for row in tables["decisions"]} == {"human"}
    points = {row["participant"]: Decimal(row["points"]) for row in tables["scores"]}
    for row in tables["payments"]:
        earned = points[row["participant"]] * Decimal("0.013")
        assert earned <= Decimal(row["bonus"]) < earned + Decimal("0.01")


async def test_a_wrong_link_is_an_error_and_takes_no_seat(server):
    session, url = server.open(study("human = 1, defector = 5"))
    for wrong in (f"{url}x?id=a", f"{url}?id=", f"{url}?id=%00", f"{server.url}/p/nobody/"):
        with pytest.raises(JoinError):
            async with join(wrong):
                pass
    assert server.export(session)["participants"] == []


async def test_a_page_resumes_its_history_from_its_own_cursor(server):
    _, url = server.open(study("human = 1, cooperator = 5"))
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "donation"), 0)
        await reach(me, "donation")
        before, socket = list(me.history), me._socket
        await socket.close()
        await until(lambda: me._socket not in (None, socket))
        async with join(f"{url}?id=a") as fresh:
            assert fresh.history == me.history == before != []
