"""What a seat's link shows to one browser, and how that browser takes the seat.

A link outlives its sessions, and an earlier participant may still have it on their phone. So a
participant's page goes to one browser only.
"""

import hashlib
from dataclasses import dataclass
from enum import StrEnum

from django.db import transaction

from torbel.sessions.entry import admit
from torbel.sessions.interventions import intervene
from torbel.sessions.models import Participant
from torbel.storage.models import Session, session_id
from torbel.web.lab.models import Seat, Sitting, receipt_label


class Showing(StrEnum):
    WAITING = "waiting"
    FREE = "free"
    OWN = "own"
    # Another browser has the seat, but nobody is using it there.
    RESUMABLE = "resumable"
    TAKEN = "taken"
    UNUSED = "unused"


@dataclass(frozen=True)
class Sight:
    showing: Showing
    session: Session | None = None
    sitting: Sitting | None = None

    @property
    def participant(self) -> Participant | None:
        """Whose page this browser may see."""
        return self.sitting.participant if self.sitting and self.showing == Showing.OWN else None

    @property
    def version(self) -> str:
        """Changes whenever the page must be loaded again."""
        token = self.participant.token if self.participant else ""
        return hashlib.sha256(f"{self.showing}/{token}".encode()).hexdigest()[:16]


def look(seat: Seat, browser: str) -> Sight:
    """Changes nothing."""
    sessions = Session.objects.defer("design").select_related("room")
    session = sessions.filter(room__seats=seat).first()
    if session is None:
        return Sight(Showing.WAITING)
    sitting = seat.sittings.filter(session=session).select_related("participant__log").first()
    if session.room.closed and not (sitting and sitting.consented):
        return Sight(Showing.WAITING)
    return Sight(_showing(session, sitting, browser), session, sitting)


def _showing(session: Session, sitting: Sitting | None, browser: str) -> Showing:
    if sitting is None:
        return Showing.WAITING if session.full else Showing.FREE
    if sitting.participant is None or sitting.no_show:
        return Showing.UNUSED
    if not sitting.browser:
        return Showing.FREE
    if sitting.browser == browser:
        return Showing.OWN
    in_use = sitting.participant.outcome or (sitting.consented and sitting.participant.present)
    return Showing.TAKEN if in_use or session.room.closed else Showing.RESUMABLE


def sit_down(seat: Seat, browser: str, *, take_over: bool) -> Sight:
    """Take the seat if it is free. Only a person's own press takes it from another browser."""
    with transaction.atomic():
        Seat.objects.select_for_update().get(pk=seat.pk)
        sight = look(seat, browser)
        session, sitting = sight.session, sight.sitting
        resumes = take_over and sight.showing == Showing.RESUMABLE
        if session is None or not (resumes or sight.showing == Showing.FREE):
            return sight
        if sitting is None:
            # The ending keeps apart those who use one seat in turn, and makes the id unguessable.
            participant = admit(session, f"{seat.label}-{session_id()}")
            label = receipt_label(session, seat)
            sitting = Sitting(session=session, seat=seat, label=label, participant=participant)
        elif resumes:
            text = f"Another browser at seat {seat.label}"
            intervene(session, "move", "participant", participant=sitting.participant, text=text)
        sitting.browser = browser
        sitting.save()
        return Sight(Showing.OWN, session, sitting)
