"""A trained network in a seat. NumPy runs it, so a server need not import PyTorch."""

import json
from collections.abc import Mapping, Sequence
from random import Random
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError

from torbel.engine import AskView, BotView, Form
from torbel.engine.learning import CARD, WEIGHTS, Files, LearningError
from torbel_experiments.commons import bots, steps
from torbel_experiments.commons.learner.features import Numbers, features
from torbel_experiments.commons.pettingzoo import observe
from torbel_experiments.commons.worlds import Action, Cleanup, Harvest, View, World
from torbel_experiments.commons.worlds.codes import STATIONS

WORLDS: dict[str, type[World]] = {kind.NAME: kind for kind in (Cleanup, Harvest)}
HIDDEN = (64, 64)
# The actor's layers, as stable-baselines3 names them.
LAYERS = ("mlp_extractor.policy_net.0", "mlp_extractor.policy_net.2", "action_net")


class CommonsPolicy:
    def __init__(self, kind: type[World], weights: Mapping[str, Numbers]) -> None:
        self._kind = kind
        self._layers = [(weights[f"{name}.weight"], weights[f"{name}.bias"]) for name in LAYERS]

    def chances(self, view: View) -> Numbers:
        """Of each action."""
        [values] = features(self._kind, [observe(view)])
        *hidden, (weight, bias) = self._layers
        for inner, offset in hidden:
            values = np.tanh(inner @ values + offset)
        logits = weight @ values + bias
        odds: Numbers = np.exp(logits - logits.max())
        odds /= odds.sum()
        return odds

    def answer(self, ask: AskView, random: Random) -> object:
        if ask.name != steps.ASK:
            # Like this bot, it says nothing and does not know the rule.
            return bots.greedy(ask, random)
        assert isinstance(ask, BotView)
        view = ask.known.view
        [action] = random.choices(self._kind.ACTIONS, self.chances(view).tolist())
        if not isinstance(ask.field, Form):
            return int(action)
        # It stands in for a person, whose form offers no pick-up where that would be staying.
        if action == Action.PICK_UP and view.cells[view.cell] not in STATIONS:
            action = Action.STAY
        return ask.field.fallback() | {"action": action.name.lower()}

    def candidates(self, ask: AskView, count: int, random: Random) -> Sequence[object]:
        return [self.answer(ask, random) for _ in range(count)]

    def plan(
        self, ask: AskView, candidates: Sequence[Any], playouts: int, random: Random
    ) -> object:
        raise LearningError("A commons policy has no model of the world to play on in.")


def load(files: Files) -> CommonsPolicy:
    try:
        kind = WORLDS[json.loads(files[CARD])["game"]]
    except (KeyError, TypeError, ValueError):
        raise LearningError(f"{CARD} must give `game` as {' or '.join(WORLDS)}.") from None
    try:
        weights = safetensors.numpy.load(files[WEIGHTS])
    except (KeyError, SafetensorError):
        raise LearningError(f"{WEIGHTS} is missing or damaged. Train it again.") from None
    if {name: each.shape for name, each in weights.items()} != _shapes(kind):
        raise LearningError(f"{WEIGHTS} is not a network for {kind.NAME}. Train it again.")
    if not all(np.isfinite(each).all() for each in weights.values()):
        raise LearningError(f"{WEIGHTS} holds values that are not finite. Train it again.")
    return CommonsPolicy(kind, weights)


def _shapes(kind: type[World]) -> dict[str, tuple[int, ...]]:
    widths = [features(kind, [observe(kind(0).view(0))]).size, *HIDDEN, len(kind.ACTIONS)]
    shapes: dict[str, tuple[int, ...]] = {}
    for name, inputs, outputs in zip(LAYERS, widths[:-1], widths[1:], strict=True):
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes
