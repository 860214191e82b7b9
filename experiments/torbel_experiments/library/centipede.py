"""Two players take turns to end the game or let two piles grow."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, Boolean, Figures, Phrase, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    InPairs,
    Points,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InPairs):
    default_rule = "Without a choice in time, a player passes."

    large: Count = 4
    """The larger pile at the start."""
    small: Points = 1
    """The smaller pile at the start."""
    moves: int = Field(6, ge=2, le=20)
    """The most turns. Both piles double with each pass."""

    def asks_per_player(self, players: int) -> int:
        return (self.moves + 1) // 2

    def problem(self, players: int) -> str | None:
        return "small must be below large" if self.small >= self.large else super().problem(players)


def taker(ask: AskView, random: Random) -> object:
    """I take at once."""
    return True


def passer(ask: AskView, random: Random) -> object:
    """I always pass."""
    return False


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    piles = {"large": settings.large, "small": settings.small}
    return [
        worked(
            "You take in the first turn. How many points do you earn?", settings.large, "", **piles
        ),
        worked(
            "You pass in the first turn, and the other takes. How many points do you earn?",
            2 * settings.small,
            "2 × {small}",
            **piles,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Two piles",
    bots=named(passer, taker),
)
async def centipede(table: Table, settings: Settings) -> None:
    """Two players are paired, and take turns. Who starts is drawn. There are two piles, of
    **{{ large }}** and **{{ small }}** points. In your turn you take or pass.

    - If you take, you earn the larger pile, the other earns the smaller, and the round ends.
    - If you pass, **both piles double**, and it is the other's turn.

    After {{ moves }} passes the round ends, and the player whose turn would come earns the larger
    pile.

    {% if rounds > 1 %}
    Who starts is drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    mover, other = table.random.sample(table.seats, 2)
    large, small = settings.large, settings.small
    field = Boolean("Do you take or pass?", default=False, yes="Take", no="Pass")
    for turn in range(1, settings.moves + 1):
        piles = Figures(("Turn", turn), ("Larger pile", large), ("Smaller pile", small))
        took = await table.ask(mover, "take", Question(field, [piles]))
        record(table, "centipede", mover, "take", turn=turn, took=took)
        told = table.choices("take", {mover: "Take" if took else "Pass"})
        table.tell(table.seats, Rows(Phrase("Turn {n}", n=turn), told))
        if took:
            break
        mover, other, large, small = other, mover, 2 * large, 2 * small
    settle(table, {mover: large, other: small})


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "centipede").own(
        "Passing",
        lambda r: not r["took"],
        "Of the turns that were reached. With the usual piles, backward induction never passes.",
        share=True,
        over=["turn", "round"],
    )
