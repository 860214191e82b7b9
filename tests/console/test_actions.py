"""Each action, by the console's forms and by the API, as the people who play meet it."""

import asyncio
import re
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from tests.console.researcher import post, study, words
from tests.support.crowd import pay_by_hand
from tests.support.people import enter_lobby, finish, reach, take_part, until
from tests.support.server import eventually
from torbel.client import join
from torbel.engine import Form, Text

GAME = "public_goods"


@pytest.fixture(params=["console", "api"])
def act(request, owner):
    def by_api(session, action, **order):
        route = (
            f"participants/{order['participant']}/erase" if action == "erase" else "interventions"
        )
        done = owner.api.post(f"/sessions/{session}/{route}", json={"action": action, **order})
        assert done.is_success, done.text

    def by_form(session, action, society=None, participant=None, **values):
        path = f"/console/sessions/{session}/"
        if action == "start":
            path = f"/console/lab/sessions/{session}/"
            page = eventually(
                lambda: (
                    "fills" in (text := owner.http.get(f"{path}start/").text)
                    and "2 people are" in text
                    and text
                )
            )
            values["seen"] = re.search('name="seen" value="([^"]*)"', page)[1]
        elif action not in ("pause", "resume"):
            path += f"societies/{society}/" if society else ""
            path += f"participants/{participant}/" if participant else ""
            path += f"{action}/"
        done = post(owner.http, path, action=action, **values)
        assert done.status_code == 302, words(done)

    return by_api if request.param == "api" else by_form


def pairs(top="societies = 2"):
    return study("steered", "human = 2", "", top, GAME) + "rounds = 3\ngroup_size = 2"


@asynccontextmanager
async def seated(owner, toml):
    """Two pairs, each at its first decision. Yields the session, the people and their ids."""
    session, link = owner.open(toml)
    async with AsyncExitStack() as stack:
        people = []
        for pair in ("ab", "cd"):
            people += [await stack.enter_async_context(join(f"{link}?id={id}")) for id in pair]
            await asyncio.gather(*(reach(me, "contribution") for me in people[-2:]))
        yield session, people, [row["id"] for row in owner.get(f"/sessions/{session}/participants")]


def left(me):
    return me.view["asks"][0]["seconds_left"]


def round_of(me):
    return me.view["place"].get("round")


async def carried_out(owner, session, action=None):
    """An order is marked as done a moment after its effect shows."""

    def done():
        orders = owner.get(f"/sessions/{session}/interventions")
        return all(order["done"] for order in orders if action in (None, order["action"]))

    await until(done)


def record(tables):
    columns = ("action", "society", "participant", "amount", "text")
    assert {(row["author"], row["done"]) for row in tables["interventions"]} == {("owner", "true")}
    return [" ".join(row[c] or "-" for c in columns) for row in tables["interventions"]]


