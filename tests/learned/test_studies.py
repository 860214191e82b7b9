"""Studies with learned agents and no people. The model's provider is a loopback stand-in."""

import hashlib
import json
import pickle
import shutil
import tomllib
from types import SimpleNamespace

import pytest

from tests.learned.fake import write
from tests.learned.studies import FAIR, RL, said, study
from tests.support.people import until
from tests.support.providers import StandIn, answer
from tests.support.server import Torbel, read_tables, restore_over
from torbel.engine.simulation import Simulation
from torbel.play import policy_moves
from torbel.studies.amendments import amended
from torbel.studies.estimate import cells_of
from torbel.studies.players import learned_move
from torbel.studies.preview import preview_design
from torbel.studies.problems import StudyError
from torbel.studies.reader import design_from

PLANNER = 'planner = { learned = "rl", rollouts = { candidates = 10, playouts = 5 } }'
PARTNERED = 'partnered = { bot = "fair", rollouts = { candidates = 3, partner = "other" } }'


def talking(request):
    if "action" in json.dumps(request.schema):
        return answer({"message": "Mine.", "action": "say"})
    return None


def read(folder, text):
    (folder / "consent.md").write_text("# Consent")
    return design_from(tomllib.loads(text), folder, "study.toml")


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    torbel = Torbel(tmp_path_factory.mktemp("played"))
    write(torbel.folder / "rl")
    write(torbel.folder / "other", "beta")
    players, part = "rl = 1, planner = 1, partnered = 1, fair = 1", "negotiations = 3"
    part += '\npartners = "new"\nturns = false'
    file = torbel.study(
        study(players, RL, PLANNER, PARTNERED, FAIR, part=part, top="societies = 2")
    )
    session = torbel.json("run", file, "--out", "first")["session"]
    tables = read_tables(torbel.folder / "first")
    return SimpleNamespace(torbel=torbel, file=file, id=session, tables=tables, at=torbel.folder)


def test_each_agent_answers_under_its_own_source(played):
    tables = played.tables
    assert {(source, words[:6]) for source, words in said(tables, "rl")} == {("learned", "alpha ")}
    assert set(said(tables, "planner")) == {("learned", "alpha chose of 10 in 5")}
    assert set(said(tables, "partnered")) == {("bot", "beta chose of 3 in 8")}
    assert {row["kind"] for row in tables["bargaining"] if row["agent"] == "rl"} == {"learned"}
    [session] = json.loads((played.at / "first/manifest.json").read_text())["sessions"]
    weights = hashlib.sha256((played.at / "rl/weights.safetensors").read_bytes()).hexdigest()
    assert session["policies"]["rl"]["sha256"]["weights.safetensors"] == weights


def test_the_seed_decides_the_play_whichever_thread_is_quickest(played):
    played.torbel.json("run", played.file, "--fresh", "--out", "second")
    again = read_tables(played.at / "second")
    assert all(said(again, name) == said(played.tables, name) for name in ("rl", "fair"))
    assert len(set(said(again, "rl"))) > 5


def test_the_report_and_the_ratings_call_it_a_learned_policy(played):
    played.torbel.json("report", played.id, "--out", "report.html")
    report = (played.at / "report.html").read_text()
    assert "The agent rl was a learned policy (fake, weights with hash " in report
    assert "3 candidates, each played out 8 times by a learned policy" in report
    ratings = {r["agent"]: r for r in played.torbel.json("ratings", played.id)}
    assert [ratings[name]["kind"] for name in ("rl", "partnered")] == ["learned", "bot"]
    assert ratings["planner"]["definition"].startswith(ratings["rl"]["definition"] + ", rollouts")


def test_a_session_keeps_its_policies_apart_from_its_design_and_through_a_backup(played, tmp_path):
    torbel = Torbel(tmp_path)
    played.torbel.json("backup", tmp_path / "backup.zip")
    restore_over(torbel, "backup.zip")
    [(design,)] = torbel.sql("SELECT design FROM live_session WHERE id = ?", played.id)
    assert "policy_files" not in design
    shutil.move(played.at / "rl", played.at / "away")
    try:
        assert torbel.json("run", "--reproduce", played.id, "--out", "again")["same"]
        first = next(row for row in played.tables["decisions"] if row["name"] == "move")
        change = "--answer", json.dumps({"message": "Hello", "action": "say"})
        torbel.json("fork", played.id, "--decision", first["decision"], *change, "--out", "fork")
    finally:
        shutil.move(played.at / "away", played.at / "rl")
    assert ("learned", "alpha chose of 10 in 5") in said(read_tables(tmp_path / "fork"), "planner")


def test_a_bundle_holds_the_policy_and_notices_other_weights(torbel):
    write(torbel.folder / "rl")
    file = torbel.study(study("rl = 1, human = 1", RL))
    torbel.json("freeze", file, "--out", "bundle")
    assert "study/rl/weights.safetensors" in (torbel.folder / "bundle/SHA256SUMS").read_text()
    write(torbel.folder / "rl", "retrained")
    assert torbel.command("validate", "bundle").returncode == 0
    opened = torbel.command("open", file, "--frozen", "bundle", "--test")
    assert "A learned policy" in opened.stdout + opened.stderr


