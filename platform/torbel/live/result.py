"""What a person takes from their society to their own log, for their pay and their debrief."""

from decimal import Decimal
from random import Random
from typing import Any

from torbel.engine.events import Occupant
from torbel.engine.state import SeatState, State
from torbel.live.models import Society
from torbel.payments.draw import Ending, draw_for
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN


def seat_of(state: State, participant: int) -> SeatState | None:
    seats = state.seats.values()
    return next((s for s in seats if s.seated.occupant.participant == participant), None)


def result_of(
    design: Design, society: Society, state: State, participant: int, outcome: str
) -> dict[str, Any]:
    treatment = design.study.treatment(society.treatment)
    person, seat = Occupant(HUMAN, "person", participant), seat_of(state, participant)
    finished = state.outcome in (None, "completed") or bool(seat and seat.dismissed)
    left = design.unplayed(treatment.name, state.last_paid.get(person))
    ending: Ending = "left" if outcome != "completed" else "finished" if finished else "cut_short"
    nth = (society.seated or []).index(participant)
    luck = Random(f"{design.luck(society.number)}/pay/{nth}")
    agents = treatment.size - treatment.people
    return {
        "outcome": outcome,
        "points": state.earned(person),
        "cut_short": not finished,
        "unplayed": left if ending == "cut_short" else Decimal(0),
        "draw": draw_for(design, treatment.name, state, person, ending, luck),
        "players": treatment.size,
        "agents": agents,
        "hidden": treatment.disclosure != "labelled",
        "deceived": treatment.claimed_agents not in (None, agents),
        **({"replaced": True} if seat is None and outcome == "completed" and finished else {}),
        **({"untrue_story": True} if treatment.cover_story_untrue else {}),
    }
