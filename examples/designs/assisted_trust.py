from typing import Literal

from torbel.engine import GameSettings, Integer, Note, Question, Rows, Table, game

SEND = Integer("How many points do you send?", 0, 10, default=0)
PURPOSE = "Help the sender to weigh what they could gain against what they could lose."


class Settings(GameSettings):
    help: Literal["adviser", "delegate"] = "adviser"


@game(settings=Settings, title="Trust", group=2)
async def assisted_trust(table: Table, settings: Settings) -> None:
    """Two players have 10 points each. One, the sender, may send some to the other.

    The other receives three times what was sent, and may return any part of that. The sender has an
    AI assistant, which {{ "advises them" if help == "adviser" else "decides for them" }}.
    """
    sender, trustee = table.seats
    ai = table.assistant(sender, "assistant", purpose=PURPOSE)
    advises = settings.help == "adviser"
    helped = Question(SEND, adviser=ai) if advises else Question(SEND, delegate=ai)
    sent, back = await table.ask(sender, "send", helped), 0
    table.tell(table.seats, Rows("Points sent", table.choices("send", {sender: sent})))
    if sent:
        table.tell(trustee, Note("You received {received} points.", received=3 * sent))
        field = Integer("How many do you return?", 0, 3 * sent, default=0)
        back = await table.ask(trustee, "return", field)
        table.tell(table.seats, Rows("Points returned", table.choices("return", {trustee: back})))
    table.pay(sender, 10 - sent + back)
    table.pay(trustee, 10 + 3 * sent - back)
