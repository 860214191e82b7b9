"""People and a stand-in model play on a cluster whose members are killed and started again."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from random import Random

from benchmarks.audit import Client, audit
from benchmarks.cluster import Cluster, cluster, failing_over
from benchmarks.load import GROUP
from benchmarks.outages import Fault, plan_outages
from benchmarks.studies import public_goods
from tests.support.providers import StandIn
from torbel.client import Ask, Rejected, join

ASK_SECONDS = 8
# However they are paced, clients answer while this much of the limit is left.
_MARGIN_SECONDS = 5
# Longer than most faults wait, so that workers die with calls in flight.
_CALL_SECONDS = 0.25
_ROUNDS_A_FAULT = 3
_STUCK_SECONDS = 90


@dataclass
class Report:
    diary: list[str] = field(default_factory=list)
    acknowledged: int = 0
    # Empty if all went well.
    problems: list[str] = field(default_factory=list)


async def play_through_faults(
    folder: Path, faults: int, people: int, seed: int, say: Callable[[str], object] = print
) -> Report:
    """`say` hears of each fault as it happens. The processes' logs are left in `folder`."""
    societies = people // GROUP
    # With some to spare, for those played slowly while others are seated or a process starts.
    rounds = _ROUNDS_A_FAULT * faults + 8 + societies
    with StandIn(delay=_CALL_SECONDS) as provider, cluster(folder) as running:
        session, link = running.torbel.open(
            public_goods(societies, rounds, ASK_SECONDS, provider.url(), human=GROUP, stand_in=1),
            "--test",
        )
        await running.start()
        trial = _Trial(running, provider, seed, say)
        try:
            await trial.run(link, societies, plan_outages(faults, seed, ASK_SECONDS), rounds)
        except* Exception as errors:
            trial.report.problems += [f"Play stopped: {error!r}" for error in errors.exceptions]
        trial.report.acknowledged = sum(len(client.acknowledged) for client in trial.clients)
        trial.report.problems += audit(running.torbel, session, trial.clients, rounds)
    return trial.report


class _Trial:
    def __init__(
        self, cluster: Cluster, provider: StandIn, seed: int, say: Callable[[str], object]
    ) -> None:
        self.report = Report()
        self.clients: list[Client] = []
        self._cluster = cluster
        self._provider = provider
        self._seed = seed
        self._say = say
        # Rounds up to this are played at full speed, and later ones as slowly as is safe.
        self._released = 0
        self._releasing = asyncio.Condition()
        self._last_receipt = time.monotonic()

    async def run(self, link: str, societies: int, outages: list[list[Fault]], rounds: int) -> None:
        ports = self._cluster.ports
        async with (
            failing_over(ports) as first,
            failing_over(ports[::-1]) as second,
            asyncio.TaskGroup() as tasks,
        ):
            # In each society, one waits for each server, and one fails over from each.
            doors = [*ports, first, second]
            for _ in range(societies):
                group = [Client(f"p{len(self.clients) + n}", door) for n, door in enumerate(doors)]
                self.clients += group
                for client in group:
                    url = link.replace(f":{ports[0]}/", f":{client.port}/")
                    tasks.create_task(self._play(client, f"{url}?id={client.id}"))
                await self._until("seating", lambda: all(each.round for each in self.clients))
            self._released = max(client.round for client in self.clients)
            for outage in outages:
                await self._release(self._released + _ROUNDS_A_FAULT * len(outage))
                await self._until_play_is_fresh()
                await asyncio.gather(*map(self._strike, outage))
            await self._release(rounds)
            await self._until("the end", lambda: all(each.outcome for each in self.clients))

    async def _play(self, client: Client, url: str) -> None:
        random = Random(f"{self._seed}/{client.id}")
        async with join(url) as me:
            client.token = me.url.split("/")[-2]
            async for ask in me:
                value = ask.sample(random)
                if ask.name == "contribution":
                    client.round = ask.place.round
                    await self._dawdle(ask)
                try:
                    await me.answer(ask, value)
                except Rejected as why:
                    problem = f"{client.id}'s {ask.name} in round {ask.round} was {why.code}"
                    self.report.problems.append(problem)
                    self._note(problem)
                else:
                    client.acknowledged.append((ask.name, ask.place.round, value))
                    self._last_receipt = time.monotonic()
            client.outcome = me.outcome

    async def _dawdle(self, ask: Ask) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(min(ask.seconds_left or 0, ASK_SECONDS) - _MARGIN_SECONDS):
                async with self._releasing:
                    await self._releasing.wait_for(lambda: ask.place.round <= self._released)

    async def _release(self, round: int) -> None:
        async with self._releasing:
            self._released = round
            self._releasing.notify_all()

    async def _until_play_is_fresh(self) -> None:
        """A deadline that one outage extended would hide what the next one does."""
        before = [(client, client.round) for client in self.clients]
        await self._until("a new round", lambda: all(c.round > round for c, round in before))
        await self._until("a call to the model", lambda: self._provider.in_flight > 0)

    async def _strike(self, fault: Fault) -> None:
        member = self._cluster.members[fault.member]
        await asyncio.sleep(fault.after)
        if any(client.outcome for client in self.clients):
            self.report.problems.append(f"Some had left before {fault.member} was killed")
        self._note(f"{fault.member} is killed for {fault.down:.1f} s")
        await asyncio.to_thread(member.crash)
        await asyncio.sleep(fault.down)
        await asyncio.to_thread(member.start)
        self._note(f"{fault.member} is up")

    async def _until(self, what: str, look: Callable[[], bool]) -> None:
        began = time.monotonic()
        while not look():
            if time.monotonic() - max(began, self._last_receipt) > _STUCK_SECONDS:
                raise TimeoutError(f"Nothing moved for {_STUCK_SECONDS} s, waiting for {what}")
            await asyncio.sleep(0.02)

    def _note(self, what: str) -> None:
        rounds = [client.round for client in self.clients]
        line = f"{time.strftime('%X')} rounds {min(rounds)} to {max(rounds)}: {what}"
        self.report.diary.append(line)
        self._say(line)
