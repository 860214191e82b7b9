"""Gathers people who are present, and seats them."""

import asyncio
import logging
from contextlib import AsyncExitStack
from functools import partial
from random import Random
from typing import TYPE_CHECKING

from torbel.engine.state import Ask
from torbel.live.assignment import upcoming
from torbel.live.models import Log, Session, Society
from torbel.live.sessions import NOW, close_seating
from torbel.live.store import Conflict, in_database
from torbel.participants.models import Participant
from torbel.participants.visit import Visit

if TYPE_CHECKING:
    from torbel.live.hub import Hub, LiveSession

logger = logging.getLogger(__name__)


class Lobby:
    def __init__(self, hub: "Hub", session: "LiveSession") -> None:
        self.needed = 0
        self._hub = hub
        self._session = session
        self._present: set[Visit] = set()
        self._gathering: asyncio.Task[None] | None = None
        self._again = False
        self._in_lab = session.design.study.participants.recruiter == "lab"
        self._started: float | None = None

    @property
    def present(self) -> int:
        return min(len(self._present), self.needed)

    def deadline(self, ask: Ask) -> float | None:
        """When a step runs out. In a lab, the lobby's limit runs only from the start."""
        session = self._session
        if ask.event.name != "lobby" or ask.due is None or not self._in_lab:
            return ask.due
        if not session.row.seating:
            return None
        if self._started is None:
            self._started = session.clock()
        return ask.due + max(self._started - ask.opened, 0)

    def update(self, visit: Visit) -> None:
        """Call whenever a person's step or presence may have changed."""
        waiting = visit.lobby is not None and visit.presence.here
        if waiting != (visit in self._present):
            self._present ^= {visit}
            self.changed()

    def changed(self) -> None:
        self._again = True
        if self._gathering is None:
            self._gathering = asyncio.create_task(self._gather())

    async def _gather(self) -> None:
        try:
            while self._again:
                self._again = False
                try:
                    await self._fill_next_society()
                except Exception:
                    logger.exception("Could not seat a society. Trying again.")
                    await asyncio.sleep(1)
                    self._again = True
            for visit in self._present:
                visit.notify()
        finally:
            self._gathering = None

    async def _fill_next_society(self) -> None:
        if not self._present or not self._session.running:
            return
        society, self.needed = await in_database(self._next_society)
        if society is None or len(self._present) < self.needed or not self._session.row.seating:
            return
        self._again = True
        queue = sorted(self._present, key=lambda visit: visit.lobby.opened if visit.lobby else 0)
        random = Random(f"{self._session.design.luck(society.number)}/people")
        # A lab starts together, and there first come would put the quick readers in one society.
        gathered = random.sample(queue, self.needed) if self._in_lab else queue[: self.needed]
        if all(await asyncio.gather(*(visit.presence.confirm() for visit in gathered))):
            # Drawn, since seating the longest-waiting would give small treatments longer waits.
            await self._seat(society, random.sample(gathered, society.people))
            rows = Session.objects.defer("design")
            self._hub.refresh(await in_database(rows.get, pk=self._session.id))

    def _next_society(self) -> tuple[Society | None, int]:
        """The next to start, and how many people must be present for that."""
        societies = upcoming(self._session.row)
        if not societies:
            return None, 0
        evenly = self._session.design.study.participants.gather == "largest" and not self._in_lab
        return societies[0], max(s.people for s in (societies if evenly else societies[:1]))

    async def _seat(self, society: Society, group: list[Visit]) -> None:
        """One transaction over all their logs, so that nobody is both seated and sent away."""
        async with AsyncExitStack() as locks:
            for visit in group:
                await locks.enter_async_context(visit.lock)
            if all(visit.lobby and visit.presence.here for visit in group):
                appends = [visit.seating(society) for visit in group]
                appends[0].effects.append(partial(_start, society, [v.participant for v in group]))
                try:
                    await self._hub.writer.write(*appends)
                except Conflict:
                    appends = []
                for visit, append in zip(group, appends, strict=False):
                    visit.absorb(append)
        for visit in group:
            visit.nudge(stale=True)
            self.update(visit)


def _start(society: Society, participants: list[int]) -> None:
    unstarted = Society.objects.filter(session_id=society.session_id, seated__isnull=True)
    if not unstarted.filter(pk=society.pk).update(seated=participants):
        raise Conflict
    Participant.objects.filter(pk__in=participants).update(society=society)
    Log.objects.filter(pk=society.log_id).update(due=NOW)
    if not unstarted.exists():
        close_seating(society.session_id)
