"""Starts and stops a study's long work. Each job has a process, and speaks through its row."""

import os
import subprocess
import sys
import threading
import time
from decimal import Decimal

from django.contrib.auth.models import User
from django.db import connection
from django.db.models import QuerySet

from torbel.infra.locks import exclusive
from torbel.infra.process import child_environment
from torbel.storage.models import Session
from torbel.web.console.models.jobs import StudyJob
from torbel.web.console.models.studies import StudyVersion

Kind, State = StudyJob.Kind, StudyJob.State

# Of each kind, so that runs which take days keep nobody from rehearsing.
AT_ONCE = 2
SILENCE_SECONDS = 60
SERVER_STOPPED = "The server stopped before this was finished."
BROKE_OFF = "It broke off. The server's log says why."


class NotStarted(Exception):
    """Says why. Nothing was spent."""


def running() -> QuerySet[StudyJob]:
    """A job that has long been silent went with its machine, or is from a restored backup."""
    jobs = StudyJob.objects.filter(state=State.RUNNING)
    if (silent := jobs.filter(heartbeat__lt=time.time() - SILENCE_SECONDS)).exists():
        silent.update(state=State.STOPPED, trouble=SERVER_STOPPED)
    return jobs


def start(
    kind: str,
    author: User,
    version: StudyVersion,
    max_cost: Decimal | None = None,
    session: Session | None = None,
) -> None:
    """With a `session`, the job goes on with that run."""
    with exclusive("study-jobs", 60):
        alike = running().filter(kind=kind)
        if alike.filter(study=version.study_id).exists():
            raise NotStarted("That is under way already.")
        if alike.count() >= AT_ONCE:
            raise NotStarted(f"The server is busy with {AT_ONCE} other {kind}s. Try again later.")
        job = version.jobs.create(
            study_id=version.study_id, author=author, kind=kind, max_cost=max_cost, session=session
        )
    threading.Thread(target=_attend, args=(job.pk,), name="study job", daemon=True).start()


def _attend(id: int) -> None:
    try:
        subprocess.run(
            [sys.executable, "-P", "-m", "torbel.commands.jobs", str(id), str(os.getpid())],
            env=child_environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            # Ctrl-C at the server must not cut off calls that are paid for.
            start_new_session=True,
        )
    finally:
        unfinished = StudyJob.objects.filter(pk=id, state=State.RUNNING)
        unfinished.update(state=State.FAILED, trouble=BROKE_OFF)
        connection.close()
