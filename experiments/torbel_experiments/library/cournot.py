"""Firms choose quantities, and the total sets the price."""

from collections.abc import Iterator
from random import Random

from pydantic import Field

from torbel.engine import AskView, Integer, Phrase, Question, QuizItem, Rows, Table, game
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    Count,
    InGroups,
    Points,
    in_rounds,
    joint,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, a firm produces nothing."

    rounds: int = Field(10, ge=1, le=1000)
    group_size: int = Field(2, ge=2, le=1000)
    demand: Count = 100
    """The price is this less the total quantity, and never below 0."""
    cost: Points = 10
    """For each unit."""

    def problem(self, players: int) -> str | None:
        return "cost must be below demand" if self.cost >= self.demand else super().problem(players)


def nash(ask: AskView, random: Random) -> object:
    """I produce what is best if all firms do the same."""
    return (ask.facts["demand"] - ask.facts["cost"]) // (ask.facts["firms"] + 1)


def cartel(ask: AskView, random: Random) -> object:
    """I produce my share of what a single firm would."""
    return (ask.facts["demand"] - ask.facts["cost"]) // (2 * ask.facts["firms"])


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    demand, cost = settings.demand, settings.cost
    total = (demand - cost + 1) // 2
    return [
        worked(
            "The total quantity is {total}. What is the price?",
            demand - total,
            "{demand} − {total}",
            demand=demand,
            total=total,
        ),
        worked(
            "You produce 2 units, and the price is {price}. How many points do you earn?",
            2 * (demand - total - cost),
            "2 × ({price} − {cost})",
            price=demand - total,
            cost=cost,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Choosing quantities",
    bots=named(nash, cartel),
)
async def cournot(table: Table, settings: Settings) -> None:
    """You are one of {{ group_size }} firms. Each chooses a quantity at the same time. The price is
    **{{ demand }} less the total quantity**, and never below 0. Each unit costs you **{{ cost }}**.
    Your points are your quantity times the price, less your costs. That can be a loss.

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    facts = {"demand": settings.demand, "cost": settings.cost, "firms": settings.size}
    field = Integer("How many units do you produce?", 0, settings.demand, default=0)
    quantities = await table.ask_all("quantity", Question(field, facts=facts))
    price = max(0, settings.demand - sum(quantities.values()))
    for seat, quantity in quantities.items():
        record(table, "quantities", seat, "quantity", quantity=quantity)
    table.record("market_prices", price=price, source=joint(table, "quantity"))
    news = Rows(Phrase("The price was {price}", price=price), table.choices("quantity", quantities))
    settle(table, {seat: n * (price - settings.cost) for seat, n in quantities.items()}, news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    def each(s: Row) -> float:
        return float((s["demand"] - s["cost"]) / (s["group_size"] + 1))

    yield Measures(evidence, "quantities").own(
        "Quantity", "quantity", "Of one firm.", theory={"Nash": each}
    )
    theory = {
        "Nash": lambda s: s["demand"] - s["group_size"] * each(s),
        "monopoly": lambda s: (s["demand"] + s["cost"]) / 2,
    }
    yield Measures(evidence, "market_prices").joint("Price", "price", "In a market.", theory=theory)
