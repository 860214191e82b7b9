"""A German session on a real server, with a stand-in for the model's provider."""

import hashlib

import httpx2
import pytest

from tests.support.people import finish, reach, study
from tests.support.providers import Say, StandIn, answer
from torbel.client import Rejected, join

PART = """game = "donor"
generations = 1
strategies = false
plays = 1
rounds = 2
allow_repeats = true
endowment = 2000"""


async def test_from_consent_to_exit_in_german(torbel):
    with StandIn() as provider:
        torbel.start()
        more = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        toml = study("human = 1, m = 1", PART, 'language = "de"', "signals = true", more)
        session, url = torbel.open(toml)
        provider.requests.clear()
        provider.script = [Say("?"), answer("1")]
        enter = httpx2.get(url).text
        assert 'lang="de"' in enter and "Beginnen" in enter
        assert "unvollständig" in httpx2.get(f"{url}?id=").text
        assert "没有内容" in httpx2.get(f"{url}x/y", headers={"Accept-Language": "zh-CN,en"}).text

        async with join(f"{url}?id=a") as me:
            consent = await reach(me, "consent")
            assert (me.view["language"], consent.field.yes) == ("de", "Ich willige ein")
            await me.answer(consent, True)
            gift = await reach(me, "donation")
            assert "Das Geberspiel" in me.view["instructions"]
            with pytest.raises(Rejected, match="auf zwei Arten"):
                await me.answer(gift, "1.250")
            await me.answer(gift, "1.250,5")
            await finish(me)

    page = me.view["exit"]
    assert page["heading"] == "Vielen Dank für Ihre Teilnahme"
    assert page["lines"][0] == ["Für die Teilnahme", "3,00\u00a0£"]
    assert "zu je 0,013\u00a0£, bis zum Höchstbetrag" in page["lines"][1][0]
    first, again = provider.requests
    assert "Wie viel geben Sie an Spieler" in first.texts[-1]
    assert "nicht verwendbar. Die Antwort war kein einzelnes JSON-Objekt." in again.texts[-1]

    tables = torbel.export(session)
    assert [row["chosen"] for row in tables["decisions"] if row["agent"] == "human"] == ["1250.5"]
    [person] = tables["participants"]
    form = consent.text.removesuffix(f"\n\n{consent.field.prompt}")
    assert "Text einfügen" in form
    assert person["consent_sha256"] == hashlib.sha256(form.encode()).hexdigest()
    assert person["disclosure"].startswith("Wer mitspielt, Sie mitgezählt:\n- Menschen: 1")


def test_an_error_page_is_in_the_browsers_language(server):
    german = {"Accept-Language": "de"}
    stale = httpx2.post(f"{server.url}/console/sign-in/", headers=german, timeout=60)
    assert stale.status_code == 403 and "Formular ist veraltet" in stale.text
