"""PettingZoo environments as one `VecEnv`, with a row for each agent, so all share one network."""

from collections.abc import Sequence
from random import Random
from statistics import fmean
from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvStepReturn

from torbel_experiments.commons.learner.features import Numbers, features
from torbel_experiments.commons.pettingzoo import CommonsEnv, Observation


class Agents(VecEnv):
    """`points` has the team's points in each episode that has ended since the last `reset`."""

    def __init__(self, envs: Sequence[CommonsEnv], shared_reward: bool = False) -> None:
        self._envs, self._kind, self._shared_reward = envs, type(envs[0].world), shared_reward
        self.points: list[float] = []
        self._worlds = Random()
        rows, width = self.reset().shape
        inputs = spaces.Box(0, np.inf, (width,), np.float32)
        super().__init__(rows, inputs, spaces.Discrete(len(self._kind.ACTIONS)))

    def seed(self, seed: int | None = None) -> Sequence[None]:
        self._worlds.seed(seed)
        return [None] * self.num_envs

    def reset(self) -> Numbers:
        self.points = []
        starts = [env.reset(self._worlds.getrandbits(63))[0] for env in self._envs]
        return features(self._kind, [each for start in starts for each in start.values()])

    def step_async(self, actions: Any) -> None:
        self._actions = actions.reshape(len(self._envs), -1).tolist()

    def step_wait(self) -> VecEnvStepReturn:
        seen: list[Observation] = []
        rewards: list[float] = []
        ended: list[bool] = []
        for env, actions in zip(self._envs, self._actions, strict=True):
            observations, paid, over, _, _ = env.step(dict(zip(env.agents, actions, strict=True)))
            if not env.agents:
                self.points.append(sum(env.world.scores))
                observations, _ = env.reset()
            seen += observations.values()
            rewards += [fmean(paid.values())] * len(paid) if self._shared_reward else paid.values()
            ended += over.values()
        return features(self._kind, seen), np.array(rewards), np.array(ended), [{} for _ in seen]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(env, attr_name) for env in self._envs for _ in env.possible_agents]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        raise NotImplementedError("An agent has no environment of its own.")

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> list[Any]:
        raise NotImplementedError("An agent has no environment of its own.")

    def close(self) -> None:
        """A world holds nothing that needs closing."""
