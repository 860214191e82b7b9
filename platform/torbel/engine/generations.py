"""Cultural evolution around any game: written strategies, selection and inheritance."""

from collections.abc import Callable, Coroutine, Sequence
from decimal import Decimal
from typing import Any

from torbel.engine.events import Occupant, Place
from torbel.engine.fields import Text
from torbel.engine.game import GameSettings
from torbel.engine.messages import Message, Note, Said
from torbel.engine.table import Question, Table
from torbel.engine.values import Phrase, Seat

STRATEGY = Text("Write your strategy in a sentence or two: how will you decide?", max_length=500)
# Writing takes longer than choosing.
_WRITING_TIME = 3


async def evolve(
    table: Table,
    settings: GameSettings,
    play: Callable[[Table], Coroutine[Any, Any, None]],
    introduce: Callable[[], None],
) -> None:
    """Play each generation. `introduce` is called whenever the players may have changed."""
    founders = sorted(
        (table.occupant(seat) for seat in table.seats if table.occupant(seat).kind != "person"),
        key=lambda occupant: occupant.agent,
    )
    strategies: dict[Seat, str] = {}
    newcomers: Sequence[Seat] = table.seats
    elders: dict[Seat, Decimal] = {}
    for generation in range(1, settings.generations + 1):
        table.place = Place(table.place.part, generation, settings.generations)
        table.stage.points.clear()
        introduce()
        if settings.writes_strategies:
            strategies |= await _write_strategies(table, newcomers, elders, strategies)
        await table.parallel(play)
        table.restore_labels()
        points = {seat: table.points(seat) for seat in table.seats}
        last = generation == settings.generations
        elders = {} if last else _select(table, points)
        if settings.generations > 1:
            _announce(table, settings, points, elders)
        if not last:
            newcomers = [seat for seat in table.seats if seat not in elders]
            _renew(table, settings, newcomers, founders)


async def _write_strategies(
    table: Table,
    newcomers: Sequence[Seat],
    elders: dict[Seat, Decimal],
    strategies: dict[Seat, str],
) -> dict[Seat, str]:
    advice: list[Message] = [
        Said(seat, strategies[seat], Phrase("{points} points", points=points))
        if strategies[seat]
        else Note("{who} ({points} points) wrote no strategy.", who=seat, points=points)
        for seat, points in elders.items()
    ]
    if advice:
        advice.insert(0, Note("You are new here. These players survived, with these strategies:"))
    facts = {"survivors": [{"points": p, "strategy": strategies[s]} for s, p in elders.items()]}
    seconds = table.seconds and table.seconds * _WRITING_TIME
    written = await table.ask_all("strategy", Question(STRATEGY, advice, facts, seconds), newcomers)
    for seat, words in written.items():
        if words:
            table.tell(seat, Said("Your strategy", words), pin="strategy")
        table.record(
            "strategies",
            seat=seat,
            player=table.player(seat),
            strategy=words,
            parents=[table.player(elder) for elder in elders],
            source=table.decision(seat, "strategy"),
        )
    return written


def _select(table: Table, points: dict[Seat, Decimal]) -> dict[Seat, Decimal]:
    """The better half, best first. The sort is stable, so the shuffle draws the ties."""
    drawn = table.random.sample(table.seats, len(table.seats))
    ranked = sorted(drawn, key=lambda seat: -points[seat])
    return {seat: points[seat] for seat in ranked[: (len(ranked) + 1) // 2]}


def _announce(
    table: Table, settings: GameSettings, points: dict[Seat, Decimal], elders: dict[Seat, Decimal]
) -> None:
    for seat in table.seats:
        if not elders:
            news = "You scored {points} points in the last generation."
        elif seat in elders:
            news = "You scored {points} points: in the better half, so you go on as you are."
        elif settings.unselected == "leave":
            news = "You scored {points} points: not in the better half, so your game ends here."
        else:
            news = "You scored {points} points: not in the better half, so you start afresh."
        table.tell(seat, Note(news, points=points[seat]))


def _renew(
    table: Table, settings: GameSettings, seats: Sequence[Seat], founders: Sequence[Occupant]
) -> None:
    """Agents' seats are refilled in the founders' proportions, whoever has died out."""
    vacant = [seat for seat in seats if table.occupant(seat).kind != "person"]
    arrivals: dict[Seat, Occupant] = {}
    if founders:
        table.random.shuffle(vacant)
        offset = table.random.randrange(len(founders))
        for index, seat in enumerate(vacant):
            arrivals[seat] = founders[(index * len(founders) + offset) // len(vacant)]
    for seat in seats:
        if table.occupant(seat).kind == "person" and settings.unselected == "leave":
            arrivals[seat] = table.stage.agents[settings.replacement or ""]
        table.replace(seat, arrivals.get(seat))
