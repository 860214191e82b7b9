"""Training for a round or two, and the policy in a seat of the real game."""

import json
import shutil
import subprocess
import sys
from argparse import ArgumentParser
from dataclasses import replace
from random import Random

import numpy as np
import pytest

from tests.support.people import study
from torbel.engine import answers
from torbel.engine.events import Occupant
from torbel.engine.learning import CARD, WEIGHTS, LearningError, Training
from torbel.engine.simulation import Simulation, plan_for
from torbel_experiments.commons.learner import learner
from torbel_experiments.commons.rules import cleanup, harvest
from torbel_experiments.commons.settings import HarvestSettings, Settings
from torbel_experiments.commons.worlds import Cleanup, Harvest

# With four worlds of two players.
ROUND = 2400


def train(out, *more, game="harvest", rounds=2, seed=1, **hooks):
    parser = ArgumentParser()
    learner.arguments(parser)
    words = [game, "--players", "2", "--worlds", "1", "--steps", str(rounds * ROUND), *more]
    return learner.train(Training(out, seed, parser.parse_args(words), **hooks))


def files_in(folder):
    return {name: (folder / name).read_bytes() for name in (CARD, WEIGHTS)}


@pytest.fixture(scope="module")
def trained(learning, tmp_path_factory):
    train(out := tmp_path_factory.mktemp("policy"))
    return out


def untrained(game):
    """A model whose choices depend strongly on what it sees, and its policy."""
    import torch
    from safetensors.torch import save

    from torbel_experiments.commons.learner.training import actor_of, new_model

    model = new_model(game, players=3, reward="own", seed=1)
    with torch.no_grad():
        model.policy.action_net.weight *= 200
    card = json.dumps({"game": game}).encode()
    return model, learner.load({CARD: card, WEIGHTS: save(actor_of(model))})


