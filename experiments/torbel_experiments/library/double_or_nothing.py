"""Stake everything again and again, at odds that are just in one's favour."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import (
    AskView,
    Boolean,
    Figures,
    GameSettings,
    Note,
    Question,
    QuizItem,
    Table,
    game,
)
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(GameSettings):
    stake: Count = 10
    """The points at the start."""
    chance: int = Field(51, ge=1, le=99)
    """The chance to double, in per cent."""
    rounds: int = Field(8, ge=1, le=20)
    """The most bets."""


def risk_neutral(ask: AskView, random: Random) -> object:
    """I bet whenever the odds are in my favour."""
    return ask.facts["chance"] > 50


def cautious(ask: AskView, random: Random) -> object:
    """I never bet."""
    return False


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [
        worked(
            "You bet twice, win twice, and stop. How many points do you earn?",
            4 * settings.stake,
            "{stake} × 2 × 2",
            stake=settings.stake,
            double=2 * settings.stake,
        ),
        worked(
            "You win a bet, and lose the next. How many points do you earn?",
            0,
            "",
            stake=settings.stake,
            double=2 * settings.stake,
        ),
    ]


@game(settings=Settings, quiz=quiz, shows_points=True, group=1, bots=named(risk_neutral, cautious))
async def double_or_nothing(table: Table, settings: Settings) -> None:
    """You start with **{{ stake }} points**. You may stop and keep them, or bet them all. With a
    chance of **{{ chance }}%** they double, and you choose again. Otherwise you lose them all, and
    it is over. The number of bets is limited to {{ rounds }}.

    {% if people %}
    If time runs out, you stop, and keep your points.
    {% endif %}
    """
    [seat], points = table.seats, settings.stake
    field = Boolean("Do you bet all your points?", default=False, yes="Bet", no="Stop")
    for _ in table.rounds(settings.rounds):
        question = Question(field, [Figures(("You hold", points))], {"chance": settings.chance})
        bets = await table.ask(seat, "bet", question)
        record(table, "bets", seat, "bet", held=points, bet=bets)
        if not bets:
            break
        points *= 2 * (table.random.randrange(100) < settings.chance)
        table.tell(seat, Note("You won the bet." if points else "You lost the bet."))
        if not points:
            break
    settle(table, {seat: points})


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "bets").own("Betting", "bet", "Of the chances to bet.", share=True)
