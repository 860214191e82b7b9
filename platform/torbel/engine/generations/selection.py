"""Who survives a generation, and who takes the other seats."""

from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple

from torbel.engine.events import Occupant
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table
from torbel.engine.values import Seat


class Arrival(NamedTuple):
    occupant: Occupant
    invader: bool = False
    # The surviving player whose kind of agent it is.
    copied: int | None = None


def subsocieties(table: Table, settings: GameSettings) -> list[list[Seat]]:
    return table.groups(settings.together(len(table.seats)))


def select(table: Table, settings: GameSettings) -> list[Seat]:
    """The half that survives, best first. The sort is stable, so the shuffle draws the ties."""
    apart = settings.selection == "groups"
    rivals = subsocieties(table, settings) if apart else table.groups(1)
    ranked = table.random.sample(rivals, len(rivals))
    rated = table.stage.reputations if settings.selection == "reputation" else {}

    def merit(seats: list[Seat]) -> tuple[Decimal, Decimal]:
        reputation = rated.get(seats[0], Decimal("-Infinity"))
        return reputation, sum(map(table.points, seats), Decimal(0))

    if settings.selection != "random":
        ranked.sort(key=merit, reverse=True)
    survivors = [seat for seats in ranked[: (len(ranked) + 1) // 2] for seat in seats]
    return sorted(survivors, key=table.points, reverse=True)


def make_room(table: Table, settings: GameSettings, survivors: Sequence[Seat]) -> list[Seat]:
    """The survivors, less the agents that the next generation's schedule puts out."""
    now = table.place.generation
    over = {name for change in settings.schedule if change.until == now for name in change.invaders}
    staying = [seat for seat in survivors if table.occupant(seat).agent not in over]
    lacking = len(settings.invaders(now + 1)) - len(_vacant(table, staying))
    weakest = [seat for seat in reversed(staying) if _is_agent(table, seat)][: max(lacking, 0)]
    return [seat for seat in staying if seat not in weakest]


def arrivals(
    table: Table, settings: GameSettings, survivors: Sequence[Seat], founders: Sequence[Occupant]
) -> dict[Seat, Arrival]:
    """Who takes each seat that is not a survivor's."""
    coming = {
        seat: Arrival(table.occupant(seat))
        if _is_agent(table, seat) or settings.unselected == "stay"
        else Arrival(table.stage.agents[settings.replacement or ""])
        for seat in table.seats
        if seat not in survivors
    }
    vacant = _vacant(table, survivors)
    table.random.shuffle(vacant)
    for name in settings.invaders(table.place.generation + 1):
        coming[vacant.pop()] = Arrival(table.stage.agents[name], invader=True)
    elders = [seat for seat in survivors if _is_agent(table, seat)]
    if settings.newcomers == "survivors" and elders:
        for seat in vacant:
            elder = table.random.choice(elders)
            coming[seat] = Arrival(table.occupant(elder), copied=table.player(elder))
    elif founders:
        # Evenly spaced through the sorted founders, which keeps their proportions.
        offset = table.random.randrange(len(founders))
        for index, seat in enumerate(vacant):
            coming[seat] = Arrival(founders[(index * len(founders) + offset) // len(vacant)])
    return coming


def founders_of(table: Table) -> list[Occupant]:
    return sorted(map(table.occupant, _vacant(table, ())), key=lambda occupant: occupant.agent)


def _vacant(table: Table, survivors: Sequence[Seat]) -> list[Seat]:
    return [seat for seat in table.seats if seat not in survivors and _is_agent(table, seat)]


def _is_agent(table: Table, seat: Seat) -> bool:
    return table.occupant(seat).kind != "person"
