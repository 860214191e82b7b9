"""The gridworlds alone, with no game around them."""

import time
from random import Random

from benchmarks.bench import Bench
from torbel_experiments.commons.worlds import Cleanup, Harvest, World, policies

SEEDS, TRIALS = 5, 5


async def world(bench: Bench) -> None:
    """Five players. Choosing their actions is not timed."""
    for kind in (Cleanup, Harvest):
        steps, stepping, viewing = 0, 0.0, 0.0
        for seed in range(SEEDS):
            played, rng = kind(seed), Random(seed)
            for trial in range(TRIALS):
                played.reset(trial)
                while not played.over:
                    actions = _actions(played, rng)
                    start = time.perf_counter()
                    played.step(actions)
                    stepped = time.perf_counter()
                    for player in range(played.players):
                        played.view(player)
                    viewing += time.perf_counter() - stepped
                    stepping += stepped - start
                    steps += 1
        label = f"{kind.__name__} steps a second"
        bench.note("world", label, steps / stepping, at_least=5000)
        bench.note("world", f"{label}, with all five views", steps / (stepping + viewing))


def _actions(played: World, rng: Random) -> list[int]:
    """Oracles keep the river and the orchards busy, and a random action in ten adds zaps."""
    return [
        rng.choice(played.ACTIONS) if rng.random() < 0.1 else policies.oracle(played, player)
        for player in range(played.players)
    ]
