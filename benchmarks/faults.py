"""People come from Prolific's stand-in, play and are paid, on a cluster whose members keep failing.

In each of four studies one society follows another, so faults meet every step from entry to pay.
"""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from itertools import cycle
from pathlib import Path
from random import Random

import msgspec

from benchmarks.audit import Client, Evidence, audit, gather, tracebacks
from benchmarks.cluster import Cluster, cluster, failing_over
from benchmarks.fault_studies import STUDIES, Study
from benchmarks.outages import Fault
from tests.support.providers import StandIn
from torbel.client import Ask, JoinError, Participant, Rejected, join
from torbel.engine.assistance import TALK

# Longer than most faults wait, so that workers die with calls in flight.
_CALL_SECONDS = 0.5
_THINKING_SECONDS = 2
# However long they would think, clients answer while this much of the limit is left.
_MARGIN_SECONDS = 5
_STUCK_SECONDS = 90
# More than a study can play during one outage.
_SOCIETIES_AN_OUTAGE = 12


@dataclass
class Report:
    diary: list[str] = field(default_factory=list)
    # Those that took place, by member, kind and manner.
    faults: Counter[str] = field(default_factory=Counter)
    # By study.
    acknowledged: Counter[str] = field(default_factory=Counter)
    people: int = 0
    paid_during_faults: int = 0
    recruiter_requests_failed: int = 0
    # People whose bonus was in doubt at the end, and was marked as unpaid and sent again.
    in_doubt: int = 0
    # Empty if all went well.
    problems: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [f"{count:5} {fault}" for fault, count in sorted(self.faults.items())]
        totals = (
            f"{self.faults.total():,} faults, {self.people:,} people, "
            f"{self.acknowledged.total():,} acknowledged answers, {len(self.problems)} problems."
        )
        return "\n".join([*lines, totals])


@dataclass
class _Session:
    study: Study
    id: str
    listing: str
    clients: list[Client] = field(default_factory=list)

    @property
    def acknowledged(self) -> int:
        return sum(len(client.acknowledged) for client in self.clients)


