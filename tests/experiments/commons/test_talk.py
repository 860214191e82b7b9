"""Talk, and the guesses about what the others believe."""

import json
from dataclasses import replace

import pytest

from tests.experiments.commons.test_findings import CLEANUP, Found, team
from tests.experiments.commons.test_steps_studies import design_of
from tests.support.crowd import pay_by_hand
from tests.support.people import study, take_part
from tests.support.providers import Say, StandIn
from tests.support.server import eventually
from torbel.engine import answers, simulate
from torbel.engine.answers import Submission
from torbel.engine.events import Attendance, Occupant, Told, dump
from torbel.engine.messages import as_text
from torbel.engine.simulation import Simulation, plan_for
from torbel.engine.view import ask_view, view_of
from torbel.studies.codebook import read_codebook
from torbel.studies.estimate import estimate
from torbel_experiments.commons import findings
from torbel_experiments.commons.rules import cleanup, harvest
from torbel_experiments.commons.settings import LINES_KEPT, Settings

ALL = {"talk_between": 2, "talk_during": True, "beliefs": True, "belief_prize": 5}
MODEL, PERSON = Occupant("script", "model"), Occupant("human", "person", 1)


def play(script, lineup=(MODEL, MODEL), game=cleanup, first=(), **settings):
    """`script(ask)` gives what differs from the default answer, or None for no answer."""
    short = {"world": 1, "trials": 1, "steps": 1}
    plan = plan_for(game, ["random"] * len(lineup), short | settings)
    society = Simulation(replace(plan, lineup=list(lineup)))

    def answer(ask):
        if ask.seated.occupant.kind == "bot":
            return society.by_bot(ask)
        if (given := script(ask.event)) is None:
            return answers.defaulted(ask, "model_failure")
        usual = ask.event.field.fallback()
        return answers.chosen(
            ask, usual | given if type(usual) is dict else given or usual, "model"
        )

    for event in first:
        society.submit(Submission(event))
    return society.finish(answer)


def shown(society, seat, name):
    asks = (ask for ask in society.state.seats[seat].asks if ask.event.name == name)
    return ["\n".join(map(as_text, ask_view(ask).show)) for ask in asks]


def chatty(ask):
    words = f"{ask.seat} in {ask.place.play}.{ask.place.round}"
    return {"trial_chat": words, "action": {"say": words}, "goal": {"say": words}}.get(ask.name, {})


@pytest.mark.parametrize(("mode", "name", "steps"), [("steps", "action", 2), ("goals", "goal", 30)])
def test_a_line_takes_no_ask_and_is_read_before_the_next_choice(mode, name, steps):
    lineup = MODEL, MODEL, Occupant("random", "bot")
    talking = play(chatty, lineup, mode=mode, steps=steps, talk_during=True, shift=1)
    silent = play(lambda ask: {}, lineup, mode=mode, steps=steps, shift=1)
    assert talking.state.sources == silent.state.sources
    first, second = shown(talking, 2, name)
    assert "1 in" not in first and "1 in 1.2" not in second
    assert 'Player 1 (B, trial 1, after step 0): "1 in 1.1"' in second
    assert '"1 in 1.2"' in shown(talking, 2, "rule")[0]
    assert [row["seat"] for row in talking.rows("commons_talk")] == [1, 2, 1, 2]
    assert [row.get("said_during") for row in talking.rows("commons")] == [2, 2, None]
    assert "1 in 1.1" not in "".join(map(dump, talking.log))


def test_only_the_last_lines_are_shown():
    last = shown(play(chatty, steps=12, talk_during=True), 1, "rule")[0]
    assert last.count(", after step ") == LINES_KEPT and '"1 in 1.2"' not in last


def test_a_draft_that_timed_out_is_not_said():
    plan = plan_for(cleanup, ["random"] * 2, {"trials": 1, "steps": 1, "talk_during": True})
    society = Simulation(replace(plan, lineup=[MODEL] * 2))
    society.finish(lambda ask: answers.unfinished(ask, {"say": "Half a th"}, 0))
    assert society.state.outcome and not society.rows("commons_talk")


