"""Consent, quizzes and surveys."""

import asyncio
import hashlib
import json

import pytest

from tests.support.people import finish, knowing_the_rules, reach, study, take_part, wire
from tests.support.providers import StandIn
from tests.support.server import eventually
from torbel.client import join


def opened(server, toml):
    path = server.study(toml)
    session = server.json("open", path)
    return session["session"], session["join_url"], knowing_the_rules(path)


def wrongly(knows):
    def choose(ask):
        if ask.name != "quiz":
            return ask.sample()
        return next(option for option in ask.schema["enum"] if option != knows(ask))

    return choose


async def test_consent_is_stored_with_its_time_version_and_the_hash_of_what_was_shown(server):
    people = 'consent_version = "3b"\nsignals = true\ndropout = "substitute"'
    ethics = '[ethics]\nreference = "IRB 12"\nretention_days = 30'
    session, url = server.open(study("human = 1, random = 5", people=people, more=ethics))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "consent")
        await me.answer(ask, True)
    shown = ask.text.removesuffix(f"\n\n{ask.field.prompt}")
    for notice in ("plays for them", "paste text", "erased 30 days", "IRB 12"):
        assert notice in shown
    [row] = server.export(session)["participants"]
    assert (row["consented"], row["consent_version"]) == ("true", "3b")
    assert row["consent_sha256"] == hashlib.sha256(shown.encode()).hexdigest()
    assert row["consent_at"] >= row["arrived"]


async def test_the_form_names_the_vendors_that_get_text_and_not_a_local_model(torbel):
    with StandIn() as provider:
        torbel.environment |= provider.environment()
        torbel.start()
        agents = '[agents.far]\nmodel = "anthropic:claude-sonnet-4-6"\n'
        agents += f'[agents.near]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        _, url = torbel.open(study("human = 2, far = 2, near = 2", more=agents))
    async with join(f"{url}?id=a") as me:
        assert "providers of AI services: Anthropic." in (await reach(me, "consent")).text


async def test_a_wrong_answer_is_explained_and_every_try_is_logged(server):
    session, url, knows = opened(server, study("human = 1, random = 5", people="quiz = true"))
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "quiz")
        assert "donor" in me.view["instructions"]
        await me.answer(ask, wrongly(knows)(ask))
        again = await reach(me, "quiz")
        assert "A donor loses what they give: 10 − 4 = 6." in again.text
        await me.answer(again, knows(again))
        assert (await finish(me, knows)).outcome == "completed"
    tables = server.export(session)
    tries = [(row["question"], row["attempt"], row["correct"]) for row in tables["quiz"]]
    assert tries == [
        ("1", "1", "false"),
        ("1", "2", "true"),
        ("2", "1", "true"),
        ("3", "1", "true"),
    ]
    assert tables["participants"][0]["quiz_passed"] == "true"


async def test_a_last_wrong_try_is_explained_and_an_unfinished_quiz_is_neither_passed_nor_failed(
    server,
):
    people = "quiz = true\nquiz_attempts = 1"
    session, url, knows = opened(server, study("human = 1, random = 5", people=people))
    async with join(f"{url}?id=a") as me:
        await me.answer(ask := await reach(me, "quiz"), wrongly(knows)(ask))
        assert "A donor loses what they give" in (await reach(me, "explanation")).text
        assert me.view["stage"] == "quiz"
        await me.withdraw()
    assert server.export(session)["participants"][0]["quiz_passed"] == ""


@pytest.mark.parametrize(
    ("rule", "outcome"), [("exclude", "failed_quiz"), ("continue", "completed")]
)
async def test_the_failure_rule(server, rule, outcome):
    people = f'quiz = true\nquiz_failure = "{rule}"'
    session, url, knows = opened(server, study("human = 1, random = 5", people=people))
    assert (await take_part(url, "a", wrongly(knows))).outcome == outcome
    tables = server.export(session)
    [row] = tables["participants"]
    assert (row["quiz_passed"], bool(row["society"])) == ("false", rule == "continue")
    assert tables["payments"][0]["base"] == "3.00"


