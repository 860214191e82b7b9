"""`torbel otree` against a real oTree server, checked by oTree's own export."""

import csv
import json
import os
import signal
from decimal import Decimal, InvalidOperation
from pathlib import Path

import pytest

from tests.otree.serving import KEY, OTree
from tests.support.ports import free_port
from tests.support.providers import Fail, Say, StandIn, answer
from tests.support.server import Torbel, eventually

ADAPTER = Path(__file__).with_name("adapter.py")
CHECKED = answer(1)


@pytest.fixture(scope="module")
def otree(tmp_path_factory):
    server = OTree(tmp_path_factory.mktemp("otree"))
    try:
        server.start()
        yield server
    finally:
        server.stop()


class Bridge:
    def __init__(self, folder, url):
        self.torbel, self.url = Torbel(folder, OTREE_REST_KEY=KEY), url
        self.torbel.takes_shortcuts = False
        self.out = folder / "out"
        self.process = None

    def words(self, options, *more):
        seed = [] if "--resume" in options else ["--seed", 1]
        return ["otree", self.url, "--out", self.out, *seed, *options.split(), *more]

    def run(self, options, *more, code=0):
        done = self.torbel.command(*self.words(options, *more), "--json")
        assert done.returncode == code and "Traceback" not in done.stderr, done.stderr
        assert KEY not in done.stdout + done.stderr
        return json.loads(done.stdout)

    def start(self, options, *more):
        """Returns the session and the people's links, once they are printed."""
        self.torbel.takes_shortcuts = True
        self.process = self.torbel.launch(self.words(options, *more), "bridge")
        assert self.torbel.first_line(self.process, "bridge"), self.said
        seating = json.loads((self.out / "session.json").read_text())["seating"]
        links = list(filter(None, [*seating["links"].values(), seating["join_url"]]))
        assert all(link in self.said for link in links)
        return seating["session"], links

    @property
    def said(self):
        return "".join((self.torbel.folder / f"bridge.{end}").read_text() for end in ("out", "log"))

    def rows(self, name):
        with (self.out / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file) if name.endswith("csv") else map(json.loads, file))

    def answers(self, *columns):
        rows = (row for row in self.rows("answers.csv") if row["source"] != "platform")
        return [tuple(row[column] for column in columns) for row in rows]

    def waits_at(self, page):
        pages = self.out / "pages.csv"
        eventually(lambda: pages.exists() and f",{page}," in pages.read_text(), 120)


@pytest.fixture
def bridge(tmp_path, otree):
    bridge = Bridge(tmp_path, otree.url)
    yield bridge
    if bridge.process:
        bridge.process.kill()
        bridge.process.wait()


def model_at(stand_in):
    return f"--model openai-chat:stand-in --base-url {stand_in.url()}"


def alike(text):
    words = {"true": "1", "false": "0", "none": ""}
    text = " ".join(words.get(text.lower(), text).split())
    try:
        return Decimal(text)
    except InvalidOperation:
        return text


def assert_exported(bridge, export):
    """Every accepted answer is in oTree's export. Returns how many there are."""
    rows = {row["participant.code"]: row for row in export}
    given = bridge.answers("outcome", "participant", "app", "field", "value")
    accepted = [row[1:] for row in given if row[0] == "accepted"]
    for code, app, field, value in accepted:
        theirs = rows[code][f"{app}.1.{'group' if app == 'trust' else 'player'}.{field}"]
        assert alike(theirs) == alike(value.removeprefix("'")), field
    return len(accepted)


def test_bots_finish_three_apps_and_are_labelled(otree, bridge):
    result = bridge.run("--config all --seats 4")
    export = otree.export(result["session"])
    assert [agent["state"] for agent in result["agents"]] == ["parked"] * 4
    assert result["sources"] == {"bot": 12}
    assert assert_exported(bridge, export) == 4 * (1 + 1 + 16)
    assert [(row["participant.code"], row["participant.label"], "bot") for row in export] == [
        (row["participant"], row["label"], row["kind"]) for row in bridge.rows("agents.csv")
    ]
    assert export[2]["participant.label"] == "torbel_bot_3"
    columns = ("participant.torbel_agent", "participant._current_page_name")
    assert {tuple(map(row.get, columns)) for row in export} == {("bot", "Thanks")}
    assert {row["survey.1.player.version"] for row in export} == {"b"}
    assert not bridge.torbel.home.exists()
    assert not any(KEY in file.read_text() for file in bridge.out.iterdir())
    assert "holds a run" in bridge.run("--config all --seats 4", code=1)["error"]


