"""A whole five-trial episode of each commons among bots, stored by `torbel run`."""

import asyncio

from benchmarks.bench import Bench
from benchmarks.running import timed_run

_DECISIONS = {"cleanup": 10_000, "harvest": 7_500}
_STUDY = """
name = "benchmark"
seed = 1
societies = 1
agents.oracle.bot = "oracle"
treatments = [{{ name = "only", players = {{ oracle = 5 }} }}]
parts = [{{ game = "{game}", world = 1 }}]
"""


async def episode(bench: Bench) -> None:
    """Oracles are the slowest bots, and keep the orchard alive for every step."""
    for game, decisions in _DECISIONS.items():
        run = await asyncio.to_thread(timed_run, bench, _STUDY.format(game=game), game)
        run.expect(decisions, "action", "bot")
        label = f"Seconds for {decisions:,} decisions of {game}, play alone"
        bench.note("episode", label, run.play, at_most=5)
        bench.note("episode", f"The whole command for {game}, with start-up and export", run.whole)
