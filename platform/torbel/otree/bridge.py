"""One run of the bridge, from taking the seats to saying how it ended."""

import asyncio
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from torbel.otree.agent import Agent
from torbel.otree.endings import judge_endings
from torbel.otree.errors import BridgeError, Unplayable
from torbel.otree.model import Model
from torbel.otree.playing import play
from torbel.otree.records import Records, Setup
from torbel.otree.run import Adapter, Run
from torbel.otree.seating import Seating, Wanted, choose_seats, people_in, take_seats
from torbel.otree.server import Server
from torbel_agents import player

PATIENCE = 600
_BRIEFLY = 1


@dataclass
class Result:
    """`stopped` says why the run ended early. `sources` counts this run's decisions."""

    session: str
    out: str
    links: dict[int, str]
    join_url: str | None
    agents: list[dict[str, object]]
    # How many the session has, if that could be learned.
    pages: int | None
    sources: dict[str, int]
    cost: Decimal
    problems: list[dict[str, str]]
    warnings: list[str]
    stopped: str
    can_resume: bool
    held_up: list[dict[str, object]]
    advice: str


@dataclass
class Bridge:
    url: str
    records: Records
    setup: Setup
    wanted: Wanted
    adapters: Mapping[str, Adapter]
    patience: float | None
    reconnect: float
    tell: Callable[[str], None]

    async def play(self) -> Result:
        """Once the agents are seated, cancelling this stops them and still gives a result."""
        server = Server(self.url, self.tell)
        try:
            run = await self._open(server)
            agents = await self._seat(run)
            stopped = await self._play(run, agents)
            server.reconnect, pages = min(server.reconnect, 1), None
            if not stopped:
                with suppress(BridgeError, Unplayable):
                    pages = await judge_endings(run, agents)
            return await _result(run, agents, stopped or _held(agents), pages)
        except Unplayable as problem:
            raise BridgeError(f"Cannot take the seats: {problem}") from None
        finally:
            await server.close()
            await player.close()

    async def _open(self, server: Server) -> Run:
        setup, records = self.setup, self.records
        await server.api("otree_version")
        spec = setup.model
        model = Model(spec, setup.language, setup.max_cost, records) if spec else None
        if model:
            await model.check()
        if not setup.seating:
            setup.seating = await choose_seats(server, self.wanted, setup.kind)
            for who in setup.seating.agents:
                row = {"session": setup.seating.session, "participant": who.code, **dict(who)}
                what = {"kind": setup.kind, "model": model and model.spec.model}
                records.add_row("agents", row | what)
        records.save(setup)
        return Run(server, records, setup, setup.seating, model, self.adapters, self.tell)

    async def _seat(self, run: Run) -> list[Agent]:
        name = run.model.spec.model if run.model else "bot"
        defaults = await take_seats(run.server, run.seating, name)
        run.server.reconnect = self.reconnect
        self.tell(_invitation(run.seating, name))
        notes = self.records.lines("memory")
        return [
            Agent(run, who, [n for n in notes if n["participant"] == who.code], defaults[who.code])
            for who in run.seating.agents
        ]

    async def _play(self, run: Run, agents: Sequence[Agent]) -> str:
        tasks = [asyncio.create_task(play(agent)) for agent in agents]
        try:
            while not self._is_over(run, [a for a in agents if a.state != "finished"]):
                done, _ = await asyncio.wait(tasks, timeout=0.1, return_when="FIRST_EXCEPTION")
                for task in done:
                    task.result()
        except BridgeError as error:
            return str(error)
        except Unplayable as problem:
            return f"oTree cannot say where the agents are: {problem}"
        except asyncio.CancelledError:
            return "Stopped."
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
        return ""

    def _is_over(self, run: Run, unfinished: Sequence[Agent]) -> bool:
        """Whether each has looked again, long enough after anything last happened."""
        states = {agent.state for agent in unfinished}
        if self.patience is not None:
            patience = max(self.patience, _BRIEFLY)
        elif states == {"parked"}:
            patience = _BRIEFLY
        elif run.has_people:
            patience = PATIENCE if "stuck" in states else math.inf
        else:
            patience = _BRIEFLY if "stuck" in states else PATIENCE
        return all(agent.looked > run.moved + patience for agent in unfinished)


def _held(agents: Sequence[Agent]) -> str:
    held = sorted({a.page_name for a in agents if a.state not in ("finished", "parked", "left")})
    return f"The agents can get no further than {', '.join(held)}." if held else ""


def _invitation(seating: Seating, agent: str) -> str:
    who = "random bots" if agent == "bot" else agent
    taken = f"{len(seating.agents)} of {seating.seats} seats"
    lines = [f"oTree session {seating.session}: {who} in {taken}."]
    lines += [f"Seat {seat}, for a person: {link}" for seat, link in seating.links.items()]
    if seating.join_url:
        lines.append(f"For people: {seating.join_url}")
    return "\n".join(lines)


async def _unfinished_people(run: Run) -> list[dict[str, object]]:
    found: list[dict[str, object]] = []
    for person in await people_in(run.server, run.seating):
        at = run.any_page and await run.server.peek(person.code, run.any_page)
        if not at or at.index:
            found.append(dict(person) | {"app": at and at.app, "page": at and at.name})
    return found


def _ending(agent: Agent) -> dict[str, object]:
    last = f"{agent.last_page.app}/{agent.last_page.name}" if agent.last_page.index else None
    return {"label": agent.who.label, "state": agent.state, "last_page": last}


async def _result(run: Run, agents: Sequence[Agent], stopped: str, pages: int | None) -> Result:
    held_up: list[dict[str, object]] = []
    remains = not run.server.has_lost_session
    may_hold_up = remains and run.has_people and bool(stopped or run.problems)
    if may_hold_up:
        with suppress(BridgeError, Unplayable, TimeoutError):
            async with asyncio.timeout(60):
                held_up = await _unfinished_people(run)
    return Result(
        session=run.seating.session,
        out=str(run.records.folder),
        links=run.seating.links,
        join_url=run.seating.join_url,
        agents=[agent.where | _ending(agent) for agent in agents],
        pages=pages,
        sources=dict(run.sources),
        cost=run.model.budget.spent if run.model else Decimal(0),
        problems=run.problems,
        warnings=run.warnings,
        stopped=stopped,
        can_resume=remains and bool(stopped),
        held_up=held_up,
        advice=run.advice if may_hold_up else "",
    )