def test_a_real_model_finishes_three_apps_beside_a_bot(otree, bridge, local_model, tmp_path):
    model = f"--model openai-chat:local --base-url {local_model} --max-tokens 400 --temperature 0"
    brief = "--param brief=true --set reasoning=false --set attempts=1 --set memory=none"
    session, _ = bridge.start(f"--config all --seats 2 --humans 1 {model} {brief}")
    (tmp_path / "bot").mkdir()
    bot = Bridge(tmp_path / "bot", otree.url)
    assert bot.run(f"--session {session}")["sources"] == {"bot": 3}
    assert bridge.process.wait(600) == 0, bridge.said
    export = otree.export(session)
    assert [row["participant.label"] for row in export] == ["torbel_bot_1", "torbel_model_2"]
    assert assert_exported(bridge, export) == assert_exported(bot, export) == 4
    assert set(bridge.answers("app", "source")) == {
        (app, "model") for app in ("goods", "trust", "survey")
    }


def test_a_model_plays_a_person_through_a_restart_and_a_ctrl_c(otree, bridge):
    def nicknames_with_a_formula(request):
        reply = json.loads(request.valid().text)
        if "name" in request.schema["properties"]["answer"].get("properties", ()):
            reply["answer"]["name"] = "=1+1"
        return Say(json.dumps(reply))

    with StandIn(handler=nicknames_with_a_formula) as model:
        options = f"--config all --seats 2 --humans 1 --room lab {model_at(model)}"
        session, [link] = bridge.start(options, "--persona", "You are thrifty.")
        link += "?welcome_page_ok=1&participant_label=first"
        otree.submit(link, "Welcome")
        bridge.waits_at("Pool")
        otree.stop()
        try:
            eventually(lambda: "oTree does not answer" in bridge.said)
        finally:
            otree.start()
        otree.submit(link, "Contribute", contribution=3)
        bridge.waits_at("Everyone")
        assert "Another run" in bridge.run("--resume", code=1)["error"]
        os.kill(bridge.process.pid, signal.SIGINT)
        assert bridge.process.wait(120) == 1
        assert (
            "The person in seat 2 (first) is at goods/" in bridge.said and "--resume" in bridge.said
        )
        assert "Traceback" not in bridge.said

        bridge.start("--resume")
        otree.submit(link, "Results")
        otree.submit(link, "Reply", reply="keep")
        assert bridge.process.wait(120) == 0, bridge.said
    agent, person = export = otree.export(session)
    assert (person["participant.label"], agent["participant.label"]) == ("first", "torbel_model_1")
    assert assert_exported(bridge, export) == 18
    assert ("name", "'=1+1") in bridge.answers("field", "value")
    system, prompt = model.requests[-1].texts
    assert "You are thrifty." in system
    for seen in ("> The pot held 13 points.", '{"contribution":10}', "> What you send is tripled."):
        assert seen in prompt
    assert "debug" not in prompt.lower() and KEY not in str(model.requests)
    assert len(bridge.rows("model_calls.jsonl")) == len(model.requests)


def test_a_model_is_shown_why_the_page_refused(otree, bridge):
    with StandIn(CHECKED, answer({"number": 5}), answer({"number": 4})) as model:
        options = f"--config awkward --param page=Quiz --seats 1 --language de {model_at(model)}"
        [row] = otree.export(bridge.run(options)["session"])
    assert "> Count on your fingers." in model.requests[-1].texts[-1]
    assert 'Ihre Antwort {"number":5} abgelehnt' in model.requests[-1].texts[-1]
    assert bridge.answers("value", "outcome") == [("5", "rejected"), ("4", "accepted")]
    assert (row["awkward.1.player.number"], row["participant.torbel_defaults"]) == ("4", "")


