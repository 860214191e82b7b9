"""Both get the lower of two claims, with a reward for making it."""

from collections.abc import Iterator
from random import Random

from torbel.engine import AskView, Integer, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding
from torbel_experiments.library.common import (
    Count,
    InPairs,
    Points,
    highest_of,
    in_rounds,
    lowest_of,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InPairs):
    default_rule = "Without a choice in time, the highest number is used."

    low: Points = 2
    """The least claim."""
    high: Count = 100
    """The greatest claim."""
    reward: Points = 2
    """What passes from the higher claimant to the lower."""

    def earned(self, own: int, other: int) -> int:
        return min(own, other) + self.reward * ((own < other) - (own > other))

    def problem(self, players: int) -> str | None:
        return "low must be below high" if self.low >= self.high else super().problem(players)


def highest(ask: AskView, random: Random) -> object:
    """I always choose the highest number."""
    return highest_of(ask)


def nash(ask: AskView, random: Random) -> object:
    """I always choose the lowest number."""
    return lowest_of(ask)


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    question = "You claim {own}, and the other claims {other}. How many points do you earn?"
    low, high, reward = settings.low, settings.high, settings.reward
    return [
        worked(question, low + reward, "{own} + {reward}", own=low, other=high, reward=reward),
        worked(question, low - reward, "{other} − {reward}", own=high, other=low, reward=reward),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Claiming points",
    bots=named(highest, nash),
)
async def travellers_dilemma(table: Table, settings: Settings) -> None:
    """Two players are paired. Each claims from {{ low }} to {{ high }} points at the same time.
    Both earn **the lower claim**. If the claims differ, the player who made the lower one earns
    **{{ reward }} more**, and the other **{{ reward }} less**.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    field = Integer("How many points do you claim?", settings.low, settings.high, settings.high)
    claims = await table.ask_all("claim", field)
    points = {}
    for seat in table.seats:
        [other] = table.others(seat)
        points[seat] = settings.earned(claims[seat], claims[other])
        record(table, "claims", seat, "claim", claim=claims[seat])
    settle(table, points, Rows("Choices", table.choices("claim", claims)))


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "claims").own(
        "Claim", "claim", "In points.", theory={"Nash": lambda s: s["low"]}
    )
