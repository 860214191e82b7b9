"""A baseline for both commons: PPO, with one network for all players.

This module imports without the learning extra, and so loads the others only when they are used.
"""

from argparse import ArgumentParser
from collections.abc import Mapping
from typing import Any

from torbel.engine.learning import Files, Learner, Policy, Training
from torbel_experiments.commons import beliefs, hidden_rule, steps, talk
from torbel_experiments.commons.settings import FEWEST, MOST, Settings

GAMES = ("cleanup", "harvest")


def _arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("game", choices=GAMES)
    add(
        "--steps",
        type=int,
        default=1_200_000,
        help="how many actions to learn from, over all players (default: %(default)s)",
    )
    add(
        "--players",
        type=int,
        choices=range(FEWEST, MOST + 1),
        default=MOST,
        help="how many share a world (default: %(default)s)",
    )
    add(
        "--reward",
        choices=("own", "team"),
        default="own",
        help="a player's own points, or the team's mean (default: %(default)s)",
    )
    add(
        "--worlds",
        type=int,
        default=10,
        help="how many held-out worlds are played for the card (default: %(default)s)",
    )


def _train(training: Training) -> Mapping[str, Any]:
    from torbel_experiments.commons.learner.training import train

    return train(training)


def _load(files: Files) -> Policy:
    from torbel_experiments.commons.learner.policy import load

    return load(files)


def _problem(card: Mapping[str, Any], settings: Settings, language: str) -> str | None:
    if card.get("game") != settings.WORLD.NAME:
        return f"it was trained for {card.get('game')}, and cannot play {settings.WORLD.NAME}"
    if settings.mode != "steps":
        return 'it chooses steps and not goals, so the part needs mode = "steps"'
    return None


learner = Learner(
    summary="PPO for Cleanup or Harvest, with one network for all players.",
    games=GAMES,
    asks=(steps.ASK, steps.REWRITE, hidden_rule.ASK, beliefs.ASK, talk.CHAT),
    load=_load,
    arguments=_arguments,
    train=_train,
    problem=_problem,
    needs=("torch", "safetensors", "stable_baselines3", "pettingzoo"),
)
