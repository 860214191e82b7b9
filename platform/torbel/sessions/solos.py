"""Ends a solo, which frees its seat or brings its group nearer to being matched."""

import time

from django.db.models import QuerySet

from torbel.sessions.lifecycle import lock
from torbel.sessions.models import Solo
from torbel.storage.models import NOW, Log


def end(session: str, solos: QuerySet[Solo], finished: bool) -> None:
    """Inside the transaction that stores how it ended."""
    lock(session)  # Or a server that is matching the group might clear what is due.
    state = Solo.State.FINISHED if finished else Solo.State.LEFT
    if solos.filter(state=Solo.State.PLAYING).update(state=state, ended=time.time()):
        Log.objects.filter(society__solos__in=solos, outcome="").update(due=NOW)