async def play_through_faults(
    folder: Path,
    outages: list[list[Fault]],
    database: str = "postgresql",
    societies: int = 1,
    say: Callable[[str], object] = print,
) -> tuple[Report, list[Evidence]]:
    """`societies` of each study play at a time. `say` hears of each fault as it happens. The
    processes' logs are left in `folder`."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(16))
    with StandIn(delay=_CALL_SECONDS) as provider, cluster(folder, database) as running:
        most = societies * _SOCIETIES_AN_OUTAGE * (len(outages) + 1)
        sessions = [_publish(running, study, most, provider) for study in STUDIES]
        await running.start()
        trial = _Trial(running, sessions, say)
        report = trial.report
        try:
            await trial.run(outages, societies)
        except* Exception as errors:
            report.problems += [f"Play stopped: {error!r}" for error in errors.exceptions]
        evidence = [gather(running.torbel, s.study, s.id, s.clients) for s in sessions]
    report.acknowledged.update({each.study.name: each.acknowledged for each in sessions})
    report.people = sum(len(each.clients) for each in sessions)
    report.recruiter_requests_failed = running.failed
    report.problems += [*(wrong for each in evidence for wrong in audit(each)), *tracebacks(folder)]
    return report, evidence


def _publish(running: Cluster, study: Study, societies: int, provider: StandIn) -> _Session:
    session, _ = running.torbel.open(study.toml(societies, provider.url()))
    return _Session(study, session, running.torbel.json("recruit", session, "--yes")["study"])


class _Trial:
    def __init__(
        self, cluster: Cluster, sessions: list[_Session], say: Callable[[str], object]
    ) -> None:
        self.report = Report()
        self._cluster = cluster
        self._sessions = sessions
        self._say = say
        self._striking = True
        self._pay_now = asyncio.Event()

    async def run(self, outages: list[list[Fault]], societies: int) -> None:
        ports = self._cluster.ports
        async with (
            failing_over(ports) as first,
            failing_over(ports[::-1]) as second,
            asyncio.TaskGroup() as tasks,
        ):
            # Each society is spread over the servers. Whoever is on a frozen one waits for it.
            doors = [first, second]
            playing = [
                tasks.create_task(self._recruit(s, doors)) for s in self._sessions * societies
            ]
            tasks.create_task(self._keep_paying())
            for outage in outages:
                await asyncio.gather(self._until_play_is_fresh(), self._start_a_payment())
                self._cluster.check()
                await asyncio.gather(*(asyncio.to_thread(self._strike, f) for f in outage))
                self._cluster.check()
            received = (each.received for each in self._cluster.prolific.submissions.values())
            self.report.paid_during_faults = sum(map(bool, received))
            self._striking = False
            self._pay_now.set()
            await self._until("the end", lambda: all(task.done() for task in playing))
        for session in self._sessions:
            await asyncio.to_thread(self._pay_the_rest, session)

    async def _recruit(self, session: _Session, doors: list[int]) -> None:
        while self._striking or await asyncio.to_thread(self._lacks_partners, session):
            async with asyncio.TaskGroup() as society:
                for _, door in zip(range(session.study.people), cycle(doors)):
                    client = Client(self._cluster.prolific.start(session.listing))
                    session.clients.append(client)
                    society.create_task(self._play(client, door, Random(len(session.clients))))

    def _lacks_partners(self, session: _Session) -> bool:
        """Two who come together may both move first, in groups that are matched afterwards."""
        alone = (
            "SELECT 1 FROM participants_participant WHERE session_id = ? "
            "GROUP BY society_id HAVING COUNT(*) = 1 AND society_id IS NOT NULL"
        )
        return session.study.afterwards and bool(self._cluster.torbel.sql(alone, session.id))

    async def _play(self, client: Client, door: int, random: Random) -> None:
        link = client.submission.link.replace(f":{self._cluster.ports[0]}/", f":{door}/")
        async with AsyncExitStack() as stack:
            while not client.token:
                try:
                    me = await stack.enter_async_context(join(link))
                    client.token = me.url.split("/")[-2]
                except JoinError:
                    await asyncio.sleep(1)  # They load the page again.
            async for ask in me:
                if ask.name == TALK:
                    continue
                until = time.monotonic() + (ask.seconds_left or 60) - _MARGIN_SECONDS
                await self._think(until, random)
                for talk in [each for each in me.view["asks"] if each["name"] == TALK]:
                    message = f"Is {random.random()} fair?"
                    await self._answer(me, client, msgspec.convert(talk, Ask), message)
                    await self._think(until, random)
                await self._answer(me, client, ask, ask.sample(random))
            client.outcome = me.outcome
            client.submission.complete(me.view["exit"]["code"])

    async def _think(self, until: float, random: Random) -> None:
        if self._striking:
            await asyncio.sleep(min(random.uniform(0, _THINKING_SECONDS), until - time.monotonic()))

    async def _answer(self, me: Participant, client: Client, ask: Ask, value: object) -> None:
        try:
            await me.answer(ask, value)
        except Rejected as why:
            # An order may be on its way as the market closes.
            if (ask.name, why.code) != ("order", "late"):
                problem = f"{client.token}'s {ask.name} in round {ask.round} was {why.code}"
                self.report.problems.append(problem)
                self._note(problem)
        else:
            client.acknowledged.append((ask.name, ask.place.round, value))

    async def _start_a_payment(self) -> None:
        """Returns once it has reached the recruiter, so that the faults meet it half-way."""
        requests = self._cluster.prolific.requests
        before, give_up = len(requests), time.monotonic() + 2
        self._pay_now.set()
        await self._until("a payment", lambda: len(requests) > before or time.monotonic() > give_up)

    async def _keep_paying(self) -> None:
        for session in cycle(self._sessions):
            await self._pay_now.wait()
            self._pay_now.clear()
            if not self._striking:
                return
            await asyncio.to_thread(self._pay, session, "--yes")

    def _pay_the_rest(self, session: _Session) -> None:
        """As a researcher would: what is in doubt and not on the recruiter's site was not paid."""
        people = json.loads(self._pay(session, "--yes"))["people"]
        if doubted := [each["participant"] for each in people if each["state"] == "in_doubt"]:
            self.report.in_doubt += len(doubted)
            self._pay(session, "--mark-unpaid", *doubted)
            self._pay(session, "--yes")

    def _pay(self, session: _Session, *flags: str) -> str:
        torbel = self._cluster.torbel
        done = torbel.command("pay", session.id, *flags, "--json")
        with (torbel.folder / "pay.log").open("a") as log:
            log.write(done.stderr)
        return str(done.stdout)

    async def _until_play_is_fresh(self) -> None:
        """Every study must be moving again, or the next outage would meet nothing in it."""
        before = [(session, session.acknowledged) for session in self._sessions]
        await self._until("play", lambda: all(s.acknowledged > count for s, count in before))

    def _strike(self, fault: Fault) -> None:
        time.sleep(fault.after)
        with self._cluster.suffering(fault):
            self._note(f"{fault} for {fault.down:.1f} s")
            time.sleep(fault.down)
        self.report.faults[str(fault)] += 1
        self._note(f"{fault.member} is back")

    async def _until(self, what: str, look: Callable[[], bool]) -> None:
        give_up = time.monotonic() + _STUCK_SECONDS
        while not look():
            if time.monotonic() > give_up:
                raise TimeoutError(f"Waited {_STUCK_SECONDS} s for {what}")
            await asyncio.sleep(0.05)

    def _note(self, what: str) -> None:
        line = f"{time.strftime('%X')} {what}"
        self.report.diary.append(line)
        self._say(line)
