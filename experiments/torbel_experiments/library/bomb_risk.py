"""Open as many boxes as you dare. One holds a bomb."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, GameSettings, Integer, Note, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    highest_of,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(GameSettings):
    boxes: int = Field(100, ge=2, le=10_000)
    """How many there are."""
    per_box: Count = 1
    """The points for each box that is opened."""


def risk_neutral(ask: AskView, random: Random) -> object:
    """I open half of the boxes."""
    return highest_of(ask) // 2


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    values = {
        "n": (n := settings.boxes // 4 + 1),
        "each": settings.per_box,
        "boxes": settings.boxes,
    }
    return [
        worked(
            "You open {n} of the boxes, and do not find the bomb. How many points do you earn?",
            n * settings.per_box,
            "{n} × {each}",
            **values,
        ),
        worked(
            "You open {n} of the boxes, and find the bomb. How many points do you earn?",
            0,
            "",
            **values,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    group=1,
    title="Opening boxes",
    bots=named(risk_neutral),
)
async def bomb_risk(table: Table, settings: Settings) -> None:
    """There are {{ boxes }} boxes. One of them, drawn at random, holds a bomb. You say how many to
    open, starting from box 1. Your points are **{{ per_box }} for each box** that you open. But if
    the bomb is in one of them, you earn **nothing**.

    {% if people %}
    If time runs out, no box is opened, and you earn nothing.
    {% endif %}
    """
    [seat] = table.seats
    field = Integer("How many boxes do you open?", 0, settings.boxes, default=0)
    opened, bomb = await table.ask(seat, "boxes", field), table.random.randint(1, settings.boxes)
    record(table, "bomb_risk", seat, "boxes", opened=opened, bomb=bomb)
    news = Rows("Boxes opened", table.choices("boxes", {seat: opened}))
    points = opened * settings.per_box * (opened < bomb)
    settle(table, {seat: points}, news, Note("The bomb was in box {n}.", n=bomb))


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "bomb_risk").own(
        "Boxes opened",
        "opened",
        "More means more risk.",
        theory={"risk neutral": lambda s: s["boxes"] / 2},
    )
