from decimal import Decimal
from functools import partial

from torbel.engine import Choice, GameSettings, Note, PayoffMatrix, Question, Rows, Table, game

POINTS = {"A": {"A": (32, 32), "B": (12, 50)}, "B": {"A": (50, 12), "B": (25, 25)}}
MOVE = Question(Choice("Which do you choose?", ["A", "B"], default="B"), [PayoffMatrix(POINTS)])


class Settings(GameSettings):
    plays: int = 3
    chance: Decimal = Decimal("0.75")


@game(settings=Settings, title="Repeated prisoner's dilemma", players=4)
async def supergames(table: Table, settings: Settings) -> None:
    """There are {{ plays }} plays, each with a partner whom you never meet again.

    In each round you both choose A or B. After it, another round follows with a chance of
    {{ chance }}, so a play lasts $$\\frac{1}{1 - {{ chance }} }$$ rounds on average.
    """
    for _ in table.plays(settings.plays):
        pairs = table.groups(2, matching="perfect_strangers")
        await table.in_groups(pairs, partial(supergame, settings))


async def supergame(settings: Settings, table: Table) -> None:
    one, other = table.seats
    table.tell(table.seats, Note("You have a new partner."))
    for _ in table.rounds(continue_with=settings.chance):
        moves = await table.ask_all("move", MOVE)
        for seat, points in zip(table.seats, POINTS[moves[one]][moves[other]], strict=True):
            table.pay(seat, points)
        table.tell(table.seats, Rows("Choices", table.choices("move", moves)))
