from torbel.engine import Figures, GameSettings, Integer, Note, OrderBook, Question, Table, game


class Settings(GameSettings):
    rounds: int = 3
    trading_seconds: int = 60


@game(settings=Settings, players=6, shows_points=True)
async def market(table: Table, settings: Settings) -> None:
    """Half of you buy and half sell, one unit in each round of {{ trading_seconds }} seconds.

    A buyer earns their value less the price. A seller earns the price less their cost. A new offer
    replaces your last. When two offers meet, they trade at the price of the earlier one.
    """
    for _ in table.rounds(settings.rounds):
        await trade(table, settings.trading_seconds)


async def trade(table: Table, seconds: int) -> None:
    sign = {seat: 1 if seat % 2 else -1 for seat in table.seats}  # 1 buys, and -1 sells.
    limits = {seat: table.random.randint(40, 160) for seat in table.seats}
    book = {}  # Each seat's standing price, with the oldest first.

    def question(seat):
        limit, buys = limits[seat], sign[seat] > 0
        side, low, high = ("buy", 1, limit) if buys else ("sell", limit, 200)
        own = Figures(("Your value" if buys else "Your cost", limit), ("You offer", book.get(seat)))
        return Question(Integer(f"At what price will you {side}?", low, high), [own], widget=side)

    def show_book():
        bids, asks = ([book[seat] for seat in book if sign[seat] == side] for side in (1, -1))
        table.tell(table.seats, OrderBook(bids, asks), pin="book")

    show_book()
    async for seat, price in table.keep_asking("order", question, seconds, active=limits.get):
        book.pop(seat, None)
        met = [s for s in book if sign[s] != sign[seat] and sign[seat] * (price - book[s]) >= 0]
        if other := min(met, key=lambda s: sign[seat] * book[s], default=None):
            price = book.pop(other)
            table.tell(table.seats, Note("A unit was traded at {price}.", price=price))
            table.record("trades", seat=seat, other=other, price=price, elapsed=table.elapsed)
            for trader in (seat, other):
                gain = sign[trader] * (limits.pop(trader) - price)
                table.pay(trader, gain)
                table.tell(trader, Note("That trade was yours. You earned {gain}.", gain=gain))
        else:
            book[seat] = price
        show_book()
