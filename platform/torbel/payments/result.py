"""What a person takes from their society to their own log, for their pay and their debrief."""

from decimal import Decimal
from random import Random
from typing import TYPE_CHECKING, Any

from torbel.engine.assistance import is_in_play
from torbel.engine.events import Occupant, Place
from torbel.engine.state import SeatState, State
from torbel.payments.draw import Ending, draw_for
from torbel.studies.design import Design
from torbel.studies.schema import HUMAN

if TYPE_CHECKING:
    from torbel.storage.models import Society


def seat_of(state: State, participant: int) -> SeatState | None:
    seats = state.seats.values()
    return next((s for s in seats if s.seated.occupant.participant == participant), None)


def result_of(
    design: Design,
    society: "Society",
    state: State,
    participant: int,
    outcome: str,
    stopped: bool = False,
) -> dict[str, Any]:
    """`stopped` if play stands still or is about to be ended, through no fault of theirs."""
    treatment = design.study.treatment(society.treatment)
    person, seat = Occupant(HUMAN, "person", participant), seat_of(state, participant)
    last, cell = state.last_paid.get(person), design.cells[treatment.name]
    # Games that they skipped were never theirs to play, unless they were excused from them.
    parts = (seat.skipped if seat else set()) - {
        p.place.part for p in state.payouts.get(person, ())
    }
    skipped = {n: design.share(treatment.name, Place(n)) for n in parts if cell[n - 1].instructions}
    since = sum(share for part, share in skipped.items() if not last or part > last.part)
    left = _left(design, treatment.name, last, seat) - since
    played_all = bool(seat and _has_played_all(design, treatment.name, seat, left))
    blameless = played_all or (stopped and outcome == "withdrew" and not (seat and seat.away))
    paid_as = "completed" if blameless else outcome
    running = state.outcome in (None, "completed") and not stopped
    finished = running or played_all or bool(seat and seat.dismissed)
    ending: Ending = "left" if paid_as != "completed" else "finished" if finished else "cut_short"
    payouts = state.payouts.get(person, [])
    excused = sum(design.share(treatment.name, paid.true_place) for paid in payouts if paid.excused)
    nth = (society.seated or []).index(participant)
    random = Random(f"{design.seed_of(society.number)}/pay/{nth}")
    agents = treatment.size - treatment.people
    return {
        "outcome": outcome,
        "points": state.earned(person),
        "paid_as": paid_as,
        "cut_short": not finished or any(paid.excused for paid in payouts[-1:]),
        "played": Decimal(1 - left - excused - sum(skipped.values())),
        "unplayed": Decimal(excused + (left if ending == "cut_short" else 0)),
        "usual_points": sum(paid.usual for paid in payouts) / excused if excused else Decimal(0),
        "draw": draw_for(design, treatment.name, state, person, ending, random),
        "players": treatment.size,
        "agents": agents,
        "hidden": treatment.disclosure != "labelled",
        "deceived": treatment.claimed_agents not in (None, agents),
        **({"replaced": True} if seat is None and outcome == "completed" and finished else {}),
        **({"untrue_story": True} if treatment.cover_story_untrue else {}),
    }


def result_alone(
    design: Design,
    society: "Society",
    state: State,
    participant: int,
    outcome: str,
    stopped: bool = False,
) -> dict[str, Any]:
    """For a solo's log. With `later`, all their decisions are in, and their bonus is to follow."""
    result = result_of(design, society, state, participant, outcome, stopped)
    seat, cell = seat_of(state, participant), design.cells[society.treatment]
    last_game = max((n for n, part in enumerate(cell, 1) if part.instructions), default=0)
    decided = seat and (state.outcome == "completed" or seat.place.part > last_game)
    if not (seat and decided) or outcome == "dropped":
        return result
    idle = all(ask.event.aside for ask in seat.asks)
    whole = {"paid_as": "completed", "cut_short": False, "unplayed": Decimal(0), "draw": {}}
    return result | whole | {"later": True, "idle": idle}


def _left(design: Design, treatment: str, paid: Place | None, seat: SeatState | None) -> Decimal:
    left = design.unplayed(treatment, paid)
    # In a game that pays as it goes, rounds that brought no points were played all the same.
    if paid and seat and paid.round < paid.rounds and seat.place.part == paid.part:
        since = design.unplayed(treatment, seat.place) + design.share(treatment, seat.place)
        return min(left, since)
    return left


def _has_played_all(design: Design, treatment: str, seat: SeatState, left: Decimal) -> bool:
    """Whether only surveys and closing questions remain for them."""
    part = seat.left_in if seat.away else seat.place.part
    games = [number for number, each in enumerate(design.cells[treatment], 1) if each.instructions]
    if games and part > games[-1]:
        return True
    return not (left or seat.away) and not any(is_in_play(a.event) for a in seat.open.values())