def test_a_model_plans_against_a_learned_partner(torbel):
    write(torbel.folder / "rl")
    with StandIn(handler=talking) as provider:
        model = (
            f'model = {{ model = "openai-chat:stand-in", base_url = "{provider.url()}", '
            'attempts = 1, rollouts = { candidates = 2, playouts = 4, partner = "rl" } }'
        )
        text = study("model = 1, rl = 1", RL, model)
        assert cells_of(read(torbel.folder, text))[0].model_asks > 0
        assert set(said(torbel.run(text), "model")) == {("model", "alpha chose of 2 in 4")}


@pytest.mark.parametrize(
    ("card", "words"), [({"raises": True}, "not a number"), ({"action": "sing"}, "'sing'")]
)
def test_with_no_people_a_failure_stops_the_run(torbel, card, words):
    write(torbel.folder / "rl", **card)
    done = torbel.command("run", torbel.study(study("rl = 2", RL)), "--out", "out")
    assert done.returncode and words in done.stderr and "unfinished" in done.stderr


async def test_people_do_not_wait_for_ever_for_a_move(tmp_path, monkeypatch):
    monkeypatch.setattr(policy_moves, "PATIENCE_SECONDS", 0.01)
    write(tmp_path / "rl", gate=str(gate := tmp_path / "gate"))
    design = read(tmp_path, study("rl = 2", RL))
    society = Simulation(design.dry_plan("only"))
    [ask] = society.state.open.values()
    moves = policy_moves.PolicyMoves(people_wait=True, ready=lambda: None)
    moves.start(ask, learned_move(design, society.plan, "rl", ask, society.driver))
    given = (await until(lambda: moves.answer(ask.event.id))).event
    gate.touch()
    assert (given.source, given.failure, given.chosen) == ("model_failure", "deadline", None)


def test_what_it_was_not_trained_for_is_never_its_choice(torbel):
    write(torbel.folder / "rl", learner="simple")
    part = 'generations = 2\n[[parts]]\ngame = "survey"\nquestions = [{name = "a", text = "Why?"}]'
    decisions = torbel.run(study("rl = 4", RL, part=part, top='language = "de"'))["decisions"]
    found = {(row["name"], row["source"], row["failure"]) for row in decisions}
    assert found == {
        ("strategy", "learned", ""),
        ("move", "learned", ""),
        ("selection", "timeout", "untrained"),
    }
    assert "im Training gelernt" in decisions[0]["chosen"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (study("rl = 2", 'rl = { learned = "nowhere" }'), "folder that `torbel train` wrote"),
        (study("rl = 2", 'rl = { learned = "pickled" }'), "not in the safetensors format"),
        (study("rl = 2", 'rl = { learned = "empty" }'), "cannot load it: KeyError"),
        (study("rl = 2", 'rl = { learned = "nameless" }'), "names its `learner`"),
        (study("rl = 2", 'rl = { learned = "unknown" }'), "Did you mean 'fake'?"),
        (study("rl = 2", 'rl = { learned = "needy" }'), ' "torch>='),
        (study("rl = 2", 'rl = { learned = "simple", rollouts = {} }'), "cannot plan ahead"),
        (study("rl = 2", RL, game="trust"), "It plays bargaining and dictator, and not trust"),
        (study("rl = 2", RL, part="offers = true"), "It knows no offers"),
        (study("fair = 2", RL, FAIR, part='offer_reader = "rl"'), "only plays"),
        (
            study("fair = 2", RL, FAIR, treatment='assistants = [{ agent = "rl" }]'),
            "only plays",
        ),
        (
            study("human = 1, rl = 1", RL, game="dictator", part='match = "afterwards"'),
            "cannot be matched afterwards",
        ),
        (
            study("b = 2", 'b = { bot = "random", rollouts = { partner = "rl" } }', game="trust"),
            "agents.b.rollouts.partner: It plays",
        ),
    ],
    ids=lambda value: "study" if "\n" in value else value,
)
def test_what_cannot_work_is_refused_when_the_study_is_read(tmp_path, text, words):
    write(tmp_path / "rl")
    for name, learner in {"unknown": "faek", "needy": "needy", "simple": "simple"}.items():
        write(tmp_path / name, learner=learner)
    (write(tmp_path / "pickled") / "weights.safetensors").write_bytes(pickle.dumps({"w": [1]}))
    (write(tmp_path / "empty") / "weights.safetensors").write_bytes(b"\2\0\0\0\0\0\0\0{}")
    (write(tmp_path / "nameless") / "card.json").write_text("[]")
    with pytest.raises(StudyError) as refused:
        read(tmp_path, text)
    assert words in str(refused.value)


def test_other_weights_are_another_study_and_no_amendment(tmp_path):
    write(tmp_path / "rl")
    before = read(tmp_path, text := study("human = 1, rl = 1", RL))
    assert before.fingerprint == read(tmp_path, text).fingerprint
    write(tmp_path / "rl", "retrained")
    after = read(tmp_path, text)
    assert before.fingerprint != after.fingerprint
    with pytest.raises(StudyError, match="Only wording"):
        amended(before, after)
    assert "policies" not in json.loads(read(tmp_path, study("fair = 2", FAIR)).as_stored())
    preview = preview_design(before, "only", 1, "fair")
    assert preview.study.treatments[0].players == {"human": 1, "preview-fair": 1}
