"""A sealed auction with private values, at the first or the second price."""

from collections.abc import Iterator
from random import Random
from typing import Literal

from pydantic import Field

from torbel.engine import (
    AskView,
    Figures,
    Integer,
    Phrase,
    Question,
    QuizItem,
    Rows,
    Seat,
    Table,
    game,
)
from torbel.engine.findings import Evidence, Finding, Row
from torbel_experiments.library.common import (
    InGroups,
    chosen,
    in_rounds,
    joint,
    named,
    record,
    settle,
    worked,
)
from torbel_experiments.library.findings import Measures


class Settings(InGroups):
    default_rule = "Without a choice in time, a player bids nothing, and cannot win."

    price: Literal["first", "second"] = "second"
    """Whether the winner pays their own bid or the next highest."""
    most: int = Field(100, ge=10, le=1_000_000)
    """Values are drawn evenly from 1 to this, which is also the highest bid."""


def truthful(ask: AskView, random: Random) -> object:
    """I bid my value."""
    return ask.facts["value"]


def shading(ask: AskView, random: Random) -> object:
    """I bid a share of my value that grows with the number of bidders."""
    return ask.facts["value"] * (ask.facts["bidders"] - 1) // ask.facts["bidders"]


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    value, bid, next = settings.most, settings.most * 4 // 5, settings.most // 2
    paid = bid if settings.price == "first" else next
    question = (
        "Your value is {value}. You bid {bid}, and the highest other bid is {other}. How "
        "many points do you earn?"
    )
    return [
        worked(
            question, value - paid, "{value} − {paid}", value=value, bid=bid, other=next, paid=paid
        ),
        worked(question, 0, "", value=value, bid=next, other=value),
    ]


@game(settings=Settings, quiz=quiz, shows_points=True, players=4, bots=named(truthful, shading))
async def auction(table: Table, settings: Settings) -> None:
    """You are one of {{ group_size }} players who bid for one item. Its value to each is drawn from
    1 to {{ most }}, with equal chances, and you see only your own. All bid at the same time.

    The highest bid wins. If several are highest, one of them is drawn at random. The winner pays
    **{{ "their own bid" if price == "first" else "the second highest bid" }}**, and earns their
    value less that price in points. That can be a loss. The others earn nothing.

    {% if rounds > 1 %}
    The values are drawn again in each round.
    {% endif %}

    {{ settings.course(_language, people) }}
    """
    await in_rounds(table, settings, play)


async def play(table: Table, settings: Settings) -> None:
    values = {seat: table.random.randint(1, settings.most) for seat in table.seats}
    field = Integer("What do you bid?", 0, settings.most, default=0)

    def question(seat: Seat) -> Question[int]:
        facts = {"value": values[seat], "bidders": settings.size}
        return Question(field, [Figures(("Your value", values[seat]))], facts)

    bids = await table.ask_all("bid", question)
    made, drawn = chosen(table, "bid", bids), table.random.sample(table.seats, settings.size)
    winner, second, *_ = sorted(drawn, key=lambda seat: -made.get(seat, -1))
    winners = {winner} & made.keys()
    price = bids[winner if settings.price == "first" else second]
    for seat, bid in bids.items():
        record(table, "bids", seat, "bid", value=values[seat], bid=bid, won=seat in winners)
    efficient = values[winner] == max(values.values())
    table.record("auctions", revenue=price, efficient=efficient, source=joint(table, "bid"))
    news = Rows(Phrase("The price was {price}", price=price), table.choices("bid", bids))
    settle(table, {seat: (values[seat] - price) * (seat in winners) for seat in bids}, news)


def findings(evidence: Evidence) -> Iterator[Finding]:
    def nash(s: Row) -> float:
        return float(1 - (s["price"] == "first") / s["group_size"])

    yield Measures(evidence, "bids").own(
        "Bid to value",
        lambda r: r["bid"] / r["value"],
        "All bids divided by all their bidders' values.",
        weight="value",
        theory={"Nash": nash},
    )
    of = Measures(evidence, "auctions")
    yield of.joint("Efficiency", "efficient", "Auctions won by the highest value.", share=True)
    yield of.joint("Revenue", "revenue", "The price that was paid.")
