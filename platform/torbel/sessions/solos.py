"""Ends a solo, which frees its seat or brings its group nearer to being matched."""

import time

from django.db.models import QuerySet

from torbel.sessions.lifecycle import lock
from torbel.sessions.models import Solo
from torbel.storage.models import NOW, Log, Society


def end(session: str, solos: QuerySet[Solo], finished: bool) -> None:
    """Inside the transaction that stores how it ended."""
    lock(session)  # Or a server that is matching the group might clear what is due.
    state = Solo.State.FINISHED if finished else Solo.State.LEFT
    if solos.filter(state=Solo.State.PLAYING).update(state=state, ended=time.time()):
        Log.objects.filter(society__solos__in=solos, outcome="").update(due=NOW)


def renew_first_moves(session: str) -> None:
    """Under the session's lock. Models move again in the groups that no person has come to."""
    held = Solo.objects.exclude(state=Solo.State.LEFT)
    waiting = Society.objects.filter(session=session, seated__isnull=True, log__outcome="")
    empty = waiting.exclude(solos__in=held.exclude(participant=None))
    Log.objects.filter(society__in=empty.filter(solos__in=held)).update(due=NOW)
    held.filter(society__in=empty).update(state=Solo.State.LEFT, ended=time.time())
