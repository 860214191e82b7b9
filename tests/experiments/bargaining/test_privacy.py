"""Change only the partner's values, and nothing that a player is sent may change."""

import json
import re

import pytest

from tests.experiments.bargaining.play import HEADER
from tests.support.people import until, within
from torbel import client
from torbel_experiments.bargaining.splits import by_kind

STUDY = """
    name = "private"
    seed = 3
    societies = 1
    shuffle_seats = false
    payment = {{ currency = "GBP", base = "3.00", per_point = "0.10", max_bonus = "5.00" }}
    participants = {{ consent = "consent.md" }}
    treatments = [{{ name = "pair", players = {{ human = 2 }} }}]
    parts = [{{ game = "bargaining", scenarios = "scenarios.csv", offers = true, turns = {turns} }}]
"""
# Clocks, and ids and codes that are random for each participant.
VARYING = re.compile(r'"(id|ask|receipt|code|seconds|seconds_left)": ("[^"]*"|[\d.]+)')


def pieces(frame):
    """All that a frame holds. How changes are bundled into frames depends on timing."""
    told = (frame.get("history") or {}).get("entries", [])
    others = [{key: value} for key, value in frame.items() if value and key != "history"]
    return [VARYING.sub("", json.dumps(piece)) for piece in told + others]


async def next_ask(me):
    return await within(anext(me))


async def shown(me, seen):
    await until(lambda: seen(me), 60)


async def frames_by_values(server, monkeypatch, turns, b_values):
    """Plays one step at a time. Returns each player's frames, by their value of a book."""
    (server.folder / "scenarios.csv").write_text(f"{HEADER}1,4,1,0,2,2,{b_values}\n")
    _, url = server.open(STUDY.format(turns=turns), "--test")
    frames, receive = {}, client.Participant._receive

    async def overhear(me, frame):
        if frame["type"] != "ping" and (me in frames or frame.get("stage") == "play"):
            frames.setdefault(me, set()).update(pieces(frame))
        await receive(me, frame)

    with monkeypatch.context() as patch:
        patch.setattr(client.Participant, "_receive", overhear)
        async with client.join(f"{url}?id=1") as one, client.join(f"{url}?id=2") as two:
            for me in (one, two):
                for _ in ("consent", "instructions"):
                    await me.answer(await next_ask(me), True)
            for me in (one, two):
                await shown(me, lambda me: me.view["stage"] == "play" and me.view["pins"])
            first, second = (one, two) if one.view["asks"] else (two, one)
            takes = {first: by_kind((0, 3, 0)), second: by_kind((1, 1, 1))}
            for me, other, action in ((first, second, "offer"), (second, first, "end")):
                move = {"message": f"I {action}.", "action": action, **takes[me]}
                await me.answer(await next_ask(me), move)
                await shown(other, lambda o, said=move["message"]: said in str(o.history))
            books = {}
            for me in (first, second):
                await shown(me, lambda me: [a["name"] for a in me.view["asks"]] == ["selection"])
            for me in (first, second):
                ask = await next_ask(me)
                books[me] = ask.facts["values"]["books"]
                await me.answer(ask, takes[me])
            for me in (first, second):
                await me.answer(await next_ask(me), True)
                await shown(me, lambda me: me.outcome)
    return {books[me]: frames[me] for me in (one, two)}


@pytest.mark.parametrize("turns", ["true", "false"])
async def test_no_frame_depends_on_the_partners_values(server, monkeypatch, turns):
    before = await frames_by_values(server, monkeypatch, turns, "4,1,2")
    after = await frames_by_values(server, monkeypatch, turns, "9,0,1")
    assert "Deal. You get" in "".join(before[0])
    assert before[0] == after[0]
    assert before[4] != after[9]
