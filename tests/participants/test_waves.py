"""A study that invites back those who finished another."""

import asyncio

import httpx2

from tests.support.crowd import pay_by_hand
from tests.support.people import study, take_part
from tests.support.server import eventually
from torbel.client import join

AGAIN = """
from torbel.engine import *

@game(group=1)
async def again(table, settings):
    "Rules."
    [seat] = table.seats
    known = table.vars(seat)
    said = Phrase("{pet} in {where}", pet=known["pet"], where=known["earlier_treatment"])
    await table.ask(seat, "again", Continue(said))
"""
OTHER = '[[treatments]]\nname = "other"\nplayers = { human = 1 }'
PET = 'game = "survey"\nquestions = [{ name = "pet", text = "Your pet\'s name?" }]'


async def first_wave(server, name):
    toml = study("human = 1", PET, "societies = 2", more=OTHER)
    session, url = server.open(toml.replace('name = "test-', f'name = "{name}" # '))
    await take_part(url, "declines", lambda ask: False)
    for id in ("ann", "ben", "cy", "di"):
        own = {"pet": f"Pet of {id}"}
        await take_part(url, id, lambda ask, own=own: own if ask.name == "survey" else True)
    eventually(lambda: server.sql("SELECT ended FROM live_session WHERE id = ?", session)[0][0])
    return session


def second_wave(server, after, window=""):
    (server.folder / "again.py").write_text(AGAIN)
    wave = f'[wave]\nafter = "{after}"\nvars = {{ pet = "Rex" }}\n{window}\n{OTHER}'
    return study("human = 1", 'game = "again.py:again"', more=wave)


async def come_back(link):
    async with join(link) as me:
        return [ask.text async for ask in me if await me.answer(ask, True) and ask.name == "again"]


async def test_finishers_come_back_with_their_treatment_and_their_variables(server):
    first = await first_wave(server, "pets")
    before = {row["external_id"]: row for row in server.export(first)["payments"]}
    misspelt = second_wave(server, "pets").replace("vars = {", "vars = { pte = 1,")
    assert "4 have no value for 'pte'" in server.command("open", server.study(misspelt)).stderr
    second, url = server.open(second_wave(server, "pets"))
    links = server.json("recruit", second)["links"]
    assert list(links) == ["ann", "ben", "cy", "di"]
    for link in (url, f"{url}?id=ann", f"{url}?id=declines", links["ann"].replace("ann", "ben")):
        assert httpx2.post(link).status_code == 403
    back = ["di", "ann", "cy"]
    seen = await asyncio.gather(*(come_back(links[id]) for id in back))
    assert seen == [[f"Pet of {id} in {before[id]['treatment']}"] for id in back]
    server.json("export", first, second, "--out", "waves")
    assert not any(
        id in file.read_text()
        for id in ("declines", "'ben")
        for file in (server.folder / "waves").iterdir()
    )
    waves = server.export(second)["waves"]
    assert [(row["first_participant"], row["returned"]) for row in waves] == [
        (before[id]["participant"], str(id in back).lower()) for id in links
    ]
    assert all(row["treatment"] in ("", row["earlier_treatment"]) for row in waves)
    server.json("report", second, "--out", "waves.html")
    assert "Attrition between waves" in (server.folder / "waves.html").read_text()
    pay_by_hand(server, first)
    erasing = ("erase", "--participant", before["ann"]["participant"], "--yes")
    assert "still owed" in server.command(*erasing).stderr
    pay_by_hand(server, second)
    assert len(server.json(*erasing)["participants"]) == 2
    for session in (first, second):
        tables = str(server.export(session))
        assert "Pet of ann" not in tables and "'ann'" not in tables and "Pet of cy" in tables
    assert len(server.export(second)["waves"]) == 4


async def test_a_wave_keeps_to_its_dates_and_needs_the_one_before(server):
    def refusal(toml):
        return server.command("open", server.study(toml)).stderr

    assert "No session of a study named 'dates'" in refusal(second_wave(server, "dates"))
    await first_wave(server, "dates")
    assert "has passed" in refusal(second_wave(server, "dates", "closes = 2020-01-01T00:00:00Z"))
    renamed = second_wave(server, "dates").replace('"other"', '"else"')
    assert "none named 'other'" in refusal(renamed)
    session, _ = server.open(second_wave(server, "dates", "opens = 2099-05-01T12:00:00+02:00"))
    page = httpx2.get(server.json("recruit", session)["links"]["ann"])
    assert page.status_code == 403 and "2099-05-01 10:00 UTC" in page.text
