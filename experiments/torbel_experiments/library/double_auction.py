"""A continuous market, in which each trades one unit a round."""

from collections.abc import Iterator
from decimal import Decimal
from random import Random

from pydantic import Field

from torbel.engine import (
    AskView,
    Figures,
    GameSettings,
    Integer,
    Note,
    OrderBook,
    Question,
    QuizItem,
    Seat,
    Table,
    game,
)
from torbel.engine.findings import Evidence, Finding
from torbel.engine.numbers import rounded
from torbel_experiments.library.common import Count, named, record, settle, worked
from torbel_experiments.library.findings import Measures
from torbel_experiments.library.order_book import Book, clearing


class Settings(GameSettings):
    rounds: int = Field(5, ge=1, le=1000)
    """Trading periods. Each player keeps their side and their value or cost."""
    trading_seconds: int = Field(90, ge=1, le=3600)
    """The length of a round."""
    low: Count = 40
    """The lowest value and cost. They are spread evenly, and dealt at random."""
    high: Count = 160
    """The highest value and cost."""
    most: Count = 200
    """The highest price."""

    def asks_per_player(self, players: int) -> int:
        return self.trading_seconds // _PACE + 1

    def problem(self, players: int) -> str | None:
        if not self.low < self.high <= self.most:
            return "it needs low < high <= most"
        return None if players >= 2 and players % 2 == 0 else "it needs as many buyers as sellers"


_PACE = 3


def zero_intelligence(ask: AskView, random: Random) -> object:
    """I name random prices, but never take a loss."""
    return ask.field.sample(random)


def quiz(settings: Settings, players: int) -> list[QuizItem]:
    return [
        worked(
            "A buyer with a value of {value} buys at {price}. How many points do they earn?",
            30,
            "{value} − {price}",
            value=120,
            price=90,
        ),
        worked(
            "A seller offers {first}. Then a buyer offers {second}. At which price do they trade?",
            80,
            "",
            first=80,
            second=100,
            middle=90,
        ),
    ]


@game(
    settings=Settings,
    quiz=quiz,
    shows_points=True,
    players=8,
    bots=named(zero_intelligence),
    demo={"rounds": 2, "bots": ["zero_intelligence"]},
)
async def double_auction(table: Table, settings: Settings) -> None:
    """Half of the {{ players }} players buy, and half sell. In each round of {{ trading_seconds }}
    seconds, you can trade one unit. A buyer earns **their value less the price** in points, and a
    seller **the price less their cost**. Only you see your value or cost. Without a trade, you earn
    nothing in that round.

    You may make an offer at any time, but none at a loss. It replaces your last. Everyone sees the
    prices on offer. When an offer to buy is at least as high as an offer to sell, that buyer and
    seller trade at **the price of the earlier offer**.

    The number of rounds is {{ rounds }}.
    {% if rounds > 1 %}
    You stay a buyer or a seller, with the same value or cost, and your points add up.
    {% endif %}
    """
    half, drawn = len(table.seats) // 2, table.random.sample(table.seats, len(table.seats))
    steps = [(settings.high - settings.low) * n // half for n in range(half)]
    values = {seat: settings.high - step for seat, step in zip(drawn[:half], steps, strict=True)}
    costs = {seat: settings.low + step for seat, step in zip(drawn[half:], steps, strict=True)}
    for _ in table.rounds(settings.rounds):
        await trade(table, settings, values, costs)


async def trade(
    table: Table, settings: Settings, values: dict[Seat, int], costs: dict[Seat, int]
) -> None:
    book, gains, sides = Book[Seat](), dict[Seat, int](), set()
    possible, equilibrium = clearing([*values.values()], [*costs.values()])

    def question(seat: Seat) -> Question[int]:
        if seat in values:
            own = Figures(("Your value", values[seat]), ("You offer", book.bids.get(seat)))
            return Question(
                Integer("At what price will you buy?", 1, values[seat]), [own], widget="buy"
            )
        own = Figures(("Your cost", costs[seat]), ("You offer", book.asks.get(seat)))
        field = Integer("At what price will you sell?", costs[seat], settings.most)
        return Question(field, [own], widget="sell")

    table.tell(table.seats, OrderBook([], []), pin="book")
    async for seat, offer in table.keep_asking(
        "order",
        question,
        settings.trading_seconds,
        pace=_PACE,
        active=lambda seat: seat not in gains,
    ):
        limit = (values | costs)[seat]
        sides.add(seat in values)
        record(table, "orders", seat, "order", buys=seat in values, limit=limit, price=offer)
        if met := book.order(seat, seat in values, offer):
            other, price = met
            buyer, seller = (seat, other) if seat in values else (other, seat)
            gains[buyer], gains[seller] = values[buyer] - price, price - costs[seller]
            table.tell(table.seats, Note("A unit was traded at {price}.", price=price))
            settle(table, {trader: gains[trader] for trader in (buyer, seller)})
            row = {"price": price, "equilibrium": Decimal(equilibrium), "elapsed": table.elapsed}
            table.record("trades", buyer=buyer, seller=seller, **row)
        table.tell(table.seats, OrderBook(book.bids.values(), book.asks.values()), pin="book")
    settle(table, {seat: 0 for seat in table.seats if seat not in gains})
    efficiency = rounded(Decimal(sum(gains.values())) / possible, 6)
    attended = len(sides) == 2 and not any(map(table.absent, table.seats))
    table.record("market", trades=len(gains) // 2, efficiency=efficiency, attended=attended)


def findings(evidence: Evidence) -> Iterator[Finding]:
    yield Measures(evidence, "trades").joint(
        "Price", "price", "Of a trade.", theory={"equilibrium": lambda r: r["equilibrium"]}
    )
    yield Measures(evidence, "market").joint(
        "Efficiency",
        lambda r: r["efficiency"] if r["attended"] else None,
        "The share of the possible gains, where nobody was away and both sides made offers.",
        share=True,
    )
    yield Measures(evidence, "orders").own(
        "Margin asked",
        lambda r: (
            abs(r["price"] - r["limit"])
            / (r["limit"] if r["buys"] else max(r["most"] - r["limit"], 1))
        ),
        "The gain that an order seeks, as a share of the most that one could.",
        share=True,
    )
