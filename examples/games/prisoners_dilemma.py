from random import Random

from pydantic import PositiveInt

from torbel.engine import AskView, Choice, GameSettings, Question, Rows, Table, game

POINTS = {"cooperate": {"cooperate": 3, "defect": 0}, "defect": {"cooperate": 5, "defect": 1}}
MOVE = Choice("What do you do?", ["cooperate", "defect"], default="defect")


class Settings(GameSettings):
    rounds: PositiveInt = 10


def tit_for_tat(ask: AskView, random: Random) -> str:
    """I cooperate first, and then do what the other player did last."""
    return ask.facts["other_last"] or "cooperate"


@game(settings=Settings, title="Prisoner's dilemma", group=2, bots={"tit_for_tat": tit_for_tat})
async def prisoners_dilemma(table: Table, settings: Settings) -> None:
    """You play {{ rounds }} rounds with one other player. In each, you both cooperate or defect.

    If both cooperate, each gets 3 points. If both defect, each gets 1. A lone defector gets 5,
    and the other 0. Not deciding in time counts as defecting.
    """
    other = dict(zip(table.seats, reversed(table.seats), strict=True))
    moves = dict.fromkeys(table.seats, "")
    for _ in table.rounds(settings.rounds):
        asks = {seat: Question(MOVE, facts={"other_last": moves[other[seat]]}) for seat in other}
        moves = await table.ask_all("move", asks)
        for seat in table.seats:
            table.pay(seat, POINTS[moves[seat]][moves[other[seat]]])
        table.tell(table.seats, Rows("Moves", table.choices("move", moves)))