def test_the_learner_is_found_without_the_learning_libraries():
    code = (
        "import sys, torbel_experiments.commons.learner\n"
        "assert not {'torch', 'safetensors', 'pettingzoo', 'gymnasium'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_it_refuses_the_other_game_and_goals():
    card = {"game": "harvest"}
    assert learner.problem(card, HarvestSettings(steps=20, talk_during=True), "de") is None
    assert "cannot play cleanup" in learner.problem(card, Settings(), "en")
    assert 'mode = "steps"' in learner.problem(card, HarvestSettings(mode="goals"), "en")


def test_an_interrupted_training_ends_with_the_same_weights(trained, tmp_path):
    def interrupt(share, words):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(tmp_path, show=interrupt)
    assert not (tmp_path / CARD).exists()
    after_one, shown = (tmp_path / "checkpoint.safetensors").read_bytes(), []
    figures = train(tmp_path, show=lambda share, words: shown.append(words))
    assert shown[0].startswith("4,800 steps")
    assert files_in(tmp_path)[WEIGHTS] == files_in(trained)[WEIGHTS]
    assert (tmp_path / "checkpoint.safetensors").read_bytes() != after_one
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    card = json.loads(files_in(tmp_path)[CARD])
    assert (card["learner"], card["seed"], card["steps"]) == ("commons", 1, 2 * ROUND)
    assert card["held_out"] == figures["held_out"] and card["held_out"]["learned_team_points"] > 0


def test_it_leaves_another_training_alone(trained, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "copy")
    with pytest.raises(LearningError, match="began with seed 1, reward own"):
        train(folder, "--reward", "team", seed=2)
    with pytest.raises(LearningError, match="--steps must be at least 1"):
        train(folder, rounds=0)
    (folder / "checkpoint.safetensors").write_bytes(b"cut short")
    with pytest.raises(LearningError, match="is damaged"):
        train(folder)
    (folder / "checkpoint.safetensors").unlink()
    with pytest.raises(LearningError, match="cannot be resumed"):
        train(folder)
    assert files_in(folder) == files_in(trained)


def test_files_that_do_not_fit_are_refused(trained):
    from safetensors.numpy import load, save

    files = files_in(trained)
    broken = load(files[WEIGHTS]) | {"action_net.bias": np.full(8, np.nan, np.float32)}
    for change, problem in [
        ({CARD: b'{"game": "chess"}'}, "cleanup or harvest"),
        ({CARD: b'{"game": "cleanup"}'}, "not a network for cleanup"),
        ({WEIGHTS: files[WEIGHTS][:-1]}, "damaged"),
        ({WEIGHTS: save(broken)}, "not finite"),
    ]:
        with pytest.raises(LearningError, match=problem):
            learner.load(files | change)


def test_the_team_reward_is_the_mean_of_the_players_own(learning):
    from torbel_experiments.commons.learner.training import new_model

    def rewards(reward):
        agents, random = new_model("harvest", 2, reward, seed=1).env, np.random.default_rng(1)
        agents.reset()
        return np.reshape([agents.step(random.integers(4, size=8))[1] for _ in range(60)], (-1, 2))

    own = rewards("own")
    assert own.any() and (rewards("team") == own.mean(axis=1, keepdims=True)).all()


@pytest.mark.parametrize("game, kind", [(harvest, Harvest), (cleanup, Cleanup)])
def test_a_seat_sees_and_chooses_as_in_training(learning, monkeypatch, game, kind):
    import torch

    from torbel_experiments.commons.learner.features import features
    from torbel_experiments.commons.pettingzoo import CommonsEnv

    model, policy = untrained(game.name)
    settings = {"world": 3, "trials": 2, "steps": 25}
    society = Simulation(plan_for(game, ["learned"] * 3, settings))
    played = {}

    def answer(ask, random):
        assert ask.hidden is None
        given = policy.answer(ask, random)
        if ask.name == "action":
            view = ask.known.view
            moves = played.setdefault((view.trial, view.step), {})
            moves["ABC"[view.player]] = given, policy.chances(view)
        return given

    society.finish(
        lambda ask: answers.by_bot(ask, answer, "1", game.aids_for("learned", ask, society.driver))
    )
    env = CommonsEnv(kind, players=3, trials=2, steps=25, split="held_out")
    seen, _ = env.reset(seed=3)
    assert len(played) == 50
    for moves in played.values():
        inputs = torch.as_tensor(features(kind, [seen[agent] for agent in moves]))
        trained_on = model.policy.get_distribution(inputs).distribution.probs.detach()
        np.testing.assert_allclose(
            [chances for _, chances in moves.values()], trained_on, atol=1e-5
        )
        seen, *_ = env.step({agent: action for agent, (action, _) in moves.items()})
    assert not env.agents


def test_an_apple_next_door_looks_the_same_whichever_way_one_faces(learning):
    from torbel_experiments.commons.learner.features import features
    from torbel_experiments.commons.pettingzoo import observe

    world = Harvest(1, players=1)
    world.bodies[0].cell, changes = (8, 8), set()
    for facing in ("north", "east", "south", "west"):
        world.bodies[0].facing, rows = facing, []
        for code in ("..", "r0", "p0"):
            world.grid[8, 9] = code
            rows += [*features(Harvest, [observe(world.view(0))])]
        assert (rows[1] == rows[2]).all()
        changes.update(np.flatnonzero(rows[1] - rows[0]))
    assert len(changes) == 1


def test_in_a_persons_seat_it_fills_in_the_forms_and_keeps_quiet(learning):
    _, policy = untrained("cleanup")
    talk = {"talk_between": 2, "talk_during": True, "beliefs": True}
    plan = plan_for(cleanup, ["learned"] * 2, {"world": 1, "trials": 2, "steps": 12, **talk})
    society = Simulation(replace(plan, lineup=[Occupant("someone", "model")] * 2))
    names, actions = set(), set()

    def answer(ask, random):
        names.add(ask.name)
        if ask.name == "action":
            actions.update(each["action"] for each in policy.candidates(ask, 5, Random(1)))
        return policy.answer(ask, random)

    society.finish(
        lambda ask: answers.by_bot(ask, answer, "1", cleanup.aids_for("a", ask, society.driver))
    )
    assert names == set(learner.asks) and len(actions) > 2
    rows = society.rows("commons")
    assert len(rows) == 4
    assert not any(row["said_during"] or row.get("said_before") or row["invalid"] for row in rows)


def test_a_study_seats_it_beside_a_bot(trained, torbel):
    shutil.copytree(trained, torbel.folder / "ppo")
    part = 'game = "harvest"\nworld = 1\ntrials = 2\nsteps = 8\ntalk_between = 1\nbeliefs = true'
    agents = '[agents.ppo]\nlearned = "ppo"\n[agents.eater]\nbot = "greedy"'
    tables = torbel.run(study("ppo = 2, eater = 1", part, "societies = 1", more=agents))
    own = [row for row in tables["decisions"] if row["agent"] == "ppo"]
    assert {row["source"] for row in own} == {"learned"}
    assert len({row["applied"] for row in own if row["name"] == "action"}) > 2
    assert {row["oracle"] for row in tables["commons"]} == {"0"}
