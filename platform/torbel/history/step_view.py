"""One step of a replay, from a seat or from above: what the page and the API both give."""

from dataclasses import dataclass
from typing import Literal

from django.http import Http404
from pydantic import BaseModel, Field

from torbel.engine.events import Place
from torbel.engine.view import View
from torbel.history.narration import Narrator, Row
from torbel.history.society import decision_id
from torbel.history.timeline import SeatAtStep, Timeline, timeline_of
from torbel.history.wording import name_of
from torbel.storage.models import Society

LEVELS = ("part", "generation", "play", "round")
_HISTORY_SHOWN = 100


class Wanted(BaseModel):
    step: int = Field(1, ge=1)
    decision: str | None = Field(None, description="In place of step: an id from decisions.csv.")
    part: int | None = Field(None, description="In place of step: the first decision there.")
    generation: int | None = None
    play: int | None = None
    round: int | None = None
    seat: int | None = Field(
        None, description="Leave it out to look from above. The first guest is 0."
    )
    history: Literal["latest", "all"] = "latest"


class NoDecision(Http404):
    pass


@dataclass
class StepView:
    step: int
    steps: int
    # From a seat, these pass over steps at which it neither decides nor is told anything.
    previous: int | None
    next: int | None
    ended: bool
    title: str
    place: Place
    seat: int | None
    seat_numbers: list[int]
    guests: list[int]
    seats: list[Row]
    happenings: list[Row]
    decision: Row | None
    view: View | None = None
    earlier: int = 0


def step_view(society: Society, wanted: Wanted) -> StepView:
    with timeline_of(society) as timeline:
        seat, number = wanted.seat, _find(timeline, society.number, wanted)
        if seat is not None and seat not in timeline.state.seats:
            raise Http404("Nobody is in that seat.")
        step, frames = timeline.step(number), timeline.frames(number)
        rows = Narrator(timeline, society.number, number, seat is not None).happenings()
        decision = rows.pop() if step.decision else None
        if seat is not None:
            rows = [row for row in rows if row.get("calls") and row["seat"] == seat]
            decision = decision if decision and decision["seat"] == seat else None
        # A game may have a new guest in every round, so only those being asked are listed.
        listed = {
            n: f for n, f in frames.items() if n == seat or f.seat.open or not f.seat.seated.role
        }
        stops = (
            range(1, timeline.last + 1)
            if seat is None
            else [1, *timeline.stops[seat], timeline.last]
        )
        shown = StepView(
            step=number,
            steps=timeline.last,
            previous=next((stop for stop in reversed(stops) if stop < number), None),
            next=next((stop for stop in stops if stop > number), None),
            ended=timeline.state.outcome is not None,
            title=step.part.title if step.part else "",
            place=step.place,
            seat=seat,
            seat_numbers=sorted({*listed, *([] if seat is None else [seat])}),
            guests=[n for n, each in timeline.state.seats.items() if each.seated.role],
            seats=[_seat_row(frame) for n, frame in listed.items() if seat in (None, n)],
            happenings=rows,
            decision=decision,
        )
        if seat in frames:
            most = None if wanted.history == "all" else _HISTORY_SHOWN
            shown.view, shown.earlier = timeline.view(number, frames[seat], most)
        return shown


def _find(timeline: Timeline, society: int, wanted: Wanted) -> int:
    if wanted.decision is not None:
        ask = wanted.decision.partition("/")[2]
        if ask not in timeline.step_of or decision_id(society, ask) != wanted.decision:
            raise Http404("This society has no such decision.")
        return timeline.step_of[ask]
    if levels := wanted.model_dump(include=set(LEVELS), exclude_none=True):
        if found := timeline.first_at(levels):
            return found
        where = ", ".join(f"{level} {at}" for level, at in levels.items())
        raise NoDecision(f"No decision was made in {where}.")
    if wanted.step > timeline.last:
        raise Http404(f"The last step is {timeline.last}.")
    return wanted.step


def _seat_row(frame: SeatAtStep) -> Row:
    seat = frame.seat
    return {
        "seat": seat.seated.seat,
        "player": seat.seated.player,
        "who": name_of(seat.seated),
        "occupant": seat.seated.occupant,
        "away": seat.away,
        "asked": sorted({ask.event.name for ask in seat.open.values()}),
        "points": frame.points,
    }
