from pydantic import PositiveInt

from torbel.engine import GameSettings, Integer, Rows, Table, game


class Settings(GameSettings):
    endowment: PositiveInt = 100


@game(settings=Settings, group=2)
async def dictator(table: Table, settings: Settings) -> None:
    """One of two players, drawn at random, gets {{ endowment }} points.

    They may give any number of them to the other, and keep the rest.
    """
    giver, receiver = table.random.sample(table.seats, 2)
    field = Integer("How many points do you give?", 0, settings.endowment, default=0)
    given = await table.ask(giver, "gift", field)
    table.pay(giver, settings.endowment - given)
    table.pay(receiver, given)
    table.tell(table.seats, Rows("Points given", table.choices("gift", {giver: given})))
