"""Asks the database what is due, in a fixed number of queries however many sessions are open."""

import time
from collections import defaultdict
from dataclasses import dataclass, field

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from torbel.live import sessions
from torbel.live.log import LEASE_SECONDS
from torbel.live.models import Intervention, Job, Log, Session
from torbel.live.society import PATIENCE_SECONDS
from torbel.participants.models import Participant

OPEN, PAUSED = Session.State.OPEN, Session.State.PAUSED


@dataclass
class Due:
    sessions: list[Session]
    # Claimed logs, each with its participant, or with None for a society's.
    logs: list[tuple[int, int | None]] = field(default_factory=list)
    with_interventions: set[str] = field(default_factory=set)
    with_jobs: set[str] = field(default_factory=set)


def find_due(scope: Q, cached: list[str], room: int, everything: bool) -> Due:
    """`room` is how many societies may start. With `everything`, leases are not waited out."""
    to_do = set(Intervention.objects.filter(done=False).values_list("session_id", flat=True))
    waiting = Log.objects.filter(due__isnull=False)
    active = Session.objects.filter(scope).filter(
        Q(state__in=[OPEN, PAUSED])
        | Q(pk__in=[*cached, *to_do])
        | Q(pk__in=waiting.values("session_id"))
    )
    rows = list(active.defer("design"))
    if not rows:
        return Due([])
    now = time.time()
    if late := [row.pk for row in rows if row.heartbeat < now - sessions.OUTAGE_SECONDS / 4]:
        sessions.beat(late)
        _end_finished([row for row in rows if row.pk in late])
        rows = list(active.defer("design"))
    by_id = {row.pk: row for row in rows}
    return Due(rows, _claim(by_id, room, everything), to_do & by_id.keys(), _with_jobs(by_id))


def _claim(rows: dict[str, Session], room: int, everything: bool) -> list[tuple[int, int | None]]:
    logs = Log.objects.filter(due__isnull=False)
    if not everything:
        logs = logs.filter(due__lte=time.time() - F("session__stood_still"))
    by_session: dict[str, list[tuple[int, int | None]]] = defaultdict(list)
    columns = ("pk", "participant", "session_id", "due", "length")
    for log, participant, id, due, length in sorted(logs.values_list(*columns)):
        if id in rows and (everything or due <= rows[id].clock()) and (length or room > 0):
            room -= not length
            by_session[id].append((log, participant))
    if by_session:
        # Two servers may claim the same log. Only one of them can then append to it.
        with transaction.atomic():
            for id, claimed in by_session.items():
                lease = rows[id].clock() + LEASE_SECONDS
                Log.objects.filter(pk__in=[log for log, _ in claimed]).update(due=lease)
    return [log for claimed in by_session.values() for log in claimed]


def _with_jobs(rows: dict[str, Session]) -> set[str]:
    free = Job.objects.filter(reply="", leased_until__lt=time.time())
    return {
        id
        for id, due in free.values_list("session_id", "due")
        if id in rows and rows[id].state == OPEN and (due is None or due > rows[id].clock())
    }


def _end_finished(rows: list[Session]) -> None:
    """End the sessions that are over, and those in which people would be stranded."""
    playing = Log.objects.filter(society__session=OuterRef("pk"), outcome="")
    full = [row.pk for row in rows if row.state == OPEN and row.full]
    over = list(Session.objects.filter(~Exists(playing), pk__in=full).values_list("pk", flat=True))
    long_ago = time.time() - PATIENCE_SECONDS
    stuck = [row.pk for row in rows if row.alarm and row.paused_at and row.paused_at < long_ago]
    waiting = Participant.objects.filter(
        session__in=stuck, outcome="", log__summary__consented=True
    )
    for id in {*over, *waiting.values_list("session_id", flat=True)}:
        sessions.end(id)
