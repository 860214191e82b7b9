"""People on real sockets."""

import asyncio
import json
from collections import Counter
from contextlib import AsyncExitStack
from itertools import pairwise

import pytest

from tests.experiments.public_goods.playing import study
from tests.support.server import eventually
from torbel.client import Participant, join

ROUNDS = 48


@pytest.fixture
def frames(monkeypatch):
    """Every frame that each client gets, as it came."""
    heard, receive = {}, Participant._receive

    async def listen(me, frame):
        heard.setdefault(me, []).append(json.dumps(frame))
        await receive(me, frame)

    monkeypatch.setattr(Participant, "_receive", listen)
    return heard


def contents(frames):
    """All that was sent about the game, apart from clocks and opaque ids."""
    views = [frame for frame in map(json.loads, frames) if frame["type"] == "view"]
    history = [entry for view in views for entry in view.pop("history", {}).get("entries", ())]
    asks = [ask for view in views for ask in view.pop("asks", ())]
    for view in views:
        for key in ("lobby", "exit", "stage"):
            view.pop(key, None)
    rest = {json.dumps(item) for view in views for item in view.items() if item[0] != "place"}
    unclocked = {ask["id"]: {**ask, "id": None, "seconds_left": None} for ask in asks}
    return json.dumps([history, list(unclocked.values()), sorted(rest)], indent=1)


async def watch(server, frames, seed, tokens):
    """Seat 1 always punishes Player A. `tokens` has the others' contributions in each round."""
    rows = ["society;round;seat;name;chosen"]
    for round, contributions in enumerate(tokens, 1):
        for seat, given in contributions.items():
            nothing = json.dumps({other: 0 for other in range(1, 5) if other != seat})
            rows.append(f"1;{round};{seat};contribution;{given}")
            rows.append(f"1;{round};{seat};punishment;{nothing}")
    (server.folder / "others.csv").write_text("\n".join(rows))
    rules = f"rounds = {ROUNDS}\npunishment = true\nendowments = [20, 10, 30, 40]"
    toml = study("human = 1, others = 3", 'agents.others.recorded = "others.csv"', rules)
    session, link = server.open(toml.replace("seed = 5", f"seed = {seed}"), "--test")
    mine = {"contribution": 9, "punishment": {"A": 1, "B": 0, "C": 0}}
    shown = []
    async with join(f"{link}?id=watcher") as me:
        async for ask in me:
            if ask.name == "punishment":
                shown.append(ask.facts["others"])
            await me.answer(ask, mine.get(ask.name, True))
    return session, shown, contents(frames[me])


async def test_no_frame_lets_a_shuffled_label_be_tracked(server, frames):
    # Each seat contributes its own number, which lets the test see through the labels.
    signed = [{2: 2, 3: 3, 4: 4}] * ROUNDS
    session, seats, sent = await watch(server, frames, 1, signed)
    assert all(list(labels) == ["A", "B", "C"] for labels in seats)
    assert len({tuple(labels.values()) for labels in seats}) == 6
    behind_a = [labels["A"] for labels in seats]
    assert max(Counter(behind_a).values()) < ROUNDS / 2
    assert sum(before == after for before, after in pairwise(behind_a)) < ROUNDS / 2
    punishments = server.export(session)["punishments"]
    assert [int(row["target_seat"]) for row in punishments if row["points"] == "1"] == behind_a

    # Another seed puts other seats behind the labels. If they give what those labels gave before,
    # the watcher must be sent just the same: nothing else may depend on who is who.
    _, other_seats, _ = await watch(server, frames, 2, signed)
    assert other_seats != seats
    disguised = [
        {now[label]: before[label] for label in now}
        for now, before in zip(other_seats, seats, strict=True)
    ]
    *_, sent_again = await watch(server, frames, 2, disguised)
    assert sent.count("Player A") > ROUNDS
    assert sent_again == sent


async def test_one_stalled_group_holds_up_no_other(server):
    session, link = server.open(study("human = 12", part="rounds = 3"))

    async def play(me, until):
        """Answers until that round's ask or the end of its group's play, whichever is first."""
        async for ask in me:
            if ask.round == until:
                return ask
            await me.answer(ask, ask.sample())
            if until is None and ask.round == 3:
                return None
        return None

    async with AsyncExitStack() as stack, asyncio.timeout(60):
        people = [await stack.enter_async_context(join(f"{link}?id=p{n}")) for n in range(12)]
        firsts = await asyncio.gather(*(play(me, 1) for me in people))
        for me, ask in list(zip(people, firsts, strict=True))[1:]:
            await me.answer(ask, 5)
        stalled = (int(people[0].view["you"].split()[-1]) - 1) // 4
        free = [me for me in people if (int(me.view["you"].split()[-1]) - 1) // 4 != stalled]
        await asyncio.gather(*(play(me, None) for me in free))

    def all_rows():
        # An answer is acknowledged before its consequences are stored.
        rows = server.export(session).get("public_goods", [])
        return len(rows) >= 24 and rows

    rows = eventually(all_rows)
    assert Counter(int(row["group"]) - 1 for row in rows) == dict.fromkeys(
        {0, 1, 2} - {stalled}, 12
    )
