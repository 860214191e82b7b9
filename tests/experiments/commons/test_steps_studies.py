"""Bots, records and studies of the two games."""

import tomllib
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

import msgspec
import pytest

from tests.support.people import study
from torbel.engine import GameError, Rehearsal, game, simulate
from torbel.engine.events import Answered, dump
from torbel.engine.simulation import Simulation, plan_for
from torbel.studies.codebook import read_codebook
from torbel.studies.demo import demo_design
from torbel.studies.estimate import estimate
from torbel.studies.games import sources
from torbel.studies.reader import design_from, read_study
from torbel_experiments.commons.rules import cleanup, harvest
from torbel_experiments.commons.settings import Settings
from torbel_experiments.commons.worlds import Harvest, policies

EXAMPLES = Path(__file__).parents[3] / "examples"
MODEL = '[agents.model]\nmodel = "openai-chat:m"\ninput_price = 1\noutput_price = 1'


def design_of(players, part, more=MODEL):
    raw = tomllib.loads(study(players, part, more=more), parse_float=Decimal)
    return design_from(raw, EXAMPLES, "study.toml")


@pytest.fixture(scope="module")
def oracles():
    return simulate(harvest, ["oracle"] * 3, world=2, trials=2, steps=40)


def test_only_an_oracle_is_handed_the_world_and_it_is_marked():
    handed = {}

    def spy(name):
        def bot(ask, random):
            handed[name] = ask.hidden
            return cleanup.bots[name](ask, random)

        return bot

    spied = replace(cleanup, bots={name: spy(name) for name in ("greedy", "oracle")})
    played = simulate(spied, ["greedy", "oracle"], world=1, trials=1, steps=2)
    assert handed["greedy"] is None and handed["oracle"].rule
    assert [row["oracle"] for row in played.rows("commons")] == [0, 1]
    marks = {(e.ask.split("/")[1][0], e.oracle) for e in played.log if isinstance(e, Answered)}
    assert marks == {("1", False), ("2", True)}
    assert not played.driver.aids


def test_an_oracle_must_be_a_bot():
    with pytest.raises(GameError, match="'seer' is not among the bots"):
        game(oracles=["seer"])(cleanup.play)


