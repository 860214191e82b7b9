"""Societies that go on after their people have left, or that were there before them."""

import json

from tests.support.clock import skip
from tests.support.crowd import pay_by_hand
from tests.support.people import finish, reach, study, until
from tests.support.providers import StandIn, answer
from tests.support.server import eventually
from torbel.client import join

DONOR = 'game = "donor"\nrounds = 2\nplays = 1\n'
SURVEY = '[[parts]]\ngame = "survey"\nquestions = [{ name = "why", text = "Why?" }]'


def model(provider):
    return f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\nmemory = "full"'


def replying(request):
    prompt = "".join(request.texts)
    writes = prompt.rfind("Write your strategy") > prompt.rfind("How much do you give")
    return answer("A model's own plan." if writes else 1)


async def test_five_generations_pass_a_strategy_on_and_an_abandoned_one_is_played_again(server):
    with StandIn(handler=replying) as provider:
        part = f"{DONOR}generations = 5\nchain = true\n{SURVEY}"
        session, url = server.open(study("human = 1, m = 3", part, more=model(provider)))
        for generation in range(1, 6):
            if generation == 3:
                async with join(f"{url}?id=gone") as gone:
                    await gone.answer(await reach(gone, "strategy"), "Never to be read.")
                    await gone.withdraw()
            async with join(f"{url}?id=person-{generation}") as me:
                ask = await reach(me, "strategy")
                assert ask.place.generation == generation and "Never to be" not in ask.text
                assert (f"Plan of person {generation - 1}." in ask.text) == (generation > 1)
                assert not me.history, "Nothing that the last person was told is theirs."
                await me.answer(ask, f"Plan of person {generation}.")
                assert (await finish(me)).outcome == "completed"
        eventually(lambda: server.sql("SELECT ended FROM live_session WHERE id = ?", session)[0][0])
    tables = server.export(session)
    lineage = tables["lineage"]
    assert {(row["chain"], row["abandoned"]) for row in lineage} == {("1", "false")}
    for generation in range(2, 6):
        before, now = (
            [r for r in lineage if r["generation"] == str(g)] for g in (generation - 1, generation)
        )
        survivors = {r["player"] for r in before if r["survived"] == "true" and r["agent"] == "m"}
        assert survivors == {r["player"] for r in now if r["born"] != str(generation)}
        assert all(row["strategy"] for row in now)
    assert len({row["player"] for row in lineage if row["agent"] == "human"}) == 5
    assert len(tables["surveys"]) >= 5
    assert {r["generation"] for r in tables["decisions"] if r["abandoned"] == "true"} == {"3"}
    points = {r["participant"]: float(r["points"]) for r in tables["scores"] if r["participant"]}
    for row in (row for row in tables["payments"] if row["outcome"] == "completed"):
        assert 0 <= float(row["bonus"]) - points[row["participant"]] * 0.013 < 0.0101
    later = [json.dumps(c["prompt"]) for c in tables["model_calls"] if c["society"] == 2]
    assert any("generation 1 of 5" in prompt for prompt in later), "A survivor remembers."
    server.json("report", session, "--out", "chain.html")
    assert "A whole chain is one" in (server.folder / "chain.html").read_text()
    assert "Plan of person 1." in str(later)
    pay_by_hand(server, session)
    server.json("erase", "--id", "person-1", "--yes")
    tables = str(server.export(session))
    assert "Plan of person 1." not in tables and "Plan of person 2." in tables


async def test_the_seat_of_someone_who_vanishes_goes_to_whoever_waits(server):
    part = f"{DONOR}generations = 2\nchain = true\nseconds = 20"
    session, url = server.open(study("human = 1, random = 3", part))
    async with join(f"{url}?id=gone") as gone:
        await reach(gone, "strategy")
    async with join(f"{url}?id=next") as me:
        await me.answer(await reach(me, "instructions"), True)
        await until(lambda: skip(server, session, 10) or me.view["stage"] == "play")
        assert me.view["place"]["generation"] == 1


async def test_people_enter_a_stored_society_beside_a_twin_that_goes_on_without_them(server):
    with StandIn(handler=replying) as provider:
        agents = model(provider)
        stored = server.run(study("m = 4", f"{DONOR}generations = 3", "societies = 4", more=agents))
        source = stored["scores"][0]["session"]
        top = f'societies = 4\ncontinues = {{ session = "{source}", generation = 3 }}'
        twin = f'{agents}\n[[treatments]]\nname = "twin"\nplayers = {{ m = 4 }}'
        toml = study("human = 1, m = 3", f"{DONOR}generations = 4", top, more=twin)
        for wrong, said in (
            (toml.replace("human = 1, m = 3", "human = 3, m = 1"), "at most 2"),
            (toml.replace("societies = 4", "societies = 5"), "has 4 that finished"),
            (toml.replace("openai-chat:m", "openai-chat:other"), "Seat the same one"),
        ):
            assert said in server.command("open", server.study(wrong)).stderr
        session, url = server.open(toml)
        for id in "abcd":
            async with join(f"{url}?id={id}") as me:
                ask = await reach(me, "strategy")
                assert ask.place.generation == 3 and "A model's own plan." in ask.text
                await me.answer(ask, "Mine.")
                await finish(me)
        eventually(lambda: server.sql("SELECT ended FROM live_session WHERE id = ?", session)[0][0])
    tables = server.export(session)
    assert {row["generation"] for row in tables["decisions"]} == {"3", "4"}
    for society in "1234":
        then = [r for r in stored["lineage"] if (r["society"], r["generation"]) == (society, "2")]
        survivors = {(r["seat"], r["player"], r["born"]) for r in then if r["survived"] == "true"}
        for treatment in ("only", "twin"):
            now = [
                r
                for r in tables["lineage"]
                if (r["continues"], r["treatment"]) == (society, treatment)
            ]
            kept = {(r["seat"], r["player"], r["born"]) for r in now if int(r["born"]) < 3}
            assert kept == survivors
    assert any("generation 2 of 3" in json.dumps(call["prompt"]) for call in tables["model_calls"])
    server.json("report", session, "--out", "twins.html")
    report = (server.folder / "twins.html").read_text()
    assert "m (model) only" in report and "4, paired" in report
