"""Firms set prices again and again, and may talk first."""

from collections.abc import Iterator
from functools import partial
from math import inf
from random import Random

from pydantic import Field

from torbel.engine import AskView, Integer, Question, QuizItem, Rows, Seat, Table, chat, game
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    Count,
    InGroups,
    Points,
    highest_of,
    in_rounds,
    joint,
    lowest_of,
    named,
    record,
    settle,
    split,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, the highest number is used."

    rounds: int = Field(10, ge=1, le=1000)
    group_size: int = Field(2, ge=2, le=1000)
    cost: Points = 10
    """For the unit that is sold, and the lowest price."""
    most: Count = 100
    """The most that the buyer pays, and the highest price."""
    messages: int = Field(0, ge=0, le=20)
    """How many messages each firm may send before each round's prices."""

    def asks_per_player(self, players: int) -> int:
        return 1 + self.messages

    def problem(self, players: int) -> str | None:
        return "cost must be below most" if self.cost >= self.most else super().problem(players)


def matcher(ask: AskView, random: Random) -> object:
    """I start at the highest price, and then match the lowest of the others' last prices."""
    if ask.name != "price":
        return ""
    last = ask.facts["others_lowest"]
    return highest_of(ask) if last is None else last


def nash(ask: AskView, random: Random) -> object:
    """I always price at cost."""
    return lowest_of(ask) if ask.name == "price" else ""


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    cost, most = settings.cost, settings.most
    return [
        worked(
            "Your price of {price} is lower than every other. How many points do you earn?",
            most - 1 - cost,
            "{price} − {cost}",
            price=most - 1,
            cost=cost,
        ),
        worked(
            "Your price is {price}, and another is lower. How many points do you earn?",
            0,
            "",
            price=most,
            margin=most - cost,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=2,
    title="Setting prices",
    bots=named(matcher, nash),
)
async def bertrand(table: Table, settings: Settings) -> None:
    """You are one of {{ group_size }} firms. Each sets a price from {{ cost }} to {{ most }} at the
    same time. The firm with **the lowest price** sells one unit, and earns that price less a cost
    of {{ cost }} points. Firms with the same lowest price share this. The others earn nothing.

    {% if messages %}
    Before each round, the firms can write to each other. Nothing that they say is binding.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, partial(play, {}))


async def play(last: dict[Seat, int], table: Table, settings: Settings) -> None:
    """`last` has the lowest of the others' prices that each seat saw in the round before."""
    if settings.messages:
        await chat(table, messages=settings.messages)
    field = Integer("Which price do you set?", settings.cost, settings.most, settings.most)
    prices = await table.ask_all(
        "price", lambda seat: Question(field, facts={"others_lowest": last.get(seat)})
    )
    lowest = min(prices.values())
    sellers = [seat for seat, price in prices.items() if price == lowest]
    for seat, price in prices.items():
        last[seat] = min(prices[other] for other in table.others(seat))
        record(table, "prices", seat, "price", price=price)
    table.record("market_prices", price=lowest, source=joint(table, "price"))
    profit = split(lowest - settings.cost, len(sellers))
    points = {seat: profit * (seat in sellers) for seat in prices}
    settle(table, points, Rows("Prices", table.choices("price", prices)))


def findings(evidence: Evidence) -> Iterator[Finding]:
    def margin(row: Row) -> float:
        return float((row["price"] - row["cost"]) / (row["most"] - row["cost"]))

    yield Measures(evidence, "prices").own(
        "Markup",
        margin,
        "A firm's price, as a share of the way from cost to monopoly.",
        share=True,
        limits=(-inf, inf),
    )
    of = Measures(evidence, "market_prices")
    yield of.joint(
        "Collusion",
        margin,
        "A market's profit, as a share of the way from Nash to monopoly.",
        share=True,
        limits=(-inf, inf),
    )
    yield of.joint(
        "Price",
        "price",
        "The lowest in a market.",
        theory={"Nash": lambda s: s["cost"], "monopoly": lambda s: s["most"]},
    )
