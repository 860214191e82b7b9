"""A session in play: its latest row, its design and its clock."""

import asyncio
import math
import time
from typing import Protocol

from torbel.engine.state import Ask
from torbel.play.hints import Hints
from torbel.play.pace import Pace
from torbel.sessions import lifecycle
from torbel.storage.database import in_database
from torbel.storage.models import Session
from torbel.storage.writer import Writer
from torbel.studies.design import Design

_LOOK_SECONDS = 0.05


class Host(Protocol):
    """The process that plays it."""

    writer: Writer
    hints: Hints
    # Whether no other server is up.
    alone: bool
    # Whether a sweeper is keeping the sessions' rows fresh.
    swept: bool


class LiveSession:
    def __init__(self, host: Host, row: Session, design: Design) -> None:
        self.id = row.pk
        self.row = row
        self.design = design
        self._versions = {1: design}
        self.in_lab = design.study.participants.recruiter == "lab"
        self.pace = Pace(self.design.study.participants.pace_seconds)
        self.host = host
        # Its rows are gone, so nothing more can be stored.
        self.deleted = False
        self._served = -math.inf
        self._seating_since: float | None = None

    async def version(self, number: int) -> Design:
        """`design` is the first."""
        if number not in self._versions:
            self._versions[number] = await in_database(lifecycle.design_of, self.id, number)
        return self._versions[number]

    def clock(self) -> float:
        return self.row.clock()

    async def clock_is_set(self) -> None:
        """After a freeze, the clock runs ahead until the next heartbeat takes the gap out."""
        while self.host.swept and self.running:
            if self.row.heartbeat > time.time() - lifecycle.OUTAGE_SECONDS:
                return
            await asyncio.sleep(_LOOK_SECONDS)

    def served_until(self, moment: float) -> None:
        """Every server is known to have been up until this Unix time."""
        self._served = moment - self.row.stood_still

    def deadline(self, step: Ask) -> float | None:
        """When a participant's step runs out. In a lab, the lobby's runs only from the start."""
        if step.event.name != "lobby" or step.due is None or not self.in_lab:
            return step.due
        if not self.row.seating:
            return None
        if self._seating_since is None:
            self._seating_since = self.clock()
        return step.due + max(self._seating_since - step.opened, 0)

    def overdue(self, due: float | None) -> bool:
        """Whether a deadline has passed, with nothing on our side to keep an answer from us."""
        return due is not None and due <= self._served and due <= self.clock()

    @property
    def running(self) -> bool:
        return self.row.state == Session.State.OPEN and not self.deleted
