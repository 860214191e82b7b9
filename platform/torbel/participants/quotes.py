"""What a way out would pay, for showing before it is confirmed."""

from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import Any

from django.db.models import QuerySet

from torbel.engine.state import State
from torbel.live import store
from torbel.live.models import Session
from torbel.live.result import result_of, seat_of
from torbel.live.sessions import design_of
from torbel.participants.claims import claim_of
from torbel.participants.models import Participant
from torbel.participants.visit import Visit
from torbel.payments.accounts import total
from torbel.payments.earnings import earnings
from torbel.payments.models import LedgerEntry
from torbel.payments.money import money


async def to_leave(visit: Visit) -> dict[str, Any]:
    """Their bonus is left out where it would tell them of a draw, or of points kept from them."""
    design, play, exact = visit.session.design, None, True
    payment = design.study.payment
    if visit.society_log is not None:
        society = await visit.hub.society(visit.society_log)
        await society.settled()
        play = society.result(visit.participant, "withdrew")
        exact = payment.rule == "all" and (society.shows_points or not payment.per_point)
    row = visit.session.row
    claim = await store.in_database(claim_of, row, visit.id, visit.state, "withdrew", play)
    entries = earnings(payment, visit.participant, claim, design.language) if claim else []
    sure = total(entry for entry in entries if exact or entry.kind != LedgerEntry.Kind.BONUS)
    return {
        "terms": claim.terms if claim else "",
        "total": money(
            sure if exact else sure + payment.min_bonus, payment.currency, design.language.code
        ),
        "exact": exact,
    }


def if_ended(session: Session, people: QuerySet[Participant], removed: bool) -> Iterator[Decimal]:
    """What each of these who is still taking part would be owed, from the stored logs."""
    design, state_of = design_of(session.pk), cache(_state_of)
    for person in people.filter(outcome="").select_related("society"):
        outcome, play = "dropped" if removed else "full", None
        if person.society:
            state = state_of(person.society.log_id)
            seat = seat_of(state, person.pk)
            outcome = "dropped" if removed or (seat and seat.away) else "completed"
            play = result_of(design, person.society, state, person.pk, outcome, not removed)
        if claim := claim_of(session, person.log_id, _state_of(person.log_id), outcome, play):
            yield total(earnings(design.study.payment, person.pk, claim, design.language))


def _state_of(log: int) -> State:
    state = State()
    state.texts.update(store.texts(log))
    for stored in store.entries(log):
        state.apply(stored.event, stored.clock)
    return state