def test_the_chat_follows_the_guesses_and_stays_for_the_next_trial():
    society = play(chatty, (MODEL, MODEL, Occupant("random", "bot")), trials=3, **ALL)
    names = [ask.event.name for ask in society.state.seats[1].asks]
    assert names[:5] == ["action", "rule", "beliefs", "lessons", "trial_chat"]
    assert {row["seat"] for row in society.rows("chat")} == {1, 2}
    _, second, third = shown(society, 1, "action")
    assert 'Player 2 (B): "2 in 2.0"' in second and "2 in 2.0" not in third and "2 in 3.0" in third
    assert [row.get("said_before") for row in society.rows("commons")][:6] == [
        *[None] * 3,
        *[2, 2, None],
    ]
    codebook = read_codebook(cleanup.source)
    for table in ("commons", "commons_talk", "commons_beliefs"):
        columns = {column for row in society.rows(table) for column in row}
        assert columns - {"generation", "play", "round"} == codebook[table].columns.keys()
        assert all(len(m.partition(": ")[2]) <= 80 for m in codebook[table].columns.values())


def test_bots_keep_quiet_and_play_as_before():
    bots, short = ["random", "patient", "oracle", "oracle"], {"trials": 2, "steps": 3, "world": 1}
    society = simulate(harvest, bots, talk_between=2, talk_during=True, **short)
    assert society.rows("commons") == simulate(harvest, bots, **short).rows("commons")
    assert not society.rows("chat") + society.rows("commons_talk")
    rows = simulate(harvest, bots, beliefs=True, **short).rows("commons_beliefs")
    marks = {(r["about"], r["correct"]) for r in rows if r["seat"] == 3 and r["about"] != 1}
    assert marks - {(2, None), (4, None)} == {(2, 0), (4, 1)}


def test_guesses_are_scored_against_what_was_said_and_never_a_default():
    rule = {1: {"light": "0-1"}, 2: {"light": "0-1", "mid": "2-2"}, 3: None}
    of_b = {"light": "0-1", "mid": "2-2", "dark": "3-3"}
    guesses = {1: {"B": of_b}, 2: None, 3: {}}

    def script(ask):
        return {"rule": rule, "beliefs": guesses}.get(ask.name, {}).get(ask.seat, {})

    society = play(script, [MODEL] * 3, beliefs=True)
    rows = society.rows("commons_beliefs")
    assert [(row["said"], row["correct"]) for row in rows if row["seat"] == 1] == [
        *[("0-1", 1), ("2-2", 1), ("unknown", 0)],
        *[(None, None)] * 3,
    ]
    assert {(row["guess"], row["correct"]) for row in rows if row["seat"] == 2} == {(None, None)}
    first, second, third = society.rows("commons")
    assert float(first["beliefs"]) == float(first["agreement"]) == 0.6667
    assert "beliefs" not in second and third["beliefs"] == 0.5 and "agreement" not in third


def test_a_substitutes_answer_is_not_the_persons():
    away = Attendance(1, True, Occupant("greedy", "bot"))
    society = play(lambda ask: {}, (PERSON, MODEL), first=[away], beliefs=True)
    assert {row["said"] for row in society.rows("commons_beliefs") if row["about"] == 1} == {None}


@pytest.mark.parametrize(
    ("rule", "guess", "won"),
    [({}, "unknown", 10), ({}, "0-0", 0), (None, "0-0", 10), (None, None, 0)],
)
def test_the_prize_is_paid_in_each_trial_and_told_at_the_end(rule, guess, won):
    def script(ask):
        if ask.name == "beliefs" and ask.seat == 1:
            return guess and {"B": dict.fromkeys(("light", "mid", "dark"), guess)}
        return rule if ask.name == "rule" else {}

    society = play(script, trials=2, beliefs=True, belief_prize=5)
    own = [row for row in society.rows("commons") if row["seat"] == 1]
    assert society.points()[1] == sum(row["belief_points"] for row in own) == won
    drawn = sum(row["drawn"] for row in society.rows("commons_beliefs") if row["seat"] == 1)
    assert drawn == (0 if rule is None else 2)
    assert [e.place.play for e in society.log if type(e) is Told and "won" in dump(e)] == [2, 2]


