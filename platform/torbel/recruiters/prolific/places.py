"""Keeps as many places on offer as the session can seat, within the cap."""

import time
from collections.abc import Collection, Mapping

from torbel.recruiters.base import Recruiter
from torbel.recruiters.prolific import api
from torbel.recruiters.prolific.listing import fetch, transition
from torbel.sessions.assignment import open_seats
from torbel.storage.models import Session

FREES_A_PLACE = ("RETURNED", "TIMED-OUT", "REJECTED", "SCREENED OUT")

_RUNNING = ("ACTIVE", "AWAITING REVIEW", "COMPLETED")
# Someone whose page has been closed this long before seating is no longer counted on.
_GONE_SECONDS = 120


def keep(prolific: Recruiter, rows: Collection[api.Row], own: Mapping[int, api.Row]) -> None:
    """`own` has the rows of our participants."""
    session, listing = prolific.session, prolific.listing
    session.refresh_from_db(fields=["state", "full"])
    holding = {row.id for row in rows if row.status not in FREES_A_PLACE}
    # Someone who returns their place may have been paid all the same, so they count toward the cap.
    earners = session.participants.filter(ledger__amount__gt=0).values_list("pk", flat=True)
    costing = holding | {own[pk].id for pk in earners if pk in own}
    wave = prolific.study.wave
    is_over = wave and wave.closes and wave.closes.timestamp() < time.time()
    if session.state == Session.State.ENDED or is_over:
        if listing.status in ("ACTIVE", "PAUSED"):
            transition(prolific, "STOP")
    elif session.full or session.state != Session.State.OPEN or len(costing) >= prolific.max_places:
        if listing.status == "ACTIVE":
            prolific.note(held=True)
            transition(prolific, "PAUSE")
    elif listing.status in _RUNNING or (listing.status == "PAUSED" and listing.held):
        room = prolific.max_places - len(costing - holding)
        _offer(prolific, min(_wanted(session, rows, own), room), len(holding))


def _offer(prolific: Recruiter, places: int, held: int) -> None:
    listing = prolific.listing
    if listing.status == "AWAITING REVIEW" and held < listing.places:
        # Only a pause can be ended by START. More places open a study that has closed.
        places = max(places, listing.places + 1) if places > held else places
    if places > listing.places:
        body = {"total_available_places": places}
        api.Api(prolific).repeat("PATCH", f"/studies/{listing.remote_id}/", dict, body)
        fetch(prolific)
    if listing.status == "PAUSED" and held < listing.places:
        transition(prolific, "START")
    if listing.held and listing.status == "ACTIVE":
        prolific.note(held=False)


def _wanted(session: Session, rows: Collection[api.Row], own: Mapping[int, api.Row]) -> int:
    """One for each empty seat, beside those that are held by people who will fill none."""
    hopeful = session.participants.filter(society=None, outcome="").exclude(
        seen__range=(1, time.time() - _GONE_SECONDS)
    )
    arrived = {row.id for row in own.values()}
    coming = {own[pk].id for pk in hopeful.values_list("pk", flat=True) if pk in own}
    coming |= {r.id for r in rows if r.status in ("RESERVED", "ACTIVE") and r.id not in arrived}
    spent = [row for row in rows if row.status not in FREES_A_PLACE and row.id not in coming]
    return len(spent) + open_seats(session)
