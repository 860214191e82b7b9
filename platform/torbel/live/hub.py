"""All that this process holds in memory: sessions, and logs in play."""

import asyncio
import gc
import math
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

from torbel.live import sessions
from torbel.live.forked import ForkedLog, Past
from torbel.live.hints import Hints
from torbel.live.lobby import Lobby
from torbel.live.log import LiveLog
from torbel.live.models import Session, Society
from torbel.live.pace import Pace
from torbel.live.scripted import ScriptedLog
from torbel.live.society import SocietyLog
from torbel.live.store import in_database
from torbel.live.writer import Writer
from torbel.participants.models import Participant
from torbel.participants.visit import Visit
from torbel.studies.design import Design

T = TypeVar("T")

# An unfinished log that nobody watches or adds to leaves memory after this long.
_IDLE_SECONDS = {"society": 900, "visit": 2}
_WORTH_A_SWEEP = 200
_LOOK_SECONDS = 0.05


class LiveSession:
    def __init__(self, hub: "Hub", row: Session, design: Design) -> None:
        self.id = row.pk
        self.row = row
        self.design = design
        self.lobby = Lobby(hub, self)
        self.pace = Pace(self.design.study.participants.pace_seconds)
        self._hub = hub
        self._served = -math.inf

    def clock(self) -> float:
        return self.row.clock()

    async def clock_is_set(self) -> None:
        """After a freeze, the clock runs ahead until the next heartbeat takes the gap out."""
        while self._hub.swept and self.running:
            if self.row.heartbeat > time.time() - sessions.OUTAGE_SECONDS:
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def served_until(self, moment: float) -> None:
        """Every server is known to have been up until this Unix time."""
        self._served = moment - self.row.stood_still

    def overdue(self, due: float | None) -> bool:
        """Whether a deadline has passed, with nothing on our side to keep an answer from us."""
        return due is not None and due <= self._served and due <= self.clock()

    @property
    def running(self) -> bool:
        return self.row.state == Session.State.OPEN


class Hub:
    def __init__(self) -> None:
        self.writer = Writer()
        self.hints = Hints()
        # Whether no other server is up.
        self.alone = True
        # Whether a sweeper is keeping the sessions' rows fresh.
        self.swept = False
        self._evicted = 0
        self.sessions: dict[str, LiveSession] = {}
        self.logs: dict[int, LiveLog] = {}
        self._cache: dict[tuple[str, object], asyncio.Task[Any]] = {}

    async def session(self, id: str) -> LiveSession:
        async def load() -> LiveSession:
            row = await in_database(Session.objects.defer("design").get, pk=id)
            design = await in_database(sessions.design_of, id)
            return self.sessions.setdefault(id, LiveSession(self, row, design))

        return await self._once(("session", id), load)

    async def society(self, log: int) -> SocietyLog:
        async def load() -> SocietyLog:
            row = await in_database(Society.objects.select_related("log").get, log_id=log)
            session = await self.session(row.session_id)
            if session.row.parent_id:
                return self._keep(ForkedLog(self, session, row, await in_database(Past, row)))
            kind = ScriptedLog if session.row.batch and not session.design.models else SocietyLog
            return self._keep(kind(self, session, row))

        return await self._once(("society", log), load)

    async def visit(self, participant: int, known: Participant | None = None) -> Visit:
        async def load() -> Visit:
            rows = Participant.objects.select_related("log")
            row = known or await in_database(rows.get, pk=participant)
            return self._keep(Visit(self, await self.session(row.session_id), row))

        return await self._once(("visit", participant), load)

    def refresh(self, row: Session) -> None:
        """Take a session's latest row, and let its logs act on any change."""
        session = self.sessions[row.pk]
        if row.heartbeat < session.row.heartbeat:
            return  # It was read before the one that we have.
        before, session.row = session.row, row
        if any(
            getattr(before, key) != getattr(row, key)
            for key in ("state", "full", "seating", "stood_still")
        ):
            session.lobby.changed()
            for log in self.logs.values():
                if log.session is session:
                    log.nudge()
                    log.notify()

    def forget_society(self, log: int) -> None:
        """Unless it is still busy. It is read afresh if it is wanted again."""
        if self.logs[log].idle:
            self.logs.pop(log).close()
            del self._cache["society", log]
            self._evicted += 1

    def evict(self) -> None:
        now = time.monotonic()
        for key, task in list(self._cache.items()):
            log = task.result() if task.done() and not task.exception() else None
            if isinstance(log, LiveLog) and log.idle:
                patience = _IDLE_SECONDS[key[0]]
                if log.state.outcome or log.last_used < now - patience:
                    log.close()
                    del self._cache[key], self.logs[log.id]
                    self._evicted += 1
        if self._evicted > max(len(self.logs), _WORTH_A_SWEEP):
            # Logs and sockets hold cycles. Swept only now, since its pause grows with what is kept.
            self._evicted = 0
            gc.collect()
        in_use = {log.session.id for log in self.logs.values()}
        for id, session in list(self.sessions.items()):
            if id not in in_use and session.row.state == Session.State.ENDED:
                del self._cache["session", id], self.sessions[id]

    def _keep(self, log: T) -> T:
        live = cast(LiveLog, log)
        self.logs[live.id] = live
        live.nudge()
        return log

    async def _once(self, key: tuple[str, object], load: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Load each thing once, however many ask for it at the same time."""
        if key not in self._cache:
            self._cache[key] = asyncio.create_task(load())
        try:
            task = self._cache[key]
            return cast(T, task.result() if task.done() else await asyncio.shield(task))
        except Exception:
            self._cache.pop(key, None)
            raise
