"""What a seat sees now, read from its society's log. Looking changes nothing."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache

from django.http import Http404

from torbel.engine.events import Occupant
from torbel.engine.state import State
from torbel.engine.view import View, view_of
from torbel.sessions.lifecycle import design_of
from torbel.storage import store
from torbel.storage.models import Society


@dataclass
class Sight:
    seat: int
    occupant: Occupant
    away: bool
    view: View


@dataclass
class _Follower:
    state: State
    read: int = 0
    lock: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=16)
def _follower(log: int) -> _Follower:
    session, treatment = Society.objects.values_list("session", "treatment").get(log=log)
    return _Follower(State(design_of(session).language_of(treatment)))


@contextmanager
def present_state(society: Society) -> Iterator[State]:
    """It is shared, and so only for use inside the block."""
    follower = _follower(society.log_id)
    state = follower.state
    with follower.lock:
        for stored in store.entries(society.log_id, follower.read):
            state.apply(stored.event, stored.clock)
            follower.read = stored.sequence
        # Texts are read afresh and never kept, so that an erasure holds here too.
        state.texts.update(store.texts(society.log_id))
        try:
            yield state
        finally:
            state.texts.clear()


def sight(society: Society, number: int) -> Sight:
    with present_state(society) as state:
        if number not in state.seats:
            raise Http404("Nobody is in that seat.")
        seat = state.seats[number]
        # A person's page keeps the history of all their players.
        since = 0 if seat.seated.occupant.kind == "person" else None
        return Sight(number, seat.seated.occupant, seat.away, view_of(state, number, since))
