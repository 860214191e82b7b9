"""Asks the database what is due, in a fixed number of queries however many sessions are open."""

import logging
import time
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from torbel.play import servers
from torbel.play.log import LEASE_SECONDS
from torbel.play.model_worker import claimable
from torbel.play.society_log import PATIENCE_SECONDS
from torbel.sessions import lifecycle
from torbel.sessions.models import Participant
from torbel.storage.database import query
from torbel.storage.models import Intervention, Log, Session
from torbel.studies.payment import LONGEST_PAUSE_SECONDS

logger = logging.getLogger(__name__)

_WORKER_PATIENCE_SECONDS = 60
_FORGOTTEN = f"It was paused for {LONGEST_PAUSE_SECONDS // 60} minutes, with people waiting."
OPEN, PAUSED = Session.State.OPEN, Session.State.PAUSED

# Each half has an index, so that sessions long over cost nothing.
_ACTIVE = (
    "SELECT id FROM live_session WHERE state IN ('open', 'paused') "
    "UNION SELECT session_id FROM live_log WHERE due IS NOT NULL"
)
_MAY_END = """
    SELECT 1 FROM live_session WHERE state = 'paused'
    OR state = 'open' AND NOT "full" AND closes < %s OR state = 'open' AND "full" AND NOT EXISTS (
        SELECT 1 FROM live_society JOIN live_log ON live_log.id = log_id
        WHERE live_society.session_id = live_session.id AND outcome = '')"""


class Claimed(NamedTuple):
    session: str
    log: int
    # Unless it is a visit's, None.
    participant: int | None


@dataclass
class Due:
    sessions: list[Session]
    logs: list[Claimed] = field(default_factory=list)
    with_interventions: set[str] = field(default_factory=set)
    # Those whose deadlines are about to be extended for a lost server.
    on_hold: set[str] = field(default_factory=set)
    with_jobs: set[str] = field(default_factory=set)
    # Among those in memory.
    deleted: set[str] = field(default_factory=set)


def find_due(scope: Q, cached: list[str], room: int, everything: bool) -> Due:
    """`room` is how many societies may start. With `everything`, leases are not waited out."""
    waiting = list(Intervention.objects.filter(done=False).values_list("session_id", "author"))
    to_do = {session for session, _ in waiting}
    ids = {id for (id,) in query(_ACTIVE)} | {*cached, *to_do}
    active = Session.objects.filter(scope, pk__in=ids)
    rows = {row.pk: row for row in active.defer("design")}
    if deleted := {*cached} - rows.keys():  # Unless they are only out of scope.
        deleted -= {*Session.objects.filter(pk__in=deleted).values_list("pk", flat=True)}
    if not rows:
        return Due([], deleted=deleted)
    return Due(
        list(rows.values()),
        _claim(rows, room, everything),
        to_do & rows.keys(),
        {session for session, author in waiting if author == servers.AUTHOR},
        sessions_with_jobs(scope),
        deleted,
    )


def _claim(rows: dict[str, Session], room: int, everything: bool) -> list[Claimed]:
    logs = Log.objects.filter(due__isnull=False)
    if not everything:
        logs = logs.filter(due__lte=time.time() - F("session__stood_still"))
    by_session: dict[str, list[Claimed]] = defaultdict(list)
    columns = ("pk", "participant", "session_id", "due", "length")
    for log, participant, id, due, length in sorted(logs.values_list(*columns)):
        if id in rows and (everything or due <= rows[id].clock()) and (length or room > 0):
            room -= not length
            by_session[id].append(Claimed(id, log, participant))
    if by_session:
        # Two servers may claim the same log. Only one of them can then append to it.
        with transaction.atomic():
            for id, claimed in by_session.items():
                free = Log.objects.filter(pk__in=[each.log for each in claimed], due__isnull=False)
                # One that is locked is being appended to, which renews its lease as well.
                free = free.select_for_update(skip_locked=True, no_key=True)
                lease = rows[id].clock() + LEASE_SECONDS
                Log.objects.filter(pk__in=free.values("pk")).update(due=lease)
    return [log for claimed in by_session.values() for log in claimed]


def sessions_with_jobs(scope: Q) -> set[str]:
    if not query("SELECT 1 FROM live_job WHERE reply = '' LIMIT 1"):
        return set()
    ids = set(claimable().values_list("session_id", flat=True).distinct())
    return set(Session.objects.filter(scope, pk__in=ids).values_list("pk", flat=True))


def pause_unattended() -> None:
    """With no worker, people would wait for a model for ever. A pause has a paid exit."""
    if not query("SELECT 1 FROM live_job WHERE due IS NOT NULL LIMIT 1"):
        return
    now = time.time() - F("session__stood_still")
    late = claimable().filter(due__lt=now - _WORKER_PATIENCE_SECONDS)
    for session in Session.objects.filter(pk__in=late.values("session_id")).defer("design"):
        alarm = "No worker is answering for the models. Start `torbel worker`, and resume."
        if lifecycle.pause(session.pk, alarm):
            logger.error("Session %s is paused. %s", session.pk, alarm)
            session.jobs.filter(due__lt=session.clock()).update(due=session.clock())


def end_finished(scope: Q) -> None:
    """End the sessions that are over, and those in which people would be stranded."""
    if not query(_MAY_END, time.time()):
        return
    mine = Session.objects.filter(scope, state__in=[OPEN, PAUSED])
    for id in list(mine.filter(full=False, closes__lt=time.time()).values_list("pk", flat=True)):
        lifecycle.close_entry(id)
    playing = Log.objects.filter(society__session=OuterRef("pk"), outcome="")
    over = Q(~Exists(playing), state=OPEN, full=True)
    waiting = Participant.objects.filter(
        session=OuterRef("pk"), outcome="", log__summary__consented=True
    )
    stuck = Q(Exists(waiting), state=PAUSED, paused_at__lt=time.time() - PATIENCE_SECONDS)
    ending = mine.filter(over | (stuck & ~Q(alarm="")))
    for id in list(ending.values_list("pk", flat=True)):
        with transaction.atomic():
            lifecycle.lock(id)
            if ending.filter(pk=id).exists():  # Places may have been added just now.
                lifecycle.end(id)
    held = Exists(waiting.filter(log__summary__step__in=["lobby", "play"]))
    forgotten = mine.filter(held, state=PAUSED, paused_at__lt=time.time() - LONGEST_PAUSE_SECONDS)
    for id in list(forgotten.values_list("pk", flat=True)):
        if lifecycle.design_of(id).study.participants.recruiter != "lab":
            lifecycle.end(id, _FORGOTTEN)
