"""One market of 40 people, who each send an order every two seconds: how soon do all see it?"""

import asyncio
import time
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.bench import Bench
from benchmarks.load import p95
from benchmarks.processes import cpu_seconds
from benchmarks.torbel_system import command, serving
from torbel.client import Participant, join

_PEOPLE, _SECONDS, _PACE = 40, 30, 2
_STUDY = """
name = "market"
payment = {{ currency = "GBP", base = "3.00" }}
participants = {{ consent = "consent.md" }}
treatments = [{{ name = "only", players = {{ human = {people} }} }}]
parts = [{{ game = "{file}:full_book" }}]
"""


async def market(bench: Bench) -> None:
    """Each order has a price of its own, by which it is known in the book."""
    people = bench.people or _PEOPLE
    sent: dict[str, float] = {}
    seen: dict[str, list[float]] = {}
    with bench.folder() as folder, serving(folder, bench.database()) as system:
        file = Path(__file__).with_name("market_game.py").as_posix()
        study = system.torbel.study(_STUDY.format(people=people, file=file))
        link = command(system.torbel, "open", study)["join_url"]
        began, cpu = time.perf_counter(), cpu_seconds(system.pid)
        with bench.profiled(system, "market"):
            await asyncio.gather(*(_trade(link, number, sent, seen) for number in range(people)))
        share = (cpu_seconds(system.pid) - cpu) / (time.perf_counter() - began)
    if missed := [price for price in sent if len(seen.get(price, ())) < people]:
        raise RuntimeError(f"{len(missed)} orders never reached everyone.")
    waits = sorted(1000 * (max(seen[price]) - at) for price, at in sent.items())
    label = f"{people} people, {len(waits)} orders"
    bench.note("market", f"{label}: median ms until all see one", waits[len(waits) // 2])
    bench.note("market", f"{label}: p95", p95(waits), at_most=100)
    bench.note("market", f"{label}: server, % of a core", 100 * share)


async def _trade(
    link: str, number: int, sent: dict[str, float], seen: dict[str, list[float]]
) -> None:
    async with join(f"{link}?id=p{number}") as me:
        _watch(me, seen)
        due, orders = None, 0
        async for ask in me:
            if ask.name != "order":
                await me.answer(ask, ask.sample())
                continue
            due = due + _PACE if due else time.perf_counter() + _PACE * Random(number).random()
            if (orders := orders + 1) < _SECONDS / _PACE:
                await asyncio.sleep(due - time.perf_counter())
                sent[price := str(1000 * orders + number)] = time.perf_counter()
                await me.answer(ask, price)


def _watch(me: Participant, seen: dict[str, list[float]]) -> None:
    receive, known = me._receive, set[str]()

    async def noting(frame: dict[str, Any]) -> None:
        books = (pin["prices"] for pin in frame.get("pins", ()) if "prices" in pin)
        for price in {price for sides in books for side in sides for price in side} - known:
            known.add(price)
            seen.setdefault(price, []).append(time.perf_counter())
        await receive(frame)

    me._receive = noting  # type: ignore[method-assign]