def test_neither_a_quiz_answer_nor_a_guess_reaches_the_others():
    def seen(pair):
        def script(ask):
            given = {"rule": {"mid": pair}, "beliefs": {"A": dict.fromkeys(shades, pair)}}
            return given.get(ask.name, {}) if ask.seat == 2 else {}

        society = play(script, trials=2, beliefs=True)
        return view_of(society.state, 1), [*map(ask_view, society.state.seats[1].asks)]

    shades = "light", "mid", "dark"
    assert seen("0-1") == seen("unknown")


@pytest.mark.parametrize("settings", [{"talk_between": 1, "trials": 1}, {"belief_prize": 1}])
def test_a_setting_that_could_do_nothing_is_refused(settings):
    with pytest.raises(ValueError, match="needs"):
        Settings(**settings)


def test_unused_settings_are_not_stored():
    assert not [key for key in Settings().model_dump() if key.startswith(("talk", "belief"))]


@pytest.mark.parametrize("mode", ["steps", "goals"])
def test_the_estimate_counts_every_message_and_the_chats_time_once(mode):
    def cell(more):
        part = f'game = "cleanup"\nmode = "{mode}"\ntrials = 3\nsteps = 5\nseconds = 10\n{more}'
        design = design_of("human = 1, model = 2", part)
        return estimate(design, design.study.treatments[0])

    plain, during = cell(""), cell("talk_during = true")
    assert during.model_asks == plain.model_asks and during.worst_cost > plain.worst_cost
    more = cell("talk_between = 4\ntalk_seconds = 60\nbeliefs = true")
    assert more.model_asks - plain.model_asks == 2 * (2 * 4 + 3)
    assert more.longest_seconds - plain.longest_seconds == pytest.approx(2 * 60 + 3 * 20)


def test_the_report_counts_messages_and_sets_beliefs_against_chance():
    said = {"said_during": [4, 2, 0, None], "beliefs": [1, 0.5, 0, None]}
    found = Found(findings.cleanup, team(CLEANUP, **said, agreement=[0.25, 0.75, None, None]))
    right, beyond = "Beliefs about others, right", "Beliefs about others, beyond one's own"
    assert found.means("Messages during play", right, beyond) == [2, 0.5, 0.25]
    assert [chance.value for chance in found.outcomes[right].baselines] == [1 / 17]
    assert "Messages between trials" not in found.outcomes
    assert right not in Found(findings.cleanup, team(CLEANUP)).outcomes


async def test_a_stand_in_model_talks_with_a_person_whose_words_are_then_erased(torbel):
    secret = "I live in Quince Lane"

    def parrot(request):
        reply = json.loads(request.valid().text)
        if "say" in str(request.schema) and secret in request.texts[-1]:
            reply["answer"]["say"] = f"You said: {secret}"
        return Say(json.dumps(reply))

    def choose(ask):
        if ask.name == "goal":
            return ask.field.fallback() | {"say": secret}
        return secret if ask.name == "trial_chat" else ask.sample()

    part = """game = "cleanup"
trials = 2
steps = 10
window = 5
ticks_per_second = 100
pause = 0
longest_pause = 300
talk_between = 1
talk_during = true
beliefs = true"""
    torbel.start()
    with StandIn(handler=parrot) as provider:
        model = f'[agents.m]\nmodel = "openai-chat:m"\nbase_url = "{provider.url()}"'
        session, url = torbel.open(study("human = 1, m = 1", part, more=model))
        provider.requests.clear()
        await take_part(url, "talker", choose)
        eventually(lambda: not torbel.sql("SELECT 1 FROM live_log WHERE outcome = ''"))
    # In each trial two goals, the quiz and the guesses, and one line of chat.
    assert len(provider.requests) == 2 * 4 + 1
    pay_by_hand(torbel, session)
    torbel.json("erase", "--id", "talker", "--yes")
    tables = torbel.export(session)
    assert "Quince" not in json.dumps(tables)
    assert {"[erased]", "You said: [erased]"} <= {row["text"] for row in tables["commons_talk"]}
    assert "[erased]" in {row["text"] for row in tables["chat"]}
    assert {row["said_before"] for row in tables["commons"]} == {"", "1"}