def test_a_model_that_keeps_failing_gets_a_marked_default(otree, bridge):
    with StandIn(CHECKED, handler=lambda _: answer({"number": 5})) as model:
        result = bridge.run(
            f"--config awkward --param page=Quiz --seats 1 {model_at(model)}", code=1
        )
    assert "Most asks to the model failed" in result["error"]
    given = bridge.answers("source", "sent", "failure", "outcome")
    assert given[:3] == [("model", "answer", "", "rejected")] * 3
    assert given[-1] == ("model_failure", "default", "rejected", "accepted")
    [row] = otree.export(result["session"])
    assert row["participant.torbel_defaults"] == "awkward/Quiz/1"


def test_a_failure_on_a_timed_page_is_otrees_own_timeout(otree, bridge):
    with StandIn(CHECKED, handler=lambda _: Fail(400)) as model:
        options = f"--config awkward --param page=Timed --seats 1 {model_at(model)}"
        [row] = otree.export(bridge.run(options, code=1)["session"])
    assert bridge.answers("source", "sent", "value") == [("model_failure", "timeout", "")]
    assert row["awkward.1.player.timed_out"] == "1"
    assert row["participant.torbel_defaults"] == "awkward/Timed/2"


def test_an_answer_that_comes_after_the_agent_was_moved_on_is_not_counted(otree, bridge):
    def moves_it_on_meanwhile(_):
        [agent] = bridge.rows("agents.csv")
        otree.submit(f"/InitializeParticipant/{agent['participant']}", "Quiz", number=4)
        return answer({"number": 7})

    with StandIn(CHECKED, handler=moves_it_on_meanwhile) as model:
        result = bridge.run(f"--config awkward --param page=Quiz --seats 1 {model_at(model)}")
    assert bridge.answers("value", "outcome") == [("7", "too_late")]
    assert otree.export(result["session"])[0]["participant.torbel_defaults"] == "awkward/Quiz/1"


def test_a_model_that_fails_on_a_live_page_bids_the_adapters_default(otree, bridge):
    with StandIn(CHECKED, answer(9), Fail(400)) as model:
        result = bridge.run(f"--config auction --seats 2 {model_at(model)} --adapter", ADAPTER)
    assert sorted(bridge.answers("value", "source")) == [("0", "model_failure"), ("9", "model")]
    bids = {
        row["auction.1.player.bid"]: row["participant.torbel_defaults"]
        for row in otree.export(result["session"])
    }
    assert bids == {"0": "auction/Bid/1", "9": ""}


def test_the_cap_stops_a_run_that_has_no_people(otree, bridge):
    with StandIn() as model:
        priced = f"{model_at(model)} --set input_price=0 --set output_price=10000 --max-tokens 100"
        result = bridge.run(f"--config goods --seats 2 {priced} --max-cost 1.5", code=1)
        assert "spending cap" in result["error"] and len(model.requests) == 1
        resumed = bridge.run("--resume --max-cost 4")
    assert (resumed["sources"], Decimal(resumed["cost"])) == ({"model": 2}, 4)
    assert assert_exported(bridge, otree.export(result["session"])) == 2


def test_an_adapter_plays_a_live_page(otree, bridge):
    result = bridge.run("--config auction --seats 2 --adapter", ADAPTER)
    export = otree.export(result["session"])
    assert assert_exported(bridge, export) == 2
    highest = {"highest": max(int(row["auction.1.player.bid"]) for row in export)}
    heard = [m["message"] for m in bridge.rows("live_messages.jsonl") if m["direction"] != "sent"]
    assert heard == [highest] * 2


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ("--config auction", "auction/Bid: it is a live page"),
        ("--config awkward --param page=Scripted", "awkward/Scripted: oTree refused"),
    ],
)
def test_a_page_that_cannot_be_played_is_named(bridge, options, named):
    result = bridge.run(f"{options} --seats 2", code=1)
    assert named in result["error"]
    assert [agent["state"] for agent in result["agents"]] == ["stuck"] * 2


