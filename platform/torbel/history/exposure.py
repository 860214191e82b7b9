"""Who in a society was shown a person's words, and so may have repeated them."""

import re

from torbel.engine.assistance import REPLY
from torbel.engine.events import Answered, Asked, Told, dump
from torbel.engine.state import State
from torbel.storage.logs import entries
from torbel.storage.models import Society

_TEXT_OF_ASK = re.compile(r'"\$text":"([^"#]+)#')


def trace_in(society: Society, participant: int) -> tuple[set[str], set[str]]:
    """As `trace`, with the logs of those who played alone. Their group's log lacks their play
    until they are matched, and for good if that ends in a fault."""
    own, exposed = trace(society.log_id, participant)
    solos = list(society.solos.all())
    matched = _asks(society.log_id) if solos else {}
    informed = set()
    for solo in solos:
        if solo.participant_id == participant:
            informed.add(solo.pk)
            own |= trace(solo.log_id, participant)[0]
        elif informed.intersection(solo.after):
            # Nothing says whose words this log was shown, so all of its play counts.
            informed.add(solo.pk)
            asks = _asks(solo.log_id).items()
            exposed |= {id for id, seat in asks if seat == solo.seat and id not in matched}
    return own, exposed


def _asks(log: int) -> dict[str, int]:
    """The seat of each."""
    return {e.event.id: e.event.seat for e in entries(log) if isinstance(e.event, Asked)}


def trace(log: int, participant: int) -> tuple[set[str], set[str]]:
    """The asks that the person answered, and those put to others who had been shown their words,
    first hand or through someone else."""
    state = State()
    own: set[str] = set()
    exposed: set[str] = set()
    informed: set[int] = set()
    for stored in entries(log):
        match event := stored.event:
            case Answered() if event.source in ("human", "fork", "timeout", "platform"):
                if state.open[event.ask].seated.occupant.participant == participant:
                    own.add(event.ask)
                    # A model that stands in for them is reminded of their answers.
                    informed.add(state.open[event.ask].event.seat)
                elif state.open[event.ask].event.seat in informed:
                    exposed.add(event.ask)  # The words may have come while the ask was open.
            case Answered() if state.open[event.ask].event.seat in informed:
                exposed.add(event.ask)
                ask = state.open[event.ask].event
                if ask.remembers or ask.name == REPLY:
                    own.add(event.ask)  # It may retell their words, so all of it goes.
            case Told() | Asked():
                audience = event.audience if isinstance(event, Told) else [event.seat]
                if any(ask in own or ask in exposed for ask in _TEXT_OF_ASK.findall(dump(event))):
                    informed.update(audience)
                if isinstance(event, Asked) and event.seat in informed:
                    exposed.add(event.id)
        state.apply(event)
        informed |= {each.seated.seat for seat in informed for each in state.seats[seat].watchers}
    return own, exposed
