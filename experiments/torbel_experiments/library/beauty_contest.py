"""The guess nearest to a multiple of the mean guess wins."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from pydantic import Field

from torbel.engine import Amount, AskView, Phrase, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel.engine.numbers import rounded
from torbel_experiments.library.common import (
    Count,
    InGroups,
    chosen,
    in_rounds,
    named,
    record,
    settle,
    split,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, a player is left out of that round."

    factor: Decimal = Field(Decimal("0.7"), gt=0, le=2, decimal_places=4)
    """The mean is multiplied by this."""
    prize: Count = 100
    """The winner's points. A tie shares them."""


def level_1(ask: AskView, random: Random) -> object:
    """I expect the others to guess 50 on average."""
    return _level(1, ask)


def level_2(ask: AskView, random: Random) -> object:
    """I expect the others to reply best to a mean of 50."""
    return _level(2, ask)


def _level(k: int, ask: AskView) -> Decimal:
    return min(rounded(50 * Decimal(ask.facts["factor"]) ** k, 2), Decimal(100))


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [
        worked(
            "The mean of the numbers is 40. What is the target?",
            40 * settings.factor,
            "{mean} × {factor}",
            mean=40,
            factor=settings.factor,
        ),
        worked(
            "Two players tie for nearest to the target. How many points does each earn?",
            split(settings.prize, 2),
            "{prize} ÷ 2",
            prize=settings.prize,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=4,
    title="The target number",
    bots=named(level_1, level_2),
)
async def beauty_contest(table: Table, settings: Settings) -> None:
    """You are in a group of {{ group_size }}. Everyone picks a number from 0 to 100 at the same
    time. The target is **{{ factor }} times the mean** of all the numbers. The player who is
    nearest to it earns **{{ prize }} points**. Players who tie for nearest share them.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    field = Amount("Which number do you pick?", Decimal(0), Decimal(100), Decimal(0))
    answers = await table.ask_all("guess", Question(field, facts={"factor": settings.factor}))
    # A default neither moves the target nor wins.
    guesses = chosen(table, "guess", answers)
    target = settings.factor * sum(guesses.values()) / max(len(guesses), 1)
    nearest = min((abs(guess - target) for guess in guesses.values()), default=None)
    winners = [seat for seat, guess in guesses.items() if abs(guess - target) == nearest]
    for seat, guess in answers.items():
        record(table, "beauty_contest", seat, "guess", guess=guess, won=seat in winners)
    settle(
        table,
        {seat: split(settings.prize, len(winners)) if seat in winners else 0 for seat in answers},
        Rows(
            Phrase("The target was {target}", target=rounded(target, 2)),
            table.choices("guess", answers),
        ),
    )


def findings(evidence: Evidence) -> Iterator[Finding]:
    theory = {
        "level 1": lambda s: 50 * float(s["factor"]),
        "level 2": lambda s: 50 * float(s["factor"]) ** 2,
    }
    yield Measures(evidence, "beauty_contest").own(
        "Guess", "guess", "Level k guesses 50 times the factor to the power of k.", theory=theory
    )
