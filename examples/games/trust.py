from pydantic import PositiveInt

from torbel.engine import GameSettings, Integer, Note, Rows, Table, game


class Settings(GameSettings):
    endowment: PositiveInt = 10
    multiplier: PositiveInt = 3


@game(settings=Settings, group=2)
async def trust(table: Table, settings: Settings) -> None:
    """Two players have {{ endowment }} points each. One, drawn at random, may send some.

    The other receives {{ multiplier }} times what was sent, and may return any part of that.
    """
    sender, trustee = table.random.sample(table.seats, 2)
    field = Integer("How many points do you send?", 0, settings.endowment, default=0)
    sent = await table.ask(sender, "send", field)
    received, back = sent * settings.multiplier, 0
    table.tell(table.seats, Rows("Points sent", table.choices("send", {sender: sent})))
    if received:
        table.tell(trustee, Note("You received {received} points.", received=received))
        field = Integer("How many do you return?", 0, received, default=0)
        back = await table.ask(trustee, "return", field)
        table.tell(table.seats, Rows("Points returned", table.choices("return", {trustee: back})))
    table.pay(sender, settings.endowment - sent + back)
    table.pay(trustee, settings.endowment + received - back)
