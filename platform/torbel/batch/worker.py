"""A worker's side of a run that is spread over workers: it plays the societies dealt to it."""

import asyncio
import os
import socket
import threading
import time
from functools import partial

from django.db.models import Q, QuerySet

from torbel.infra.celery import app
from torbel.play.due import sessions_with_jobs
from torbel.play.hub import Hub
from torbel.play.model_worker import caller
from torbel.play.sweeper import SWEEP_SECONDS, Sweeper
from torbel.sessions import lifecycle
from torbel.storage.database import in_database
from torbel.storage.models import Job, Session, Society, Worker

_FORGET_SECONDS = 3600
_starting = threading.Lock()
_playing = threading.Thread(target=lambda: asyncio.run(_Share().run()), name="share", daemon=True)


def sign_in() -> None:
    """Say that this worker is alive, and look for its share."""
    if not Worker.objects.filter(name=_name()).update(heartbeat=time.time()):
        Worker.objects.filter(heartbeat__lt=time.time() - _FORGET_SECONDS).delete()
        Worker.objects.create(name=_name(), heartbeat=time.time())
    look_for_share()


def sign_out() -> None:
    Worker.objects.filter(name=_name()).delete()


@app.task(name="torbel.play_share")
def play_share(session: str) -> None:
    """Returns at once: the societies play side by side on a thread of their own."""
    look_for_share()


def look_for_share() -> None:
    """A worker that is never dealt a society never starts to play."""
    with _starting:
        if not _playing.is_alive() and _mine().exists():
            _playing.start()


def _name() -> str:
    return f"{socket.gethostname()}:{os.getpid()}"


def _mine() -> QuerySet[Society]:
    """Only while their run is there to keep the session's clock."""
    attended = Session.objects.filter(
        batch=True, heartbeat__gt=time.time() - lifecycle.OUTAGE_SECONDS
    ).exclude(state=Session.State.PAUSED)
    return Society.objects.filter(
        session__in=attended, worker=_name(), log__outcome="", log__fault=""
    )


class _Share(Sweeper):
    def __init__(self) -> None:
        super().__init__(Hub())
        self._logs: set[int] = set()

    async def _beat(self) -> None:
        """The runs keep their own clocks. This only frees memory."""
        await asyncio.sleep(1)
        self._hub.evict()

    async def _sweep(self) -> None:
        hub = self._hub
        self._logs, rows, with_jobs, ordered = await in_database(_look, list(hub.sessions))
        for row in rows:
            if row.pk in hub.sessions:
                hub.refresh(row)
            if row.pk in ordered:
                self._apart(f"interventions {row.pk}", partial(self._deliver_interventions, row))
        for session in with_jobs:
            caller().wake(session)
        for log in self._logs - hub.logs.keys():
            self._apart(f"log {log}", partial(self._take_up, log, None))
        for log in hub.logs.keys() - self._logs:
            hub.forget_society(log)
        if self._logs and self._every("compare", 1):
            await self._compare()
        await asyncio.sleep(SWEEP_SECONDS)

    def _replies(self) -> list[Job]:
        replied = Job.objects.filter(log_id__in=self._logs).exclude(reply="")
        return list(replied.only("log_id", "ask", "reply"))


def _look(cached: list[str]) -> tuple[set[int], list[Session], set[str], set[str]]:
    """Its logs, its sessions' rows, and which of those have jobs, and orders, waiting."""
    mine = dict(_mine().values_list("log_id", "session_id"))
    ids = set(mine.values())
    rows = list(Session.objects.filter(pk__in=[*cached, *ids]).defer("design"))
    if not mine:
        return set(), rows, set(), set()
    ordered = _mine().filter(intervention__done=False).values_list("session_id", flat=True)
    return set(mine), rows, sessions_with_jobs(Q(pk__in=ids)), set(ordered)