async def test_each_action_reaches_whom_it_is_aimed_at_and_is_exported(server, owner, act):
    async with seated(owner, pairs()) as (session, people, ids):
        a, b, c, d = people
        act(session, "message", participant=ids[0], text="<b>one</b>")
        act(session, "message", society=1, text="pair")
        act(session, "message", text="all")
        heard = [["<b>one</b>", "pair", "all"], ["pair", "all"], ["all"], ["all"]]
        await until(lambda: [me.view["messages"] for me in people] == heard)

        act(session, "extend", participant=ids[0], amount=4000)
        act(session, "extend", society=1, amount=2000)
        act(session, "extend", amount=1000)
        await until(lambda: [left(me) // 1000 for me in people] == [7, 3, 1, 1])

        act(session, "pause")
        await until(lambda: all(me.view["paused"] for me in people))
        act(session, "resume")
        await until(lambda: not any(me.view["paused"] for me in people))

        act(session, "extra_time", participant=ids[2], amount=3)
        act(session, "advance", society=2)
        await until(lambda: all(round_of(me) == 2 and me.view["asks"] for me in (c, d)))
        assert round_of(a) == 1 and 1700 < left(c) <= 1800 and left(d) <= 600

        act(session, "remove", participant=ids[1])
        assert (await finish(b)).outcome == "dropped"
        [arm] = owner.get(f"/sessions/{session}/standing")["arms"]
        assert (arm["seated"], arm["playing"], arm["left"], arm["attrition"]) == (4, 3, 1, 0.25)
        act(session, "advance", participant=ids[0])
        await until(lambda: round_of(a) == 2)

        act(session, "end", society=1)
        await until(lambda: a.view["stage"] == "debrief")
        assert c.view["stage"] == "play"
        act(session, "end")
        await until(lambda: c.view["stage"] == d.view["stage"] == "debrief")
        assert {(await finish(me)).outcome for me in (a, c, d)} == {"completed"}
    pay_by_hand(server, session)
    act(session, "erase", participant=ids[3])

    await carried_out(owner, session)
    tables = server.export(session)
    assert record(tables) == [
        f"message 1 {ids[0]} - <b>one</b>",
        "message 1 - - pair",
        "message - - - all",
        f"extend 1 {ids[0]} 4000 -",
        "extend 1 - 2000 -",
        "extend - - 1000 -",
        "pause - - - -",
        "resume - - - -",
        f"extra_time 2 {ids[2]} 3 -",
        "advance 2 - - -",
        f"remove 1 {ids[1]} - -",
        f"advance 1 {ids[0]} - -",
        "end 1 - - -",
        "end - - - -",
        f"erase 2 {ids[3]} - -",
    ]
    assert {row["source"] for row in tables["decisions"]} == {"timeout"}
    assert [row["external_id"] for row in tables["payments"]] == ["a", "b", "c", ""]
    assert all(float(row["total"]) >= 3 for row in tables["payments"])


async def test_a_lab_waits_for_start_and_early_extra_time_holds(server, owner, act):
    toml = pairs("").replace("[participants]", '[participants]\nrecruiter = "lab"')
    session, link = owner.open(toml)
    assert (
        f'href="/console/lab/sessions/{session}/"'
        in owner.http.get(f"/console/sessions/{session}/").text
    )
    async with join(f"{link}?id=a") as a, join(f"{link}?id=b") as b:
        await asyncio.gather(enter_lobby(a), enter_lobby(b))
        first = owner.get(f"/sessions/{session}/participants")[0]["id"]
        act(session, "extra_time", participant=first, amount=2)
        act(session, "extend", amount=1000)
        await carried_out(owner, session, "extend")
        assert b.view["lobby"]["held"] and b.view["lobby"]["seconds_left"] is None
        await asyncio.to_thread(act, session, "start")
        await asyncio.gather(reach(a, "contribution"), reach(b, "contribution"))
        await until(lambda: left(a) > 1100)
        assert left(b) <= 600
    await carried_out(owner, session)
    assert [line.split()[0] for line in record(server.export(session))] == [
        "extra_time",
        "extend",
        "start",
    ]


async def test_someone_who_is_never_seated_leaves_no_order_pending(owner):
    session, link = owner.open(pairs())
    owner.http.post(f"{link}?id=absent")
    [person] = owner.get(f"/sessions/{session}/participants")
    orders = f"/sessions/{session}/interventions"
    aim = {"participant": person["id"]}
    assert "not seated" in owner.api.post(orders, json={"action": "advance", **aim}).text
    owner.api.post(orders, json={"action": "extra_time", "amount": 2, **aim})
    owner.api.post(orders, json={"action": "end"})
    await until(lambda: [order["done"] for order in owner.get(orders)] == [True, True])


async def test_a_seats_view_is_what_its_person_sees_and_looking_leaves_no_trace(server, owner):
    session, link = owner.open(study("watched", top='language = "de"'))
    async with join(f"{link}?id=ann") as ann:
        await ann.answer(await reach(ann, "donation"), 0)
        ask = await reach(ann, "donation")
        await until(lambda: owner.get(f"/sessions/{session}/participants")[0]["present"])
    [person] = owner.get(f"/sessions/{session}/participants")
    [society] = owner.get(f"/sessions/{session}/societies")
    assert [(w["seat"], w["participant"]) for w in society["waiting_for"]] == [
        (person["seat"], person["id"])
    ]
    await until(lambda: not owner.get(f"/sessions/{session}/participants")[0]["present"])
    traces = "SELECT token, seen FROM participants_participant WHERE id = ?"
    before = server.sql(traces, person["id"])
    seat = f"/sessions/{session}/societies/1/seats/{person['seat']}"
    view = owner.get(seat)["view"]
    assert view["history"] == ann.history and view["asks"][0]["show"] == ask.show
    page = owner.http.get(f"/console{seat}/")
    assert ask.field.prompt in words(page) and before[0][0] not in page.text
    assert server.sql(traces, person["id"]) == before


async def test_erased_text_leaves_a_seats_view_that_was_already_read(server, owner):
    session, link = owner.open(study("talk", "human = 2", "", game="bargaining"))
    secret = "my street is Elm Row"

    def choose(ask):
        value = ask.sample()
        if isinstance(ask.field, Form):
            value |= {k: secret for k, f in ask.field.fields.items() if isinstance(f, Text)}
        return secret if isinstance(ask.field, Text) else value

    await asyncio.gather(*(take_part(link, id, choose) for id in "ab"))
    seat = f"/sessions/{session}/societies/1/seats/1"
    assert secret in str(owner.get(seat)) and secret in words(owner.http.get(f"/console{seat}/"))
    pay_by_hand(server, session)
    for person in owner.get(f"/sessions/{session}/participants"):
        erased = owner.api.post(f"/sessions/{session}/participants/{person['id']}/erase")
        assert erased.status_code == 204
    assert secret not in str(owner.get(seat))


async def test_what_could_have_no_effect_is_refused(owner):
    session, link = owner.open(pairs())
    await take_part(link, "shy", lambda ask: False)
    [person] = owner.get(f"/sessions/{session}/participants")
    orders = f"/sessions/{session}/interventions"
    owner.api.post(orders, json={"action": "pause"})
    for order, why in (
        ({"action": "message", "participant": person["id"], "text": "Hello"}, "has left"),
        ({"action": "resume", "amount": -1}, "spending cap"),
    ):
        assert why in owner.api.post(orders, json=order).json()["error"]
    assert [order["action"] for order in owner.get(orders)] == ["pause"]
