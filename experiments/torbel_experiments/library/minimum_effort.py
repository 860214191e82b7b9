"""Everyone earns by the group's least effort, and pays for their own."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, Integer, Note, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    InGroups,
    Points,
    chosen,
    highest_of,
    in_rounds,
    joint,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, the highest number is used."

    rounds: int = Field(10, ge=1, le=1000)
    most: int = Field(7, ge=2, le=1000)
    """The highest effort. The lowest is 1."""
    gain: Count = 20
    """For each unit of the group's least effort."""
    cost: Points = 10
    """For each unit of one's own effort."""
    base: Points = 60
    """Added in each round."""

    def earned(self, own: int, least: int) -> int:
        return self.gain * least - self.cost * own + self.base


def highest(ask: AskView, random: Random) -> object:
    """I always choose the highest number."""
    return highest_of(ask)


def lowest(ask: AskView, random: Random) -> object:
    """I always choose 1."""
    return 1


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    question = (
        "You choose {own}, and the lowest number in the group is {least}. How many points "
        "do you earn?"
    )
    rates = {
        "gain": settings.gain,
        "cost": settings.cost,
        "base": settings.base,
        "own": settings.most,
    }
    working = "{base} + {gain} × {least} − {cost} × {own}"
    return [
        worked(question, settings.earned(settings.most, least), working, **rates, least=least)
        for least in (1, settings.most)
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=4,
    title="Choosing a number",
    bots=named(highest, lowest),
)
async def minimum_effort(table: Table, settings: Settings) -> None:
    """You are in a group of {{ group_size }}. Every player chooses a number from 1 to {{ most }} at
    the same time. You earn {{ base }} points, plus **{{ gain }} times the lowest number** in the
    group, less **{{ cost }} times your own**. Then you see the lowest number.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    # The highest effort as a default costs the others nothing.
    field = Integer("Which number do you choose?", 1, settings.most, default=settings.most)
    efforts = await table.ask_all("effort", field)
    least = min(efforts.values())
    for seat, effort in efforts.items():
        record(table, "efforts", seat, "effort", effort=effort)
        table.tell(seat, Rows("Choices", table.choices("effort", {seat: effort})))
    table.record("least_efforts", least=least, source=joint(table, "effort"))
    news = [Note("The lowest number was {least}.", least=least)]
    if missing := len(efforts) - len(chosen(table, "effort", efforts)):
        news.append(Note("Players who made no choice: {n}.", n=missing))
    settle(table, {seat: settings.earned(own, least) for seat, own in efforts.items()}, *news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "efforts").own("Effort", "effort", "A player's own.")
    yield Measures(evidence, "least_efforts").joint("Least effort", "least", "In a group.")
