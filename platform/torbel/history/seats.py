"""What a seat sees now. Looking changes nothing."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache

from django.http import Http404

from torbel.engine.events import Occupant
from torbel.engine.state import State
from torbel.engine.view import View, view_of
from torbel.history.stored import Follower
from torbel.storage.models import Society


@dataclass
class SeatNow:
    seat: int
    occupant: Occupant
    away: bool
    view: View


_follower = lru_cache(maxsize=16)(Follower)


@contextmanager
def present_state(society: Society) -> Iterator[State]:
    with _follower(society.log_id).caught_up() as follower:
        yield follower.state


def seat_now(society: Society, number: int) -> SeatNow:
    with present_state(society) as state:
        if number not in state.seats:
            raise Http404("Nobody is in that seat.")
        seat = state.seats[number]
        # A person's page keeps the history of all their players.
        since = 0 if seat.seated.occupant.kind == "person" else None
        return SeatNow(number, seat.seated.occupant, seat.away, view_of(state, number, since))
