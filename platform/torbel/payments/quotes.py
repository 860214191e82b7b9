"""What ending a session or removing a person would pay, for showing before it is confirmed."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache

from django.db.models import QuerySet

from torbel.history.stored import state_of
from torbel.payments.accounts import total
from torbel.payments.claims import claim_of
from torbel.payments.earnings import earnings
from torbel.payments.result import result_alone, result_of, seat_of
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Session


def if_ended(session: Session, people: QuerySet[Participant], removed: bool) -> Iterator[Decimal]:
    """What each of these who is still taking part would be owed, from the stored logs."""
    design, society_state = design_of(session.pk), cache(state_of)
    for person in people.filter(outcome="").select_related("society", "solo"):
        outcome, play = "dropped" if removed else "full", None
        if person.society:
            alone = hasattr(person, "solo")
            person.society.seated = [person.pk] if alone else person.society.seated
            state = society_state(person.solo.log_id if alone else person.society.log_id)
            seat = seat_of(state, person.pk)
            outcome = "dropped" if removed or (seat and seat.away) else "completed"
            result = result_alone if alone else result_of
            play = result(design, person.society, state, person.pk, outcome, not removed)
        if claim := claim_of(session, person.log_id, state_of(person.log_id), outcome, play):
            yield total(earnings(design.study.payment, person.pk, claim, design.language))
