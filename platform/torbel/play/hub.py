"""All that this process holds in memory: sessions, and logs in play."""

import asyncio
import gc
import time
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar, cast

from torbel.history.inheritance import origin_of
from torbel.play.bot_log import BotLog
from torbel.play.fork_log import ForkLog, Past
from torbel.play.hints import Hints
from torbel.play.live_session import LiveSession
from torbel.play.lobby import Lobby
from torbel.play.log import LiveLog
from torbel.play.matching.solo_lobby import SoloLobby
from torbel.play.matching.solo_log import SoloLog
from torbel.play.matching.stored_moves import moves_of
from torbel.play.policy_moves import preload
from torbel.play.society_log import SocietyLog
from torbel.play.visit import Visit
from torbel.sessions import lifecycle
from torbel.sessions.models import Participant, Solo
from torbel.storage.database import in_database
from torbel.storage.models import Session, Society
from torbel.storage.writer import Writer

T = TypeVar("T")

# An unfinished log that nobody watches or adds to leaves memory after this long.
_IDLE_SECONDS = {"society": 900, "visit": 2}
_WORTH_A_SWEEP = 200


class Hub:
    def __init__(self) -> None:
        self.writer = Writer()
        self.hints = Hints()
        self.alone = True
        self.swept = False
        self._evicted = 0
        self.sessions: dict[str, LiveSession] = {}
        self.lobbies: dict[str, Lobby] = {}
        self.logs: dict[int, LiveLog] = {}
        self._cache: dict[tuple[str, object], asyncio.Task[Any]] = {}

    async def lobby(self, id: str) -> Lobby:
        """It holds its session."""

        async def load() -> Lobby:
            row = await in_database(Session.objects.defer("design").get, pk=id)
            design = await in_database(lifecycle.design_of, id)
            preload(design)
            session = self.sessions.setdefault(id, LiveSession(self, row, design))
            kind = SoloLobby if design.afterwards else Lobby
            return self.lobbies.setdefault(id, kind(session, self.visit, self.refresh))

        return await self._once(("session", id), load)

    async def society(self, log: int) -> SocietyLog:
        async def load() -> SocietyLog:
            row = await in_database(_owner_of, log)
            if isinstance(row, Solo):
                return self._keep(await self._solo(row))
            session = (await self.lobby(row.session_id)).session
            if session.row.parent_id:
                past = await in_database(Past, row)
                return self._keep(ForkLog(session, row, self._release, past))
            kind = BotLog if session.row.batch and not session.design.models else SocietyLog
            origin = await in_database(origin_of, row) if row.follows_id else None
            design = await session.version(row.version)
            return self._keep(kind(session, design, row, self._release, origin))

        return await self._once(("society", log), load)

    async def _solo(self, row: Solo) -> SoloLog:
        session = (await self.lobby(row.society.session_id)).session
        earlier = Solo.objects.filter(pk__in=row.after)
        moves = await in_database(moves_of, earlier) if row.after else {}
        return SoloLog(session, await session.version(row.version), row, self._release, moves)

    async def visit(self, participant: int, known: Participant | None = None) -> Visit:
        async def load() -> Visit:
            rows = Participant.objects.select_related("log")
            row = known or await in_database(rows.get, pk=participant)
            lobby = await self.lobby(row.session_id)
            design = await lobby.session.version(row.version)
            return self._keep(Visit(lobby.session, design, row, self.society, lobby.update))

        return await self._once(("visit", participant), load)

    def refresh(self, row: Session) -> None:
        """Take a session's latest row, and let its logs act on any change."""
        session = self.sessions.get(row.pk)
        if session is None or row.heartbeat < session.row.heartbeat:
            return  # It has been deleted, or was read before the one that we have.
        before, session.row = session.row, row
        if any(
            getattr(before, key) != getattr(row, key)
            for key in ("state", "full", "seating", "stood_still", "added")
        ):
            self.lobbies[row.pk].changed()
            for log in self.logs.values():
                if log.session is session:
                    log.nudge()
                    log.notify()

    def drop(self, id: str) -> None:
        """For a session that has been deleted. Its pages are shut out."""
        session = self.sessions.pop(id)
        session.deleted = True
        del self._cache["session", id], self.lobbies[id]
        for log in [log for log in self.logs.values() if log.session is session]:
            key = ("visit", log.participant) if isinstance(log, Visit) else ("society", log.id)
            del self._cache[key], self.logs[log.id]
            log.close()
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
                del self._cache["session", id], self.sessions[id], self.lobbies[id]

    async def _release(self, participant: int, outcome: str, society: SocietyLog) -> None:
        await (await self.visit(participant)).finish_play(outcome, society)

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


def _owner_of(log: int) -> Society | Solo:
    try:
        return Society.objects.select_related("log").get(log_id=log)
    except Society.DoesNotExist:
        return Solo.objects.select_related("log", "society").get(log_id=log)
