"""People who play alone and are matched afterwards, on a real server."""

import asyncio
import json
import shutil
from collections import Counter
from decimal import Decimal
from pathlib import Path

from tests.support.clock import skip
from tests.support.crowd import pay_by_hand
from tests.support.own_games import write_game
from tests.support.people import finish, reach, study, take_part, until, within
from tests.support.providers import StandIn, answer
from tests.support.server import eventually
from torbel.client import join

GAMES = Path(__file__).parents[2] / "examples/games"
SURVEY = '[[parts]]\ngame = "survey"\nquestions = [{ name = "why", text = "Why?" }]'
SEALED = 'game = "public_goods"\nrounds = 1\ngroup_size = 2'


def afterwards(server, part, players="human = 2", societies=3, then="", **options):
    if (GAMES / f"{part}.py").exists():
        shutil.copy(GAMES / f"{part}.py", server.folder)
        part = f'game = "{part}.py:{part}"'
    top = f"societies = {societies}"
    return server.open(study(players, f'{part}\nmatch = "afterwards"\n{then}', top, **options))


def saying(**answers):
    return lambda ask: answers[ask.name] if ask.name in answers else ask.sample()


async def last_page(url, id):
    async with join(f"{url}?id={id}") as me:
        return me.view["exit"]


def bonuses(tables):
    return {row["external_id"]: Decimal(row["bonus"]) for row in tables["payments"]}


async def test_a_second_mover_answers_a_stored_move_and_both_are_paid_once(server):
    session, url = afterwards(server, "trust", then=SURVEY)
    sender = await take_part(url, "sender", saying(send=4, survey={"why": "I hoped."}))
    page = sender.view["exit"]
    assert page["lines"] == [["For taking part", "£3.00"], ["Bonus", "to follow"]]
    assert "within 7 days" in page["text"] and not sender.history
    assert "follows when they are matched" in server.json("pay", session)["people"][0]["note"]
    async with join(f"{url}?id=trustee") as trustee:
        ask = await reach(trustee, "return")
        assert ask.field.high == 12 and "You received 12" in json.dumps(trustee.history)
        await trustee.answer(ask, 5)
        await finish(trustee)
    eventually(lambda: server.export(session)["scores"])
    tables = server.export(session)
    assert [(r["society"], r["name"], r["chosen"], r["source"]) for r in tables["decisions"]] == [
        ("1", "send", "4", "human"),
        ("1", "return", "5", "human"),
    ]
    assert "I hoped." in [row["answer"] for row in tables["surveys"]]
    assert bonuses(tables) == {"sender": Decimal("0.15"), "trustee": Decimal("0.23")}
    page = await last_page(url, "sender")
    assert page["total"] == "£3.15" and "to follow" not in str(page)
    assert [message["title"] for message in page["result"]] == ["Points sent", "Points returned"]


async def test_whoever_is_left_over_borrows_a_choice_that_changes_nobody_elses_pay(server):
    session, url = afterwards(server, SEALED, then=SURVEY)
    for id, tokens in (("a", 20), ("b", 20), ("c", 0)):
        me = await take_part(url, id, saying(contribution=tokens))
        assert not me.history, "Nothing of a made-up partner is shown."
    eventually(lambda: server.export(session)["scores"])
    before = bonuses(server.export(session))
    assert server.json("settle", session)["settled"] == 1
    assert server.json("settle", session)["settled"] == 0
    tables = server.export(session)
    assert bonuses(tables) == before | {"c": bonuses(tables)["c"]}
    [borrowed] = [row for row in tables["decisions"] if row["source"] == "borrowed"]
    assert (borrowed["agent"], borrowed["chosen"], borrowed["applied"]) == ("borrowed", "", "20")
    assert borrowed["borrowed_from"] in [row["participant"] for row in tables["payments"][:2]]
    [points] = [r["points"] for r in tables["scores"] if r["society"] == "2" and r["participant"]]
    assert Decimal(points) > 20 and bonuses(tables)["c"] - Decimal(points) * Decimal("0.013") < 0.01
    assert Counter(row["agent"] for row in tables["surveys"]) == {"human": 3}
    assert (await take_part(url, "late")).outcome == "full"
    eventually(lambda: server.sql("SELECT ended FROM live_session WHERE id = ?", session)[0][0])
    server.json("report", session, "--out", "report.html")
    report = (server.folder / "report.html").read_text()
    assert "own choices are one independent observation" in report
    # The three people's own contributions, and not the societies' means of 20 and 0, or 20 and 10.
    assert "only 13.33" in report
    server.json("run", "--reproduce", session, "--out", f"again-{session}")


async def test_with_no_choice_for_the_same_situation_the_usual_bonus_is_paid(server):
    session, url = afterwards(server, "trust")
    for id, sent in (("a", 4), ("b", 0), ("c", 9)):
        await take_part(url, id, saying(send=sent, **{"return": 6}))
    server.json("settle", session)
    tables = server.export(session)
    assert bonuses(tables) == {"a": Decimal("0.16"), "b": Decimal("0.21"), "c": Decimal("0.19")}
    [last] = [row for row in tables["decisions"] if row["agent"] == "borrowed"]
    assert (last["name"], last["source"], last["failure"]) == ("return", "timeout", "nobody")
    page = await last_page(url, "c")
    assert "you get the usual bonus" in page["text"] and "result" not in page
    assert page["lines"][1] == ["The usual bonus", "£0.19"]
    server.json("report", session, "--out", "report.html")
    assert "only 14" in (server.folder / "report.html").read_text(), "The mean of 12 and 16."
    assert server.command("ratings", session).returncode == 0


async def test_someone_who_is_alone_in_a_session_is_not_paid_on_a_default(server):
    session, url = afterwards(server, "trust")
    await take_part(url, "alone", saying(send=10))
    server.json("settle", session)
    # At random, half of ten points is sent and tripled, which leaves each with about 15.
    assert Decimal("0.17") <= bonuses(server.export(session))["alone"] <= Decimal("0.22")


async def test_an_abandoned_seat_is_offered_again_and_no_default_reaches_a_partner(server):
    session, url = afterwards(server, "ultimatum", societies=1)
    async with join(f"{url}?id=gone") as gone:
        await reach(gone, "offer")
    async with join(f"{url}?id=next") as waiting:
        playing = asyncio.create_task(finish(waiting, saying(offer=30)))
        await until(lambda: (waiting.view.get("lobby") or {}).get("waits_for") == "seat")
        skip(server, session, 310)
        await within(playing)
    await take_part(url, "last", saying(accept=True))
    eventually(lambda: server.export(session)["scores"])
    tables = server.export(session)
    assert [row["source"] for row in tables["decisions"]] == ["human", "human"]
    assert [row["outcome"] for row in tables["payments"]] == ["dropped", "completed", "completed"]
    assert list(bonuses(tables).values()) == [0, Decimal("0.91"), Decimal("0.39")]
    assert (await take_part(url, "extra")).outcome == "full"


async def test_a_model_is_a_partner_in_either_role(server):
    with StandIn(handler=lambda request: answer(3)) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        session, url = afterwards(server, "trust", "human = 1, m = 1", 8, more=model)
        for id in "abcdefgh":
            await take_part(url, id, saying(send=2, **{"return": 1}))
        eventually(lambda: len(server.export(session)["scores"]) == 16)
    tables = server.export(session)
    moves = {(row["name"], row["source"], row["chosen"]) for row in tables["decisions"]}
    assert moves == {
        ("send", "human", "2"),
        ("return", "model", "3"),
        ("send", "model", "3"),
        ("return", "human", "1"),
    }
    by_model = {row["decision"] for row in tables["decisions"] if row["source"] == "model"}
    assert {call["decision"] for call in tables["model_calls"]} - {None} == by_model
    assert set(bonuses(tables).values()) == {Decimal("0.15"), Decimal("0.24")}


async def test_a_group_that_has_waited_too_long_is_closed_and_the_session_goes_on(server):
    session, url = afterwards(server, SEALED, "human = 4", people="settle_days = 0.00002")
    await take_part(url, "alone")
    eventually(lambda: bonuses(server.export(session))["alone"])
    assert (await take_part(url, "next")).outcome == "completed"


async def test_erasure_waits_for_the_match_and_then_reaches_both_logs(server):
    session, url = afterwards(server, SEALED, then=SURVEY)
    await take_part(url, "writer", saying(survey={"why": "My name is on this."}))
    pay_by_hand(server, session)
    assert "still to be matched" in server.command("erase", "--id", "writer", "--yes").stderr
    await take_part(url, "other")
    eventually(lambda: server.export(session)["scores"])
    pay_by_hand(server, session)
    server.json("erase", "--id", "writer", "--yes")
    assert "My name" not in str(server.export(session))
    assert not server.sql("SELECT 1 FROM live_text WHERE body LIKE '%My name is on%'")


NOTES = """
    first, second = sorted(table.seats, key=lambda s: table.occupant(s).kind != "{first}")
    table.tell(second, Said(first, await table.ask(first, "note", Text("Write."))))
    table.tell(first, Said(second, await table.ask(second, "reply", Text("Reply."))))
    table.pay(first, 1)
"""


def with_a_model(server, provider, first):
    write_game(server.folder, NOTES.format(first=first), "group=2")
    model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
    return afterwards(server, 'game = "own.py:own"', "human = 1, m = 1", 2, more=model)


def amend(server, session, game, old, new):
    file = server.folder / game
    file.write_text(file.read_text().replace(old, new))
    newest = max(server.folder.glob("study-*.toml"), key=lambda file: file.stat().st_mtime)
    server.json("amend", session, newest)


async def test_erasure_reaches_what_a_model_quoted_while_it_played_alone(server):
    words = "My address is on this note."
    with StandIn(handler=lambda request: answer(f"You said: {words}")) as provider:
        session, url = with_a_model(server, provider, first="person")
        await take_part(url, "quoted", saying(note=words))
        eventually(lambda: server.export(session)["scores"])
    pay_by_hand(server, session)
    server.json("erase", "--id", "quoted", "--yes")
    assert not server.sql("SELECT 1 FROM live_text WHERE body LIKE '%My address is on%'")


async def test_after_an_amendment_a_model_that_moved_first_moves_again(server):
    with StandIn(handler=lambda request: answer("Hello.")) as provider:
        session, url = with_a_model(server, provider, first="model")
        amend(server, session, "own.py", "Reply.", "Please reply.")
        async with join(f"{url}?id=newcomer") as me:
            ask = await reach(me, "reply")
            assert "Please reply." in ask.text
            await me.answer(ask, "Good day.")
            await finish(me)
        eventually(lambda: server.export(session)["scores"])
    assert {row["version"] for row in server.export(session)["decisions"]} == {"2"}


async def test_a_choice_is_borrowed_across_an_amendment(server):
    session, url = afterwards(server, "trust")
    for id in "ab":
        await take_part(url, id, saying(send=4, **{"return": 6}))
    amend(server, session, "trust.py", "How many", "Just how many")
    await take_part(url, "c", saying(send=4))
    server.json("settle", session)
    [last] = [row for row in server.export(session)["decisions"] if row["agent"] == "borrowed"]
    assert (last["version"], last["source"], last["applied"]) == ("2", "borrowed", "6")
