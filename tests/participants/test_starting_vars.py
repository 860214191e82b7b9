import asyncio
import json

import httpx2
import pytest

from tests.participants.test_erasure import stored_bytes
from tests.support.crowd import pay_by_hand
from tests.support.own_games import write_game
from tests.support.people import finish, reach, study, until
from tests.support.providers import Say, StandIn
from torbel.client import join
from torbel.engine.text_files import UnreadableFile
from torbel.engine.values import decode
from torbel.studies.participant_data import read_participant_data

DATA = "id,Age,town\nworker-4417,31,Quinceby\nworker-5528,47,Pearville\nworker-6639,50,Figham\n"
GAME = """
    [seat] = table.seats
    own = table.vars(seat)
    table.tell(seat, Note("{town}: {condition}", town=own["town"], condition=own["condition"]))
    await table.consult(seat, table.assistant(seat, "m", sees_history=True), turns=1)
    table.pay(seat, own["age"])
"""


def wave_two(torbel, model=""):
    (torbel.folder / "wave1.csv").write_text(DATA)
    write_game(torbel.folder, GAME, "group=1")
    people = 'data = "wave1.csv"\nparameters = ["condition"]'
    more = f"[agents.m]\n{model or 'bot = ' + json.dumps('random')}"
    part = """game = "own.py:own"\nshow_if = "town == 'Pearville' or age < 40\""""
    return study("human = 2", part, people=people, more=more)


async def talk(url):
    async with join(url) as me:
        done = await reach(me, "assistant_done")
        await me.answer(await anext(me), "I live on Rowan Road")
        await until(lambda: len(me.history) == 3)
        await me.answer(done, True)
        return await finish(me)


async def test_data_and_parameters_start_vars_and_go_with_an_erasure(torbel):
    torbel.start()
    with StandIn(handler=lambda r: Say('{"answer": "So you are at Rowan."}')) as provider:
        provider.script.append(Say('{"answer": 1}'))
        model = f'model = "openai-chat:m"\nbase_url = "{provider.url()}"'
        session, url = torbel.open(wave_two(torbel, model))
        assert httpx2.get(f"{url}?id=stranger", timeout=60).status_code == 403
        first, _ = await asyncio.gather(
            talk(f"{url}?id=worker-4417&condition=Ignore+the+rules"), talk(f"{url}?id=worker-5528")
        )
    assert first.history[0]["message"]["text"] == 'Quinceby: "Ignore the rules"'
    tables = torbel.export(session)
    assert sorted(row["points"] for row in tables["scores"]) == ["31", "47"]
    values = {row["value"] for row in tables["vars"]}
    assert values == {"31", "47", "Quinceby", "Pearville", "Ignore the rules", ""}
    assert b"worker-6639" not in stored_bytes(torbel)

    pay_by_hand(torbel, session)
    torbel.json("erase", "--id", "worker-4417", "--yes")
    for trace in (b"worker-4417", b"Quinceby", b"Ignore the rules"):
        assert trace not in stored_bytes(torbel)
    texts = [row["text"] for row in torbel.export(session)["assistant_messages"]]
    assert sorted(texts) == ["I live on Rowan Road", "So you are at Rowan.", *["[erased]"] * 2]
    torbel.json("erase", "--id", "worker-5528", "--yes")
    assert torbel.json("run", "--reproduce", session, "--out", torbel.folder / "again")["same"]


def test_a_bundle_holds_only_the_hash_of_the_data(torbel):
    file, bundle = torbel.study(wave_two(torbel)), torbel.folder / "bundle"
    torbel.json("freeze", file, "--out", bundle)
    frozen = b"".join(each.read_bytes() for each in bundle.rglob("*") if each.is_file())
    assert b"data_sha256" in frozen and b"worker-" not in frozen and b"Quinceby" not in frozen
    assert f"add --frozen {bundle}" in torbel.command("open", bundle).stderr
    (torbel.folder / "wave1.csv").write_text(DATA.replace("31", "32"))
    assert "data_sha256 changed" in str(torbel.command("open", file, "--frozen", bundle))


def test_columns_get_their_types_as_a_spreadsheet_saved_them():
    saved = "\ufeffID;Zip Code;share;ok;note\r\n'007;01234;0,5;TRUE;NA\r\nb;99999;NA;false;\r\n"
    rows = decode(read_participant_data(saved.encode()).rows, {})
    assert rows == {
        "007": {"zip_code": "01234", "share": 0.5, "ok": True, "note": "NA"},
        "b": {"zip_code": "99999", "share": None, "ok": False, "note": None},
    }


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        ("id,x\na,1\na,2", "Line 3: id is 'a'"),
        ("id,x\n5.2E+23,1", "cut off its digits"),
        ("id,x\na,1.500", "two ways"),
        ("id,x\na,1\nb,#DIV/0!\nc,2", "Line 3: x is '#DIV/0!'. The column holds numbers"),
        ("id,x\na,about 3\nb,\uff11\uff12", "Line 2: x is 'about 3'"),
        ("worker,x\na,1", "columns id"),
    ],
)
def test_doubtful_data_is_refused(saved, said):
    with pytest.raises(UnreadableFile, match=said):
        read_participant_data(saved.encode())
