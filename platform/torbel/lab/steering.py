"""What a researcher does in a lab. Each raises `Refused` if it cannot be done."""

import time

from django.db import transaction

from torbel.lab.board import Board, Place
from torbel.lab.models import Room, Seat, Sitting
from torbel.live.interventions import Refused, intervene
from torbel.live.models import Log, Session
from torbel.live.sessions import close_seating, design_of, lock
from torbel.studies.preview import is_preview

_SEATING_SECONDS = 20


def has_seats(session: Session) -> bool:
    """A preview's are all its researcher's, and it pays nobody."""
    previews = session.test and is_preview(design_of(session.pk))
    return not (session.batch or session.full or previews)


@transaction.atomic
def put_in_room(room: Room, session: Session | None) -> None:
    """With no session, every screen goes back to its waiting page."""
    room.refresh_from_db()
    if session and not has_seats(session):
        raise Refused("That session has no seat for another person.")
    if session and Room.objects.filter(session=session).exclude(pk=room.pk).exists():
        raise Refused("That session is in another room.")
    leaving = Board(room.session).places if room.session and room.session != session else []
    if busy := [place.seat.label for place in leaving if place.active]:
        raise Refused(
            f"People are still taking part at seats {', '.join(busy)}. "
            "Wait for them, or end their session."
        )
    room.session = session
    room.save(update_fields=["session"])


def start(session: Session, author: str, *, wait_for_more: bool) -> None:
    """Seat those who are ready. Unless more are awaited, the rest then leave with their pay."""
    if session.state != Session.State.OPEN:
        raise Refused(f"The session is {session.state}, so nobody can be seated.")
    promised = Board(session)
    if not promised.fills and not session.seating:
        raise Refused("Too few people are ready to fill a society.")
    intervene(session, "start", author, text="" if wait_for_more else "Seating then closes.")
    if wait_for_more:
        return
    give_up = time.monotonic() + _SEATING_SECONDS
    while (now := Board(session)).fills and time.monotonic() < give_up:
        time.sleep(0.2)
    # One lost connection must not send a whole society home.
    if now.fills or len(now.unstarted) > len(promised.unstarted) - promised.fills:
        raise Refused("Some who were ready have no society yet, so seating stays open.")
    _close_seating(session)


@transaction.atomic
def _close_seating(session: Session) -> None:
    lock(session.pk)
    close_seating(session.pk)
    # So that the session ends with its last game, and waits for no society that cannot start.
    unfilled = session.societies.filter(seated__isnull=True)
    Log.objects.filter(society__in=unfilled).update(outcome="unfilled")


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
    intervene(session, "clear_seat", author, text=f"Seat {seat}")
    Sitting.objects.filter(session=session, seat=seat).update(seat=None)


@transaction.atomic
def move(session: Session, seat: Seat, to: Seat, author: str) -> None:
    origin, target = _place(session, seat), _place(session, to)
    if not (origin.active and origin.sitting):
        raise Refused(f"Nobody is taking part at seat {seat}.")
    if target.active:
        raise Refused(f"Someone is taking part at seat {to}.")
    text = f"From seat {seat} to seat {to}"
    intervene(session, "move", author, participant=origin.participant, text=text)
    _dismiss(session, target, author)
    Sitting.objects.filter(session=session, seat=to).update(seat=None)
    Sitting.objects.filter(pk=origin.sitting.pk).update(seat=to, label=to.label, browser="")
    Sitting.objects.create(session=session, seat=seat, label=seat.label)


def _place(session: Session, seat: Seat) -> Place:
    Seat.objects.select_for_update().get(pk=seat.pk)
    return Place(seat, Sitting.objects.filter(session=session, seat=seat).first())


def _dismiss(session: Session, place: Place, author: str) -> None:
    """Close the consent form that an unattended computer opened. No pay is owed for it."""
    if place.empty and place.participant and session.state != Session.State.ENDED:
        text = f"Nobody was at seat {place.seat}"
        intervene(session, "remove", author, participant=place.participant, text=text)
