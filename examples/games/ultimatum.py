from pydantic import PositiveInt

from torbel.engine import Boolean, GameSettings, Integer, Note, Question, Table, game


class Settings(GameSettings):
    pie: PositiveInt = 100


@game(settings=Settings, group=2)
async def ultimatum(table: Table, settings: Settings) -> None:
    """One of two players, drawn at random, offers the other a part of {{ pie }} points.

    If the other accepts, the points are split that way. If not, neither gets any.
    If either does not decide in time, neither gets any.
    """
    proposer, responder = table.random.sample(table.seats, 2)
    field = Integer("How many points do you offer?", 0, settings.pie, default=0)
    offer = await table.ask(proposer, "offer", field)
    if table.decision(proposer, "offer").defaulted:
        table.tell(table.seats, "No offer was made in time, so neither of you gets any points.")
        return
    news = Note("{who} offers you {offer} of {pie}.", who=proposer, offer=offer, pie=settings.pie)
    question = Question(Boolean("Do you accept?", False, "Accept", "Reject"), show=[news])
    if await table.ask(responder, "accept", question):
        table.pay(proposer, settings.pie - offer)
        table.pay(responder, offer)
        table.tell(table.seats, Note("{who} accepted {offer}.", who=responder, offer=offer))
    elif table.decision(responder, "accept").defaulted:
        table.tell(table.seats, "No reply came in time, so neither of you gets any points.")
    else:
        table.tell(table.seats, Note("{who} rejected {offer}.", who=responder, offer=offer))
