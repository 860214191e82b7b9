"""How new players come by their strategies: from elders, from talk, and by writing."""

from collections import Counter
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import NamedTuple

from torbel.engine.ancestors import LONGEST_STRATEGY, Ancestor
from torbel.engine.chat import chat
from torbel.engine.fields import Text
from torbel.engine.generations.selection import subsocieties
from torbel.engine.messages import Message, Note, Said
from torbel.engine.question import Question
from torbel.engine.settings import GameSettings
from torbel.engine.table import Table
from torbel.engine.values import Phrase, Seat

STRATEGY = Text(
    "Write your strategy in a sentence or two: how will you decide?", max_length=LONGEST_STRATEGY
)
# Writing takes longer than choosing.
_WRITING_TIME = 3


class Elder(NamedTuple):
    who: Seat | Phrase
    strategy: str
    points: Decimal


def as_elders(ancestors: Sequence[Ancestor]) -> list[Elder]:
    """Not by the seats that keep their strategies, which would give the models away."""
    return [
        Elder(Phrase("Earlier player {number}", number=number), ancestor.strategy, ancestor.points)
        for number, ancestor in enumerate(ancestors, 1)
    ]


def heirs(table: Table, ancestors: Sequence[Ancestor]) -> dict[Seat, Ancestor]:
    """Models take the strategies in turn, best first: their own agent's, if there are any."""
    taken: Counter[str] = Counter()
    kept = {}
    for seat in table.seats:
        occupant = table.occupant(seat)
        if occupant.kind == "model":
            own = [ancestor for ancestor in ancestors if ancestor.agent == occupant.agent]
            pool, key = (own, occupant.agent) if own else (ancestors, "")
            kept[seat] = pool[taken[key] % len(pool)]
            taken[key] += 1
    return kept


async def write_strategies(
    table: Table, settings: GameSettings, writers: Sequence[Seat], elders: Sequence[Elder]
) -> Mapping[Seat, str]:
    advice = _advice(settings, elders)
    seconds = table.seconds and table.seconds * _WRITING_TIME

    async def deliberate(group: Table) -> None:
        opening = Note("Before strategies are written, you can talk about how to play.")
        await chat(
            group,
            settings.deliberation,
            seconds=seconds,
            name="deliberation",
            show=lambda seat: [*advice, opening] if seat in writers else [opening],
        )

    if settings.deliberation:
        await table.in_groups(subsocieties(table, settings), deliberate)
    facts = {"survivors": [{"points": e.points, "strategy": e.strategy} for e in elders]}
    return await table.ask_all("strategy", Question(STRATEGY, advice, facts, seconds), writers)


def _advice(settings: GameSettings, elders: Sequence[Elder]) -> list[Message]:
    heading = (
        Note("You are new here. These players survived, with these strategies:")
        if settings.goal and not settings.chain
        else Note("You are new here. These players came before you, with these strategies:")
    )
    advice: list[Message] = [
        Said(who, strategy, Phrase("{points} points", points=points))
        if strategy
        else Note("{who} ({points} points) wrote no strategy.", who=who, points=points)
        for who, strategy, points in elders
    ]
    return [heading, *advice] if advice else []
