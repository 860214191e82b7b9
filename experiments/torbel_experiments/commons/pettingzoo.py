"""Both worlds as PettingZoo parallel environments. Needs the extra: torbel[pettingzoo]."""

from random import Random
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray
from pettingzoo import ParallelEnv

from .worlds import Action, Cleanup, Harvest, Split, View, World, codes, geometry
from .worlds.harvest import COOLDOWN_STEPS, FROZEN_STEPS

Observation = dict[str, NDArray[np.int64]]
Infos = dict[str, dict[str, Any]]

# An observation's cells are positions in this list. Unseen stands for off the map.
CODES = (
    codes.UNSEEN, codes.GROUND, codes.WATER, codes.TREE, codes.APPLE, *codes.STATIONS, *codes.TINTED
)  # fmt: skip
SIDE = 2 * geometry.SIGHT_ASIDE + 1

_NUMBERS = {code: number for number, code in enumerate(CODES)}


class CommonsEnv(ParallelEnv[str, Observation, int]):
    """An episode is several trials on one map and rule. Each `reset` draws another."""

    def __init__(
        self,
        kind: type[World],
        players: int = 5,
        trials: int = 5,
        steps: int | None = None,
        split: Split = "train",
        render_mode: str | None = None,
    ) -> None:
        if trials < 1:
            raise ValueError(f"An episode needs at least one trial, not {trials}.")
        if render_mode not in (None, "ansi"):
            raise ValueError(f"The only render mode is 'ansi', not {render_mode!r}.")
        self.metadata = {"name": f"{kind.NAME}_v0", "render_modes": ["ansi"]}
        self.world, self.trials, self.render_mode = (
            kind(0, players, split, steps),
            trials,
            render_mode,
        )
        self.possible_agents = [codes.letter(player) for player in range(players)]
        self.agents = []
        self.action_spaces: dict[str, spaces.Space[Any]] = {
            agent: spaces.Discrete(len(kind.ACTIONS)) for agent in self.possible_agents
        }
        self.observation_spaces = {agent: self._space() for agent in self.possible_agents}
        self._seeds = Random()

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Observation], Infos]:
        if seed is None:
            seed = self._seeds.getrandbits(63)
        self._seeds.seed(int(seed))
        last = self.world
        self.world = type(last)(seed, last.players, last.split, last.steps)
        self.agents = list(self.possible_agents)
        return self._observations(), {agent: {} for agent in self.agents}

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Observation], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """An agent without an action stays. A trial's last step shows the next one's start."""
        if not self.agents:
            raise ValueError("No episode is under way: reset the environment first.")
        if strangers := actions.keys() - self.agents:
            raise ValueError(f"The agents are {self.agents}, not {sorted(strangers)}.")
        world, agents, before = self.world, self.agents, self.world.scores
        world.step([int(actions.get(agent, Action.STAY)) for agent in agents])
        rewards = {agent: world.scores[i] - before[i] for i, agent in enumerate(agents)}
        infos = {agent: {"trial_over": world.over} for agent in agents}
        if world.over and world.trial + 1 < self.trials:
            world.reset(world.trial + 1)
        if world.over:
            self.agents = []
        ended, cut_short = dict.fromkeys(agents, world.over), dict.fromkeys(agents, False)
        return self._observations(), rewards, ended, cut_short, infos

    def render(self) -> str:
        board = self.world.board()
        for figure in self.world.figures():
            board[figure.cell[0]][figure.cell[1]] = figure.code
        return "\n".join(" ".join(row) for row in board)

    def _space(self) -> spaces.Space[Any]:
        world, facings, picks = self.world, len(geometry.FACINGS), len(codes.STATIONS) + 1

        def grid(highest: int) -> spaces.Box:
            return spaces.Box(0, highest, (SIDE, SIDE), np.int64)

        return spaces.Dict(
            cells=grid(len(CODES) - 1),
            players=grid(world.players),
            facings=grid(facings),
            frozen=grid(1),
            own=spaces.MultiDiscrete(
                [*world.SIZE, facings, picks, picks, FROZEN_STEPS + 1, COOLDOWN_STEPS + 1]
            ),
            time=spaces.MultiDiscrete([self.trials, world.steps + 1]),
        )

    def _observations(self) -> dict[str, Observation]:
        return {
            agent: observe(self.world.view(player))
            for player, agent in enumerate(self.possible_agents)
        }


def cleanup_env(**options: Any) -> CommonsEnv:
    return CommonsEnv(Cleanup, **options)


def harvest_env(**options: Any) -> CommonsEnv:
    return CommonsEnv(Harvest, **options)


def observe(view: View) -> Observation:
    """What the environment gives an agent, and a learned policy makes of its seat's view."""
    top, left = map(min, *geometry.view_corners(view.cell, view.facing))
    cells, players, facings, frozen = np.zeros((4, SIDE, SIDE), np.int64)
    for (row, column), code in view.cells.items():
        cells[row - top, column - left] = _NUMBERS[code]
    for figure in (view.figure, *view.others):
        at = figure.cell[0] - top, figure.cell[1] - left
        players[at] = figure.player + 1
        facings[at] = geometry.FACINGS.index(figure.facing) + 1
        frozen[at] = figure.frozen
    picks = [0, 0, *(kind + 1 for kind in view.pair)][-2:]
    own = [*view.cell, geometry.FACINGS.index(view.facing), *picks, view.frozen, view.cooldown]
    return {
        "cells": cells,
        "players": players,
        "facings": facings,
        "frozen": frozen,
        "own": np.array(own, np.int64),
        "time": np.array([view.trial, view.step], np.int64),
    }
