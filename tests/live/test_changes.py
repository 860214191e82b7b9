"""A session that is amended, and grows, while people play."""

import asyncio
from collections import Counter
from datetime import UTC, datetime, timedelta

from tests.support.people import finish, reach, study, take_part, until
from torbel.client import join

# How often a server looks at its sessions' rows.
SWEEP_SECONDS = 0.25

GAME = """
from words import QUESTION
from torbel.engine import *

@game(group=2)
async def gift(table, settings):
    "Give as you {like}."
    for _ in table.rounds(2):
        given = await table.ask_all("give", Integer(QUESTION, 0, {most}, default=0))
        for seat in table.seats:
            table.pay(seat, given[seat])
"""
SECOND = '[[treatments]]\nname = "other"\nplayers = { human = 2 }'


def write(torbel, like="lkie", question="How mcuh?", most=9):
    (torbel.folder / "gift.py").write_text(GAME.format(like=like, most=most))
    (torbel.folder / "words.py").write_text(f"QUESTION = {question!r}")


def noting(seen, me):
    def choose(ask):
        assert not me.view["paused"]
        seen.append(ask.text)
        return ask.sample()

    return choose


async def test_a_typo_is_mended_and_ten_places_are_added_and_no_game_pauses(torbel):
    torbel.start()
    write(torbel)
    file = torbel.study(study("human = 2", 'game = "gift.py:gift"', more=SECOND))
    torbel.json("freeze", file, "--out", "bundle")
    opened = torbel.json("open", file, "--frozen", "bundle")
    session, url = opened["session"], opened["join_url"]
    old, waited, new = [], [], []
    async with join(f"{url}?id=a") as a, join(f"{url}?id=b") as b, join(f"{url}?id=c") as c:
        first = await asyncio.gather(reach(a, "give"), reach(b, "give"))
        waiting = asyncio.create_task(finish(c, noting(waited, c)))
        await until(lambda: c.view["stage"] == "lobby")
        write(torbel, "like", "How much?")
        assert torbel.json("amend", session, file)["version"] == 2
        assert torbel.json("amend", session, file)["changes"] == []
        assert torbel.json("add", session, "--places", 10)["places"] == 12
        torbel.kill()
        await asyncio.to_thread(torbel.start)
        for me, ask in zip((a, b), first, strict=True):
            await me.answer(ask, 1)
        await asyncio.gather(finish(a, noting(old, a)), finish(b, noting(old, b)))
        async with join(f"{url}?id=d") as d:
            await asyncio.gather(finish(d, noting(new, d)), waiting)
    assert "How mcuh?" in old and "How much?" not in old
    assert "lkie" not in str(new) and "mcuh" not in str([new, waited])
    assert [("lkie" in text, "not worded as" in text) for text in waited if "Give as" in text] == [
        (True, False),
        (False, True),
    ]
    people = await asyncio.gather(*(take_part(url, f"more-{n}") for n in range(12)))
    assert {me.outcome for me in people} == {"completed"}
    tables = torbel.export(session)
    societies = {(r["society"], r["treatment"], r["version"]) for r in tables["decisions"]}
    assert Counter(name for _, name, _ in societies) == {"only": 4, "other": 4}
    assert Counter(version for _, _, version in societies) == {"1": 1, "2": 7}
    assert {row["source"] for row in tables["decisions"]} == {"human"}
    assert [row["action"] for row in tables["interventions"]] == ["amend", "add_places"]
    assert not torbel.sql("SELECT 1 FROM live_log WHERE fault != ''")
    torbel.json("report", session, "--out", "report.html")
    report = (torbel.folder / "report.html").read_text()
    assert "Amended in version 2: the instructions" in report and "add places (10)" in report
    torbel.json("run", "--reproduce", session, "--out", "again")


def test_only_wording_can_be_amended(server):
    write(server)
    toml = study("human = 2", 'game = "gift.py:gift"')
    session, _ = server.open(toml)
    for changed, key in (
        (toml.replace('"0.013"', '"0.02"'), "payment.per_point"),
        (toml + "seconds = 5", "settings.only[1].seconds"),
        (toml.replace("seed = 1", "seed = 1\nsocieties = 5"), "torbel add"),
    ):
        assert key in server.command("amend", session, server.study(changed)).stderr
    write(server, most=10)
    assert "code.gift.py" in server.command("amend", session, server.study(toml)).stderr
    assert "from 1 to 5000" in server.command("add", session, "--places", 0).stderr
    assert not server.export(session)["interventions"]


async def test_a_full_session_takes_people_again(server):
    session, url = server.open(study("human = 1, random = 3"))
    async with join(f"{url}?id=a") as a:
        ask = await reach(a, "strategy")
        assert (await take_part(url, "b")).outcome == "full"
        server.json("add", session, "--societies", 1)
        await asyncio.sleep(4 * SWEEP_SECONDS)
        assert (await take_part(url, "c")).outcome == "completed"
        await a.answer(ask, ask.sample())


def test_places_that_are_added_to_appointments_go_to_the_times_still_to_come(server):
    times = [(datetime.now(UTC) + timedelta(hours=hours)).isoformat() for hours in (-1, 2, 3)]
    top = f"societies = 3\nappointments = {{ times = [{', '.join(times)}], spare = 0 }}"
    session, _ = server.open(study("human = 2", 'game = "public_goods"\ngroup_size = 2', top))
    server.json("add", session, "--places", "8")
    code = (
        "from torbel.sessions.appointments import *\n"
        f"plan = design_of({session!r}).study.appointments\n"
        f"print([slot.places for slot in slots(Session.objects.get(pk={session!r}), plan)])"
    )
    assert server.command("shell", "-v", "0", "-c", code).stdout.strip() == "[2, 6, 6]"
