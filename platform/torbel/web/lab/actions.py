"""What a researcher does in a lab. Each raises `Refused` if it cannot be done."""

import time
from collections.abc import Container

from django.db import transaction
from django.dispatch import receiver

from torbel.sessions.interventions import Refused, intervene
from torbel.sessions.lifecycle import close_seating, design_of, lock
from torbel.sessions.models import PRESENT_SECONDS
from torbel.storage.models import Log, Session
from torbel.studies.preview import is_preview
from torbel.web.console.access import unshared, visible_sessions
from torbel.web.console.models.sessions import Share
from torbel.web.console.models.studies import StudyShare
from torbel.web.lab.board import Board, Place
from torbel.web.lab.models import Room, Seat, Sitting, receipt_label

_SEATING_SECONDS = 20
_LOOK_SECONDS = 0.2


class Changed(Refused):
    """Things are no longer as they were when the researcher confirmed."""


def has_seats(session: Session) -> bool:
    """A preview's are all its researcher's, and it pays nobody."""
    previews = session.test and is_preview(design_of(session.pk))
    return not (session.batch or session.full or previews)


@transaction.atomic
def put_in_room(room: Room, session: Session | None, gone: Container[str] = ()) -> None:
    """With no session, every screen goes back to its waiting page.

    `gone` are the seats whose person is known to have walked away from their debrief.
    """
    room.refresh_from_db()
    if session and not has_seats(session):
        raise Refused("That session has no seat for another person.")
    if session and (other := Room.objects.filter(session=session).exclude(pk=room.pk).first()):
        if not other.closed:
            raise Refused("That session is in another room.")
        put_in_room(other, None)
    leaving = Board(room.session).places if room.session and room.session != session else []
    if busy := [place.seat.label for place in leaving if place.active]:
        raise Refused(
            f"People are still taking part at seats {', '.join(busy)}. "
            "Wait for them, or end their session."
        )
    if busy := [p.seat.label for p in leaving if p.at_debrief and p.seat.label not in gone]:
        raise Refused(
            f"People are still reading the debrief at seats {', '.join(busy)}. "
            "Wait for them, or say on the room’s page that they have left."
        )
    room.session, room.closed = session, False
    room.save(update_fields=["session", "closed"])


@receiver(unshared)
def _leave_rooms(share: Share | StudyShare, **_: object) -> None:
    """When a share is taken back. Whoever is taking part in such a room may still finish."""
    rooms = Room.objects.filter(owner=share.researcher, session__isnull=False)
    for room in rooms.exclude(session__in=visible_sessions(share.researcher)):
        try:
            put_in_room(room, None)
        except Refused:
            Room.objects.filter(pk=room.pk).update(closed=True)


def start(session: Session, author: str, seen: str, *, wait_for_more: bool) -> None:
    """Seat those who are ready. Unless more are awaited, the rest then leave with their pay.

    `seen` is the board's version that was confirmed.
    """
    confirmed = _checked_board(session)
    with transaction.atomic():
        lock(session.pk)
        session.refresh_from_db(fields=["state", "seating", "full"])
        if session.state != Session.State.OPEN:
            raise Refused(f"The session is {session.state}, so nobody can be seated.")
        if session.full:
            raise Refused("Seating is closed already.")
        if confirmed.version != seen:
            raise Changed("Nothing was done, because the figures have changed. Look again.")
        if not confirmed.fills and not session.seating:
            raise Refused("Too few people are ready to fill a society.")
        intervene(session, "start", author, text="" if wait_for_more else "Seating then closes.")
    if wait_for_more:
        return
    give_up = time.monotonic() + _SEATING_SECONDS
    while Board(session).fills and time.monotonic() < give_up:
        time.sleep(_LOOK_SECONDS)
    _close_seating(session, confirmed)


def _checked_board(session: Session) -> Board:
    """A closed page counts as connected for a few seconds, so wait for fresh word of everyone."""
    asked = time.time()
    while True:
        board = Board(session)
        fresh = all(person.seen >= asked for person in board.ready)
        if fresh or time.time() > asked + PRESENT_SECONDS:
            return board
        time.sleep(_LOOK_SECONDS)


@transaction.atomic
def _close_seating(session: Session, confirmed: Board) -> None:
    lock(session.pk)
    now = Board(session)
    # One lost connection must not send a whole society home.
    unfilled = len(now.unstarted) > len(confirmed.unstarted) - confirmed.fills
    if now.unstarted and (now.fills or unfilled or len(now.unseated) > confirmed.left_over):
        raise Refused("More people have no society than you confirmed, so seating stays open.")
    close_seating(session.pk)
    # So that the session ends with its last game, and waits for no society that cannot start.
    unstarted = session.societies.filter(seated__isnull=True)
    Log.objects.filter(society__in=unstarted).update(outcome="unfilled")


@transaction.atomic
def mark_no_show(session: Session, seat: Seat, author: str) -> None:
    place = _place(session, seat)
    if not place.empty:
        raise Refused(f"Seat {seat} is not empty, so it cannot be a no-show.")
    intervene(session, "no_show", author, participant=place.participant, text=f"Seat {seat}")
    _dismiss(session, place, author)
    Sitting.objects.update_or_create(
        session=session, seat=seat, defaults={"label": seat.label, "no_show": True}
    )


@transaction.atomic
def clear_seat(session: Session, seat: Seat, author: str) -> None:
    """Take the last person's page off the screen, and let someone else sit there."""
    place = _place(session, seat)
    if place.participant and not place.participant.outcome:
        raise Refused(f"The person at seat {seat} has not finished.")
    if place.at_debrief and place.connected:
        raise Refused(f"The person at seat {seat} is still reading the debrief.")
    intervene(session, "clear_seat", author, text=f"Seat {seat}")
    Sitting.objects.filter(session=session, seat=seat).update(seat=None)


@transaction.atomic
def move(session: Session, seat: Seat, to: Seat, author: str) -> None:
    origin, target = _place(session, seat), _place(session, to)
    if not (origin.active and origin.sitting):
        raise Refused(f"Nobody is taking part at seat {seat}.")
    if target.active or target.at_debrief:
        raise Refused(f"Someone is taking part at seat {to}.")
    if target.participant and target.participant.pk in Board(session).unpaid:
        raise Refused(f"The person at seat {to} is not paid yet. Pay them, or clear their seat.")
    text = f"From seat {seat} to seat {to}"
    intervene(session, "move", author, participant=origin.participant, text=text)
    _dismiss(session, target, author)
    Sitting.objects.filter(session=session, seat=to).update(seat=None)
    label = receipt_label(session, to)
    Sitting.objects.filter(pk=origin.sitting.pk).update(seat=to, label=label, browser="")
    Sitting.objects.create(session=session, seat=seat, label=seat.label)


def _place(session: Session, seat: Seat) -> Place:
    Seat.objects.select_for_update().get(pk=seat.pk)
    return Place(seat, Sitting.objects.filter(session=session, seat=seat).first())


def _dismiss(session: Session, place: Place, author: str) -> None:
    """Close the consent form that an unattended computer opened. No pay is owed for it."""
    if place.empty and place.participant and session.state != Session.State.ENDED:
        text = f"Nobody was at seat {place.seat}"
        intervene(session, "remove", author, participant=place.participant, text=text)
