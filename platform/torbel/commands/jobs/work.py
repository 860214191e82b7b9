"""Does one job, and keeps its row true: its progress, its result, and how it ended."""

import asyncio
import logging
import math
import os
import signal
import threading
import time
from decimal import Decimal
from pathlib import Path

import msgspec
from django.core.management.base import CommandError
from django.db import DatabaseError

from torbel.batch import health, run_locks, runs
from torbel.commands.frozen import check_analysis
from torbel.funding import loans
from torbel.rehearsal.protocol import BROKE_OFF, TIMED_OUT, Habits, Order
from torbel.rehearsal.rehearsing import SECONDS, SPEED, rehearsed
from torbel.rehearsal.scaling import for_rehearsal
from torbel.site import plain_errors
from torbel.studies.design import Design
from torbel.web.console import bundles, opening
from torbel.web.console.checklist.jobs import SERVER_STOPPED, Kind, State
from torbel.web.console.checklist.launch import design_for
from torbel.web.console.models.jobs import StudyJob
from torbel.web.console.studies.store import STUDY_FILE
from torbel_agents.keys import UnusableKey

logger = logging.getLogger(__name__)

_BEAT_SECONDS = 0.5
# A rehearsal with bots plays enough societies to seat about this many people.
_REHEARSED_SEATS = 16
_SEED = 1
_TOO_LONG = f"Play was not over within {SECONDS // 60} minutes."


class Unfinished(Exception):
    """A run that can go on once the reason is put right."""


def carry_out(id: int, server: int) -> None:
    """`server` is the id of the process that started it, with which it stops."""
    work = Work(StudyJob.objects.get(pk=id), server)
    signal.signal(signal.SIGTERM, lambda *_: work.stop(SERVER_STOPPED))
    threading.Thread(target=work.beat, daemon=True).start()
    steps = {Kind.REHEARSAL: work.rehearse, Kind.FREEZE: work.freeze}
    try:
        steps.get(Kind(work.job.kind), work.run)()
    except (CommandError, Unfinished, UnusableKey, opening.NotOpened, *plain_errors.PLAIN) as error:
        if work.stopping.is_set():
            work.row.update(state=State.STOPPED, trouble=work.why_stopped)
        elif str(error).startswith(BROKE_OFF):
            raise  # Its traceback is for the server's log, and not for a researcher.
        else:
            work.row.update(state=State.FAILED, trouble=plain_errors.describe(error))
    else:
        work.row.update(state=State.DONE, progress=1, trouble="")


class Work:
    def __init__(self, job: StudyJob, server: int) -> None:
        self.job, self._server = job, server
        self.row = StudyJob.objects.filter(pk=job.pk)
        self.stopping, self.why_stopped = threading.Event(), ""
        self._progress = 0.0

    def stop(self, why: str) -> None:
        self.why_stopped = why
        self.stopping.set()

    def beat(self) -> None:
        while True:
            try:
                running = self.row.filter(state=State.RUNNING)
                running.update(heartbeat=time.time(), progress=self._progress)
                if not running.filter(told_to_stop=False).exists():
                    self.stop("")
            except DatabaseError as error:
                logger.warning("Job %s could not report its progress: %s", self.job.pk, error)
            # On Windows, Python's launcher stands between, and a parent's id never changes.
            if os.name == "posix" and os.getppid() != self._server:
                self.stop(SERVER_STOPPED)
            time.sleep(_BEAT_SECONDS)

    def freeze(self) -> None:
        design = opening.read_stored(self.job.version)
        doubts = check_analysis(design, Path(STUDY_FILE))
        bundles.freeze(self.job.version, design)
        self.row.update(result={"warnings": doubts})

    def rehearse(self) -> None:
        design = opening.read_stored(self.job.version)
        if self.job.max_cost is None:
            self._rehearse(design, None)
            return
        # The rehearsal's server has a database of its own, and so knows no researcher.
        with loans.lent(self.job.author, design, self.job.max_cost) as loan:
            loan.apply(os.environ)
            loan.spent = self._rehearse(design, loan.cap)

    def _rehearse(self, design: Design, cap: Decimal | None) -> Decimal:
        """Returns the most that it spent. With no cap, bots play in place of the models."""
        models = cap is not None
        enough = 1 if models else math.ceil(_REHEARSED_SEATS / (design.seats or _REHEARSED_SEATS))
        speed, societies = 1 if models else SPEED, min(enough, design.study.societies)
        copy = for_rehearsal(
            design, speed=speed, societies=societies, models=models, seed=_SEED, max_cost=cap
        )
        order = Order(copy.model_dump_json(), Habits(), _SEED, speed, SECONDS)
        facts = rehearsed(design, order, models, watch=self._watch_rehearsal)
        facts["troubles"] = [_TOO_LONG if each == TIMED_OUT else each for each in facts["troubles"]]
        self.row.update(result=msgspec.to_builtins(facts))
        return Decimal(facts["model_spending_usd"] + facts["model_reserved_usd"])

    def _watch_rehearsal(self, done: float) -> None:
        self._progress = done
        if self.stopping.is_set():
            raise KeyboardInterrupt

    def run(self) -> None:
        job = self.job
        session = job.session or opening.open_design(
            job.author,
            design_for(job.kind, job.version),
            False,
            job.version,
            batch=True,
            max_cost=job.max_cost,
        )
        self.row.update(session=session)
        with run_locks.alone_with(session):
            runs.ready(session, job.max_cost, check=job.session is not None)
            standing = asyncio.run(runs.play(session.pk, self._watch_run, self.stopping))
        self._watch_run(standing)
        self.row.update(progress=self._progress)
        if standing.troubles:
            raise Unfinished("\n".join(standing.troubles))
        if problem := health.problem(session, standing, again="", raising_cap=""):
            self.row.update(result={"warnings": [problem]})

    def _watch_run(self, standing: runs.Standing) -> None:
        self._progress = standing.progress
