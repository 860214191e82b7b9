"""A society that begins where another stood after one of its generations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import NamedTuple

from msgspec.structs import replace

from torbel.engine.events import Occupant, Place, Seated
from torbel.engine.generations import selection
from torbel.engine.generations.selection import Arrival
from torbel.engine.generations.strategies import Elder
from torbel.engine.messages import Message
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table
from torbel.engine.values import Phrase, Seat


@dataclass
class Life:
    """What a player keeps for as long as they survive."""

    arrival: Arrival
    born: int = 1
    parents: Sequence[int] = ()
    strategy: str = ""
    pins: dict[str, Message] = field(default_factory=dict)


class Predecessor(NamedTuple):
    seated: Seated
    life: Life
    points: Decimal
    survived: bool

    @property
    def seat(self) -> Seat:
        return Seat(self.seated.seat)

    @property
    def is_person(self) -> bool:
        return self.seated.occupant.kind == "person"


@dataclass(frozen=True)
class Inheritance:
    generation: int
    # The best first.
    players: Sequence[Predecessor]
    # If they are not the agents of this society's own line-up.
    founders: Sequence[Occupant] = ()


class Start(NamedTuple):
    lives: dict[Seat, Life]
    elders: list[Elder]
    founders: Sequence[Occupant]


def take_seats(
    table: Table, past: Inheritance, lineup: Sequence[Occupant], settings: GameSettings
) -> Start:
    """Surviving agents stay. People take the seats of those before them, or else of newcomers."""
    stage, people = table.stage, [each for each in lineup if each.kind == "person"]
    agents = past.founders or [each for each in lineup if each.kind != "person"]
    founders = sorted(agents, key=lambda occupant: occupant.agent)
    stage.seated.update({each.seat: each.seated for each in past.players})
    stage.players = max(each.seated.player for each in past.players)
    then = Table(stage, "0", table.seats, Place(generation=past.generation), None)
    selected = [each.seat for each in past.players if each.survived and not each.is_person]
    survivors = selection.make_room(then, settings, selected)
    coming = selection.arrivals(then, settings.at(past.generation), survivors, founders)
    handed_on = [each.seat for each in past.players if each.is_person]
    vacant = [seat for seat, arrival in coming.items() if not arrival.invader]
    for seat, person in zip(
        sorted(handed_on) or then.random.sample(vacant, len(people)), people, strict=True
    ):
        coming[seat] = Arrival(person)
    read = [each for each in past.players if each.seat in survivors or each.is_person]
    parents = [each.seated.player for each in read]
    lives = {}
    for before in sorted(past.players, key=lambda each: each.seat):
        if arrival := coming.get(before.seat):
            table.replace(before.seat, arrival.occupant)
            lives[before.seat] = Life(arrival, past.generation + 1, parents)
        else:
            tag = stage.tags.get(before.seated.occupant.kind, "")
            stage.seated[before.seat] = replace(before.seated, tag=tag)
            stage.driver.emit(stage.seated[before.seat])
            lives[before.seat] = before.life
    return Start(lives, _elders(read, by_seat=not handed_on), founders)


def _elders(read: Sequence[Predecessor], by_seat: bool) -> list[Elder]:
    """A person's seat is another's now, and naming only the agents would give them away."""
    return [
        Elder(
            each.seat if by_seat else Phrase("Earlier player {number}", number=number),
            each.life.strategy,
            each.points,
        )
        for number, each in enumerate(read, 1)
    ]
