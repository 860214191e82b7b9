"""Where a society stands, as stored beside its log for the console and the progress bar."""

from collections.abc import Sequence
from typing import Any

import msgspec

from torbel.engine.events import Answered, Asked, Event, Seated, Withdrawn
from torbel.engine.state import State


def summary_of(state: State, coming: Sequence[Event]) -> dict[str, Any]:
    """As it will be once the `coming` events are applied."""
    waiting = {id: ask.event.seat for id, ask in state.open.items() if not ask.event.timer}
    place, sources = state.place, state.sources.copy()
    for event in coming:
        if isinstance(event, Asked):
            place = event.place
            waiting |= {} if event.timer else {event.id: event.seat}
        elif isinstance(event, Answered | Withdrawn):
            waiting.pop(event.ask, None)
            if isinstance(event, Answered) and not state.open[event.ask].event.aside:
                sources[state.open[event.ask].counted_as(event)] += 1
    seats = state.seats
    seated = [s.seated for s in seats.values()] + [e for e in coming if isinstance(e, Seated)]
    people = {each.seat: each.occupant.participant for each in seated}
    return {
        "place": msgspec.to_builtins(place),
        "waiting": sorted(set(waiting.values())),
        "agents": {n: seats[n].answerer.agent for n in waiting.values() if n in seats},
        "people": {n: participant for n, participant in people.items() if participant},
        "away": [n for n, seat in seats.items() if seat.away],
        "sources": sources,
    }
