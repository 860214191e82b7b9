"""Ten live societies of Harvest and Cleanup in goals mode: do their windows keep to time?"""

import asyncio
import time
from itertools import pairwise
from random import Random

from benchmarks.bench import Bench
from benchmarks.load import p95
from benchmarks.processes import cpu_seconds
from benchmarks.torbel_system import command, serving
from torbel.client import Ask, join

_SEATS, _SOCIETIES = 5, 10
# The page answers this long after the lock that the server gave, which is rounded.
_MARGIN_SECONDS = 0.06
# At the default pace. A window that is later than this has cost the game a tick.
_TICK_MS = 400
_STUDY = """
name = "ticks-{game}"
seed = 1
societies = {societies}
payment = {{ currency = "GBP", base = "3.00", per_point = "0.01", max_bonus = "10.00" }}
participants = {{ consent = "consent.md" }}
treatments = [{{ name = "only", players = {{ human = {seats} }} }}]
parts = [{{ game = "{game}", trials = 1 }}]
"""


async def ticks(bench: Bench) -> None:
    """A window is late by the time from the one before it, less that one's own length."""
    societies = max(1, bench.people // _SEATS) if bench.people else _SOCIETIES
    for game in ("cleanup", "harvest"):
        with bench.folder() as folder, serving(folder, bench.database()) as system:
            torbel = system.torbel
            study = torbel.study(_STUDY.format(game=game, societies=societies, seats=_SEATS))
            link = command(torbel, "open", study)["join_url"]
            began, cpu = time.perf_counter(), cpu_seconds(system.pid)
            people = (_take_part(link, number) for number in range(societies * _SEATS))
            late = sorted(ms for own in await asyncio.gather(*people) for ms in own)
            share = (cpu_seconds(system.pid) - cpu) / (time.perf_counter() - began)
        label = f"{game.capitalize()}, {societies} societies of {_SEATS} people"
        bench.note("ticks", f"{label}: median ms that a window is late", late[len(late) // 2])
        bench.note("ticks", f"{label}: p95", p95(late), at_most=_TICK_MS)
        bench.note("ticks", f"{label}: latest of {len(late)} arrivals", late[-1])
        bench.note("ticks", f"{label}: server, % of a core", 100 * share)


async def _take_part(link: str, number: int) -> list[float]:
    """Answers as the page does, and returns how many ms late each window came."""
    random, windows = Random(number), []
    async with join(f"{link}?id=p{number}") as me:
        async for ask in me:
            if "frames" in ask.facts:
                windows.append((time.perf_counter(), float(ask.facts["seconds"])))
                await asyncio.sleep(ask.locked_for + _MARGIN_SECONDS)
            await me.answer(ask, _choice(ask, random))
    if me.outcome != "completed":
        raise RuntimeError(f"A simulated person left as {me.outcome}.")
    # The first ask has no window to play.
    return [1000 * (now - then - length) for (then, length), (now, _) in pairwise(windows[1:])]


def _choice(ask: Ask, random: Random) -> object:
    answer = ask.sample(random)
    if ask.name == "goal":
        answer["note"]["edit"] = "add" if answer["note"]["text"] else "none"
    return answer