def test_oracles_go_on_alike_after_a_restart(oracles):
    resumed = Simulation(oracles.plan, oracles.log[: len(oracles.log) // 3])
    assert list(map(dump, resumed.finish(resumed.by_bot).log)) == list(map(dump, oracles.log))


def test_a_bots_ask_is_lean(oracles):
    asks = [ask.event for ask in oracles.state.seats[1].asks if ask.event.name == "action"]
    assert len(asks) == 80 and not any(ask.show or ask.facts for ask in asks)
    assert max(len(dump(ask)) - len(msgspec.json.encode(ask.place)) for ask in asks) < 165


def test_the_frames_redraw_every_step(oracles):
    world, board = Harvest(2, 3, steps=40), {}
    frames = oracles.rows("commons_frames")
    for frame in frames:
        if frame["step"]:
            world.step([policies.oracle(world, player) for player in range(3)])
        else:
            world.reset(frame["trial"] - 1)
            board = dict.fromkeys(world.grid, "..")
        for row, column, code in (cell.split(":") for cell in frame["cells"].split()):
            board[int(row), int(column)] = code
        drawn = [player.split(":") for player in frame["players"].split()]
        assert board == world.grid
        assert [((int(r), int(c)), float(p)) for _, r, c, _, _, p in drawn] == [
            (body.cell, body.score) for body in world.bodies
        ]
    assert len(frames) == 82


@pytest.mark.parametrize("mode", ["steps", "goals"])
@pytest.mark.parametrize("bot", ["greedy", "oracle"])
def test_a_reference_team_scores_what_that_team_does(bot, mode):
    played = simulate(harvest, [bot] * 2, world=2, mode=mode, trials=2, steps=30, shift=1)
    rows = played.rows("commons")
    for team in (rows[:2], rows[2:]):
        assert sum(row["points"] for row in team) == team[0][f"{bot}_team"]
    assert sum(played.points().values()) == sum(row["points"] for row in rows) > 0


def test_the_codebook_has_every_column(oracles):
    codebook = read_codebook(harvest.source)
    optional = {"beliefs", "agreement", "belief_points", "said_before", "said_during"}
    for table in ("commons", "commons_frames"):
        columns = codebook[table].columns
        recorded = oracles.rows(table)[0].keys() - {"generation", "play", "round"}
        assert recorded == columns.keys() - optional
        assert all(len(meaning.partition(": ")[2]) <= 80 for meaning in columns.values())


@pytest.mark.parametrize(
    ("players", "more", "expected", "said"),
    [
        ("model = 5", "", ("steps", 5, 400), "asked for every step"),
        ("human = 1, model = 4", "", ("goals", 3, 150), "do not choose single steps"),
        ("human = 1, model = 4", 'mode = "steps"', ("steps", 5, 400), "asked for every step"),
        ("model = 5", 'mode = "goals"\ntrials = 4', ("goals", 4, 150), "do not choose single"),
    ],
)
def test_people_bring_goals_and_the_instructions_follow(players, more, expected, said):
    [part] = design_of(players, f'game = "cleanup"\n{more}').cells["only"]
    assert tuple(part.settings[key] for key in ("mode", "trials", "steps")) == expected
    assert said in part.instructions and f"**{expected[2]}**" in part.instructions


@pytest.mark.parametrize(("players", "settings"), [(1, {}), (6, {}), (2, {"cooperators": 3})])
def test_a_society_that_does_not_fit_is_refused(players, settings):
    with pytest.raises(ValueError, match="players"):
        plan_for(cleanup, ["random"] * players, settings)


def test_a_rehearsal_counts_every_ask_and_costs_no_less(monkeypatch):
    design = design_of("model = 2", 'game = "cleanup"\ntrials = 3\nsteps = 10')
    short = estimate(design, design.study.treatments[0])
    monkeypatch.setattr(Settings, "rehearsal", lambda _: Rehearsal())
    whole = estimate(design, design.study.treatments[0])
    assert short.decisions == short.model_asks == whole.model_asks == 2 * (30 + 3 + 2)
    assert short.decisions <= 2 * Settings(trials=3, steps=10).asks_per_player(2)
    assert short.worst_cost >= whole.worst_cost > 0


def test_the_games_hash_covers_its_worlds_and_goals_but_not_its_findings():
    folders = {file.parent.name for file in sources(cleanup)}
    assert folders == {"commons", "goals", "worlds"}


def test_cleanups_demo_leaves_no_shade_to_a_bot_that_never_cleans():
    [treatment] = demo_design("cleanup", None, None, EXAMPLES).study.treatments
    assert treatment.players == {"human": 1, "oracle": 4}


def test_the_four_designs_are_capped():
    designs = [read_study(file) for file in sorted(EXAMPLES.glob("commons-*.toml"))]
    assert [len(design.cells) for design in designs] == [3, 18, 6, 3]
    assert all(design.study.max_cost for design in designs)


def test_a_real_model_plays_an_episode_among_bots(torbel, local_model):
    agents = f"""[agents.oracle]
bot = "oracle"
[agents.local]
model = "openai-chat:local"
base_url = "{local_model}"
max_tokens = 150
reasoning = false
attempts = 1"""
    part = 'game = "cleanup"\nworld = 1\ntrials = 1\nsteps = 1'
    # The model's time goes on reading, and it is the asks and their schemas that are on trial.
    (torbel.folder / "brief.md").write_text("Clean the river, and eat apples.")
    toml = study("local = 1, oracle = 1, random = 1", part, more=agents)
    toml = toml.replace("[[parts]]", 'instructions.1 = "brief.md"\n[[parts]]')
    tables = torbel.run(toml, timeout=900)
    asked = [row for row in tables["decisions"] if row["agent"] == "local"]
    assert {row["source"] for row in asked} <= {"model", "model_failure"}
    # One call for the action, and one for the quiz.
    calls = [call for call in tables["model_calls"] if call["decision"]]
    assert {call["decision"] for call in calls} == {row["decision"] for row in asked}
    assert len(calls) == 2 and all(call["reply"] for call in calls)
    marked = {(row["agent"], row["oracle"]) for row in tables["commons"]}
    assert marked == {("local", "0"), ("oracle", "1"), ("random", "0")}
