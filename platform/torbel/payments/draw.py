"""The luck in a person's pay: which round or generation counts, or whether they win the prize."""

from decimal import Decimal
from random import Random
from typing import Any

import msgspec

from torbel.engine.events import Occupant, Place
from torbel.engine.state import State
from torbel.studies.payment import NOTHING, Payment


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
    state: State, person: Occupant, rule: str, games: set[int]
) -> dict[Place, Decimal]:
    """Each round or generation of the parts in `games` in which they were asked or paid."""

    def unit(place: Place) -> Place:
        # A count of one says nothing, and would only clutter the last page.
        generation = place.generation if place.generations != 1 else 0
        if rule != "round":
            return Place(place.part, generation)
        return Place(place.part, generation, play=place.play, round=place.round)

    asks = (ask for seat in state.seats.values() for ask in seat.asks)
    asked = [
        ask.event.place for ask in asks if ask.seated.occupant == person and not ask.event.aside
    ]
    # An ask between rounds, such as for a strategy, is no round.
    asked = [place for place in asked if place.part in games and (place.round or rule != "round")]
    played = dict.fromkeys(map(unit, asked), NOTHING)
    for paid in state.payouts.get(person, ()):
        played[unit(paid.place)] = played.get(unit(paid.place), NOTHING) + paid.points
    return played