def test_a_page_with_no_button_is_not_the_end_while_apps_remain(otree, bridge):
    result = bridge.run("--config briefed --seats 1", code=1)
    assert "can get no further than awkward/Listen" in result["error"]
    otree.submit(f"/InitializeParticipant/{result['agents'][0]['participant']}", "Listen")
    bridge.start("--resume")
    assert bridge.process.wait(120) == 0, bridge.said
    assert "1 of 1 agents reached the end." in bridge.said
    assert otree.export(result["session"])[0]["participant.torbel_defaults"] == ""


def test_a_model_sees_labels_and_no_codes_and_no_hidden_question(otree, bridge):
    with StandIn(CHECKED, answer({"move": "Square"})) as model:
        result = bridge.run(f"--config awkward --param page=Shapes --seats 1 {model_at(model)}")
    sent = str(model.requests[-1].body)
    assert "Circle" in sent and not any(word in sent for word in ("cooperate", "defect", "trap"))
    assert bridge.answers("field", "value") == [("move", "defect")]
    assert otree.export(result["session"])[0]["awkward.1.player.move"] == "defect"


def test_a_task_that_is_done_in_javascript_is_not_posted_as_a_zero(otree, bridge):
    result = bridge.run("--config awkward --param page=Boxes --seats 1", code=1)
    assert "awkward/Boxes: JavaScript fills in number" in result["error"]
    assert otree.export(result["session"])[0]["awkward.1.player.number"] == ""


def test_those_who_left_at_consent_did_not_reach_the_end(bridge):
    done = bridge.torbel.command(*bridge.words("--config consent --seats 4"))
    assert done.returncode == 0 and "1 of 4 agents reached the end." in done.stdout
    assert "3 left early: oTree showed them nothing after consent/Consent." in done.stdout


def test_a_page_with_no_button_in_the_middle_of_the_last_app_is_not_the_end(bridge):
    result = bridge.run("--config consent --param page=Listen --seats 2", code=1)
    assert "can get no further than consent/Listen" in result["error"]


def test_agents_pass_a_live_page_so_that_a_person_can_go_on(otree, bridge):
    session, [link] = bridge.start("--config auction --seats 2 --human-seats 2")
    bridge.waits_at("Closed")
    assert "Cannot play auction/Bid" in bridge.said and "seats: 2." in bridge.said
    otree.submit(link, "Bid")
    assert bridge.process.wait(120) == 1
    assert otree.page_at(link) == "OutOfRangeNotification"
    assert bridge.answers("source", "failure") == [("skipped", "unplayable")]
    assert otree.export(session)[0]["participant.torbel_defaults"] == "auction/Bid/1"


def test_after_a_crash_the_others_stop_waiting_and_the_people_are_listed(otree, bridge):
    options = "--config awkward --param page=Crash --seats 3 --humans 1 --patience 1"
    result = bridge.run(options, code=1)
    assert [agent["state"] for agent in result["agents"]] == ["stuck", "waiting"]
    assert [(p["id_in_session"], p["page"]) for p in result["held_up"]] == [(1, None)]
    assert otree.export(result["session"])[0]["participant.visited"] == "0"
    assert "awkward/Crash: the app crashed (HTTP 500)" in result["error"]
    assert f"/SessionMonitor/{result['session']}" in result["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--config good --seats 2", "no session config 'good'. It has: all, goods"),
        ("--config goods --seats 3", "not a multiple of group size"),
        ("--config goods --seats 2 --humans 2", "leave one of the --seats"),
        ("--config goods --seats 2 --param pgae=1", "no setting 'pgae'"),
        ("--config goods --seats 2 --model gpt", 'Write "provider:model"'),
        ("--config goods --seats 2 --adapter missing.py", "no file missing.py"),
        ("--session nosuch", "does not know nosuch"),
    ],
)
def test_bad_input_gets_a_plain_message(bridge, options, message):
    assert message in bridge.run(options, code=1)["error"]


def test_a_wrong_key_and_a_wrong_address(bridge):
    bridge.torbel.environment["OTREE_REST_KEY"] = "another-dummy-key"
    error = bridge.run("--config goods --seats 2", code=1)["error"]
    assert "refused the key in OTREE_REST_KEY" in error and "another-dummy" not in error
    bridge.url = f"http://127.0.0.1:{free_port()}"
    assert "Cannot reach oTree" in bridge.run("--config goods --seats 2", code=1)["error"]