async def test_what_differs_by_treatment_follows_seating_and_excludes_no_one(server):
    other = '[[treatments]]\nname = "triple"\nplayers = { human = 1, random = 5 }\n'
    other += "parts.donor.multiplier = 3"
    session, url, knows = opened(
        server, study("human = 1, random = 5", people="quiz = true", more=other)
    )
    async with join(f"{url}?id=a") as me:
        await me.answer(await reach(me, "consent"), True)
        ask = await reach(me, "instructions")
        assert me.view["you"] and ask.seconds_left
        await me.answer(ask, True)
        assert (await finish(me, wrongly(knows))).outcome == "completed"
    tables = server.export(session)
    assert ("**3 times**" in ask.text) == (tables["participants"][0]["treatment"] == "triple")
    assert [row["correct"] for row in tables["quiz"]] == ["false"] * 6
    assert {row["name"] for row in tables["decisions"]} == {"strategy", "donation"}


SURVEY = """
game = "donor"
generations = 1
rounds = 2
[[parts]]
game = "survey"
questions = [
  { name = "age", text = "Your age?", low = 18, high = 99 },
  { name = "hand", text = "Which hand?", options = ["Left", "Right"] },
  { name = "comments", text = "Any comments?" },
]
"""


async def test_people_and_models_take_quiz_and_survey_and_nobody_waits_for_anothers(server):
    with StandIn() as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"\nquiz = true'
        session, url = server.open(study("human = 2, m = 1, cooperator = 3", SURVEY, more=model))
        async with join(f"{url}?id=slow") as slow:
            ask, quick = await asyncio.gather(reach(slow, "survey"), take_part(url, "quick"))
            assert (quick.outcome, slow.view["stage"]) == ("completed", "survey")
            await slow.answer(ask, {"age": "41", "hand": "declined", "comments": "=1+1"})
            await finish(slow)
        playing = "SELECT 1 FROM live_log WHERE session_id = ? AND outcome = ''"
        eventually(lambda: not server.sql(playing, session))
    tables = server.export(session)
    answered = [(row["agent"], row["question"], row["answer"]) for row in tables["surveys"]]
    assert len(answered) == 9
    assert {("human", "age", "41"), ("human", "hand", "declined"), ("m", "hand", "Left")} < set(
        answered
    )
    assert {(row["agent"], row["source"]) for row in tables["quiz"]} == {("m", "model")}
    assert {row["part"] for row in tables["scores"]} == {"1"}


@pytest.mark.parametrize("consented", [True, False])
async def test_signals_are_flags_only_and_need_consent(server, consented):
    session, url = server.open(
        study("human = 1, random = 5", people=f"signals = {json.dumps(consented)}")
    )
    async with join(f"{url}?id=a") as me:
        ask = await reach(me, "strategy")
        async with wire(url, "a") as page:
            for signal in ("paste", "paste", "blur"):
                await page.send(type="signal", ask=ask.id, signal=signal)
            await page.send(type="answer", ask=ask.id, value="Pasted")
            await page.reply()
        assert (await finish(me)).outcome == "completed"
    tables = server.export(session)
    [decision] = [row["decision"] for row in tables["decisions"] if row["chosen"] == "Pasted"]
    flags = [(row["decision"], row["signal"]) for row in tables.get("flags", [])]
    assert flags == ([(decision, "paste"), (decision, "blur")] if consented else [])


@pytest.mark.parametrize(
    ("step", "outcome", "base"),
    [
        ("consent", "declined", "0.00"),
        ("instructions", "withdrew", "0.00"),
        ("donation", "withdrew", "3.00"),
    ],
)
async def test_withdrawal_at_any_point(server, step, outcome, base):
    session, url = server.open(study("human = 1, random = 5"))
    async with join(f"{url}?id=a") as me:
        await reach(me, step)
        await me.withdraw()
        await finish(me)
    [row] = server.export(session)["payments"]
    assert (me.outcome, row["outcome"], row["base"]) == (outcome, outcome, base)
