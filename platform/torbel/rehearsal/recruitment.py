"""How simulated people come in and are paid: by the join link, or through Prolific's stand-in."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from itertools import count

from torbel.infra.locks import exclusive
from torbel.recruiters import paying
from torbel.recruiters.registry import recruiter_for
from torbel.rehearsal.stand_in.prolific import Prolific
from torbel.rehearsal.stand_in.submission import Submission
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session

AUTHOR = "rehearsal"
_ENDLESS_CENTS = 10**15


class Door:
    """A researcher who invites one more person whenever a seat has nobody in view."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self._numbers = count(1)

    def link(self, wanted: bool) -> str | None:
        """For the next person, if there is a place. `wanted` if a seat has nobody in view."""
        return f"{self.session.join_url}?id=simulated-{next(self._numbers)}" if wanted else None

    def left(self, link: str, code: str | None) -> None:
        """With the code from their last page, or None if they never saw it."""

    def pay(self) -> tuple[Decimal | None, list[str]]:
        """What people received, and what went wrong."""
        return None, []


class StandInDoor(Door):
    """Torbel's own recruiter lists the study, tops up its places and pays."""

    def __init__(self, session: Session, stand_in: Prolific) -> None:
        super().__init__(session)
        self._stand_in = stand_in
        self._submissions: dict[str, Submission] = {}
        self._study = str(recruiter_for(session).recruit(confirmed=True).facts["study"])

    def link(self, wanted: bool) -> str | None:
        if not self._stand_in.has_place(self._study):
            self._poll()
        with self._stand_in.lock:
            if not self._stand_in.has_place(self._study):
                return None
            submission = self._stand_in.start(self._study)
        link = submission.link
        self._submissions[link] = submission
        return link

    def _poll(self) -> None:
        """The server polls too, but in real time."""
        with exclusive(f"pay-{self.session.pk}", 60):
            recruiter = recruiter_for(self.session)
            recruiter.reconcile(thorough=False)
            recruiter.keep_places()

    def left(self, link: str, code: str | None) -> None:
        submission = self._submissions[link]
        if code is None:
            submission.status = "TIMED-OUT"
            return
        submission.complete(code)
        if submission.return_requests:
            submission.status = "RETURNED"

    def pay(self) -> tuple[Decimal | None, list[str]]:
        troubles = list(filter(None, [paying.pay(self.session, AUTHOR)]))
        received = {s.participant: Decimal(s.received) / 100 for s in self._submissions.values()}
        accounts = recruiter_for(self.session).accounts()
        if wrong := sum(received.get(a.external_id, 0) != a.earned for a in accounts):
            troubles.append(f"The stand-in did not pay {wrong} people just what they earned.")
        return sum(received.values(), Decimal(0)), troubles


@contextmanager
def door_for(session: Session) -> Iterator[Door]:
    study = design_of(session.pk).study
    if study.participants.recruiter != "prolific":
        yield Door(session)
        return
    with Prolific(study.payment.currency, _ENDLESS_CENTS) as stand_in:
        os.environ.update(stand_in.environment)
        yield StandInDoor(session, stand_in)
        # The server must not poll a stand-in that has gone.
        recruiter_for(session).note(due=None)
