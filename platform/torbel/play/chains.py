"""When a society of a chain ends, the next may start, or else its generation is offered again."""

import time

from torbel.engine.assistance import is_in_play
from torbel.engine.state import SeatState, State
from torbel.sessions import societies
from torbel.sessions.lifecycle import design_of, lock
from torbel.storage.models import Session, Society

# In the summary of its log.
ABANDONED = "abandoned"


def is_abandoned(state: State, outcome: str) -> bool:
    people = (seat for seat in state.seats.values() if seat.seated.occupant.kind == "person")
    return outcome != "completed" or not all(map(_took_part, people))


def _took_part(seat: SeatState) -> bool:
    """They wrote their strategy, and made most of their decisions."""
    asks = [ask for ask in seat.asks if is_in_play(ask.event) and not ask.event.race]
    missed = [ask.event.name for ask in asks if ask.answer and ask.answer.defaulted]
    return not missed or ("strategy" not in missed and 2 * len(missed) < len(asks))


def pass_on(society: Society, abandoned: bool) -> None:
    """Inside the transaction that ends its log."""
    lock(id := society.session_id)
    if not abandoned:
        chain = Society.objects.filter(session=id, chain=society.chain)
        chain.filter(generation=society.generation + 1).update(follows=society)
        return
    admitting = Session.objects.filter(pk=id, ended=None).exclude(closes__lte=time.time())
    if admitting.update(full=False):
        again = societies.link(society, societies.next_number(id), society.generation)
        again.follows_id = society.follows_id
        societies.store([again], design_of(id))
