"""The draw in a person's pay: which round, play or part counts, or whether they win the prize."""

from collections import defaultdict
from decimal import Decimal
from random import Random
from typing import Any, Literal

import msgspec
from msgspec.structs import replace

from torbel.engine.assistance import is_in_play
from torbel.engine.events import Occupant, Place
from torbel.engine.state import State
from torbel.studies.design import Design
from torbel.studies.payment import NOTHING, Payment

Ending = Literal["finished", "cut_short", "left"]


def draw_for(
    design: Design, treatment: str, state: State, person: Occupant, ending: Ending, random: Random
) -> dict[str, Any]:
    payment, last = design.study.payment, state.last_paid.get(person)
    games = {number for number, part in enumerate(design.cells[treatment], 1) if part.instructions}
    played = points_by_place(state, person, payment.rule, games, ending == "finished")
    last_unit = last and unit(last, payment.rule)
    halfway = last_unit and design.unplayed(treatment, last) > design.unplayed(treatment, last_unit)
    if payment.rule != "lottery":
        # Half a generation is no fair draw. With nothing whole, all their points count.
        if ending == "cut_short" and last_unit and halfway:
            played.pop(last_unit, None)
        if ending != "left" and not played:
            return {}
    skipped = design.unplayed(treatment, last_unit) if ending == "left" else NOTHING
    return draw(payment, played, skipped, random)


def draw(
    payment: Payment, played: dict[Place, Decimal], skipped: Decimal, random: Random
) -> dict[str, Any]:
    """`skipped` is the share of the study that they left unplayed. The draw may fall there too, or
    it would pay to leave after a good round."""
    if payment.rule == "all":
        return {}
    if payment.rule == "lottery":
        return {"won": Decimal(random.random()) < chance(payment, sum(played.values(), NOTHING))}
    if not played or Decimal(random.random()) < skipped:
        return {"points": NOTHING, "place": None}
    place = random.choice(list(played))
    return {"points": played[place], "place": msgspec.to_builtins(place)}


def chance(payment: Payment, points: Decimal) -> Decimal:
    assert payment.sure_points
    return min(max(points / payment.sure_points, NOTHING), Decimal(1))


def points_by_place(
    state: State, person: Occupant, rule: str, games: set[int], finished: bool
) -> dict[Place, Decimal]:
    """Each unit of the parts in `games` in which they were asked or paid. Unless
    they `finished`, only up to their last points."""
    asks = (ask for seat in state.seats.values() for ask in seat.asks)
    asked = [a.event.place for a in asks if a.seated.occupant == person and is_in_play(a.event)]
    # An ask between rounds, such as for a strategy, is no round.
    asked = [place for place in asked if place.part in games and (place.round or rule != "round")]
    in_plays = {place.part for place in asked if place.play and rule == "play"}
    asked = [place for place in asked if place.play or place.part not in in_plays]
    if not finished:
        last = _order(state.last_paid.get(person, Place()))
        asked = [place for place in asked if _order(place) <= last]
    played = {unit(place, rule): NOTHING for place in asked}
    payouts = defaultdict(list)
    for paid in state.payouts.get(person, ()):
        payouts[unit(paid.place, rule)].append(paid)
    for place, paid_there in payouts.items():
        # Rounds that were excused count as if they had gone like the others there.
        if points := [paid.points for paid in paid_there if not paid.excused]:
            played[place] = sum(points, NOTHING) * len(paid_there) / len(points)
        else:
            played.pop(place, None)
    return played


def unit(place: Place, rule: str) -> Place:
    """The round, play, generation or part that a place is in."""
    # A count of one says nothing, and would only clutter the last page.
    if place.generations == 1:
        place = replace(place, generation=0, generations=0)
    if rule in ("round", "play"):
        return place if rule == "round" else replace(place, round=0, rounds=0)
    return (
        Place(place.part)
        if rule == "part"
        else Place(place.part, place.generation, place.generations)
    )


def _order(place: Place) -> tuple[int, ...]:
    return place.part, place.generation, place.play, place.round
