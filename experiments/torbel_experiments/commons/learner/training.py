"""Trains in rounds. Each has its own seed and new worlds, so an interrupt changes no result."""

import json
import time
from random import Random
from statistics import fmean
from typing import Any

import torch
from safetensors.torch import save
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger

from torbel.engine.learning import CARD, WEIGHTS, LearningError, Policy, Training
from torbel_experiments.commons.learner import checkpoint, evaluation
from torbel_experiments.commons.learner.checkpoint import CHECKPOINT, Progress, write_whole
from torbel_experiments.commons.learner.policy import HIDDEN, LAYERS, WORLDS, load
from torbel_experiments.commons.learner.vec_env import Agents
from torbel_experiments.commons.pettingzoo import CommonsEnv

WORLDS_AT_ONCE = 4
_PPO: dict[str, Any] = {
    "learning_rate": 0.001,
    "n_epochs": 4,
    "batch_size": 400,
    "gamma": 0.99,
    "gae_lambda": 0.9,
    "ent_coef": 0.01,
}


def train(training: Training) -> dict[str, Any]:
    options, out = training.options, training.out
    for option in ("steps", "worlds"):
        if getattr(options, option) < 1:
            raise LearningError(f"--{option} must be at least 1.")
    if (out / CARD).exists() and not (out / CHECKPOINT).exists():
        raise LearningError(f"{out} holds a policy that cannot be resumed. Name another folder.")
    settings = {"players": options.players, "reward": options.reward}
    model, progress = _learn(training, {"game": options.game, "seed": training.seed, **settings})
    weights = save(actor_of(model))
    card = {
        "learner": "commons",
        "game": options.game,
        "settings": settings | {"hidden": HIDDEN, "ppo": _PPO},
        "seed": training.seed,
        "steps": progress.steps,
        "cpu_seconds": round(progress.seconds, 1),
    }
    held_out = _held_out(training, load({CARD: json.dumps(card).encode(), WEIGHTS: weights}))
    # No earlier card may stand beside these weights.
    (out / CARD).unlink(missing_ok=True)
    write_whole(out / WEIGHTS, weights)
    write_whole(out / CARD, json.dumps(card | {"held_out": held_out}, indent=2).encode() + b"\n")
    return {key: card[key] for key in ("game", "steps", "cpu_seconds")} | {"held_out": held_out}


def new_model(game: str, players: int, reward: str, seed: int) -> PPO:
    kind = WORLDS[game]
    # A policy with no memory meets every trial alike, so one to a world is enough.
    envs = [CommonsEnv(kind, players, trials=1, split="train") for _ in range(WORLDS_AT_ONCE)]
    model = PPO(
        "MlpPolicy",
        Agents(envs, shared_reward=reward == "team"),
        n_steps=kind.STEPS,
        policy_kwargs={"net_arch": list(HIDDEN)},
        seed=seed,
        device="cpu",
        **_PPO,
    )
    # The default one leaves a temporary folder at each round.
    model.set_logger(Logger(None, []))
    return model


def actor_of(model: PPO) -> dict[str, torch.Tensor]:
    """Play needs no critic."""
    weights = model.policy.state_dict()
    return {name: each for name, each in weights.items() if name.startswith(LAYERS)}


def _learn(training: Training, design: dict[str, Any]) -> tuple[PPO, Progress]:
    # More threads do not speed up so small a network, and could change its sums.
    torch.set_num_threads(1)
    model, path, goal = new_model(**design), training.out / CHECKPOINT, training.options.steps
    progress = checkpoint.restore(path, model.policy, design) if path.exists() else Progress(design)
    agents = model.env
    assert isinstance(agents, Agents)
    while progress.steps < goal:
        began = time.process_time()
        model.set_random_seed(Random(f"{training.seed}/{progress.steps}").getrandbits(32))
        model.learn(model.n_steps * model.n_envs)
        progress.steps += model.num_timesteps
        progress.seconds += time.process_time() - began
        checkpoint.store(path, model.policy, progress)
        words = f"{progress.steps:,} steps, {fmean(agents.points):.1f} team points in a trial"
        training.show(min(progress.steps / goal, 1), words)
    return model, progress


def _held_out(training: Training, policy: Policy) -> dict[str, float]:
    """A team's mean points in one trial, in the same worlds for the policy and for `random`."""
    options = training.options
    points = {evaluation.LEARNED: 0.0, "random": 0.0}
    for world in range(options.worlds):
        training.show(1, f"Playing held-out world {world + 1} of {options.worlds}")
        for agent in points:
            rows = evaluation.play(options.game, [agent] * options.players, world, policy)
            points[agent] += sum(float(row["points"]) for row in rows)
    means = {f"{agent}_team_points": round(n / options.worlds, 2) for agent, n in points.items()}
    return {"worlds": options.worlds, **means}
