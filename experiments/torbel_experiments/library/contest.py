"""A Tullock contest: the chance of a prize is one's share of all spending."""

from collections.abc import Iterator
from random import Random

from torbel.engine import AskView, Integer, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    Count,
    InGroups,
    chosen,
    highest_of,
    in_rounds,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, a player spends nothing, and cannot win."

    prize: Count = 80
    """The winner's points."""
    endowment: Count = 80
    """The points that each player may spend in a round."""


def nash(ask: AskView, random: Random) -> object:
    """I spend what is best if all do the same."""
    n = ask.facts["players"]
    return min(round(ask.facts["prize"] * (n - 1) / n**2), highest_of(ask))


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    own, prize = settings.endowment, settings.prize
    return [
        worked(
            "You spend {own}, and the others spend {others} in all. What is your chance in per "
            "cent?",
            25,
            "100 × {own} ÷ ({own} + {others})",
            own=1,
            others=3,
        ),
        worked(
            "You spend 1 point, and win. How many points do you earn?",
            own - 1 + prize,
            "{own} − 1 + {prize}",
            own=own,
            prize=prize,
        ),
    ]


@game(settings=Settings, quiz=quiz, shows_points=True, players=4, bots=named(nash))
async def contest(table: Table, settings: Settings) -> None:
    """You are in a group of {{ group_size }}. Every player gets **{{ endowment }} points**, and
    spends any number of them at the same time. One player is then drawn to win **{{ prize }}
    points**. Your chance is your share of all that was spent. If nobody spends, all have the same
    chance. You keep what you did not spend.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    field = Integer("How many points do you spend?", 0, settings.endowment, default=0)
    facts = {"prize": settings.prize, "players": settings.size}
    spent = await table.ask_all("spend", Question(field, facts=facts))
    made = chosen(table, "spend", spent)
    odds = [*made.values()] if any(made.values()) else None
    winners = table.random.choices(list(made), odds) if made else []
    for seat, own in spent.items():
        record(table, "contest", seat, "spend", spent=own, won=seat in winners)
    points = {
        s: settings.endowment - own + settings.prize * (s in winners) for s, own in spent.items()
    }
    news = Rows("Points spent", table.choices("spend", spent))
    settle(table, points, news, *(Rows("The winner", {s: settings.prize}) for s in winners))


def findings(evidence: Evidence) -> Iterator[Finding]:
    def nash(s: Row) -> float:
        return float(min(s["prize"] * (s["group_size"] - 1) / s["group_size"] ** 2, s["endowment"]))

    yield Measures(evidence, "contest").own(
        "Spending", "spent", "In points.", theory={"Nash": nash}
    )
