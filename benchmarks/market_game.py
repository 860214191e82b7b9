"""The market benchmark's game. Nothing trades, so everyone stays in and the book stays full."""

from torbel.engine import GameSettings, Integer, OrderBook, Seat, Table, game


@game(players=40)
async def full_book(table: Table, settings: GameSettings) -> None:
    """Make offers for 30 seconds."""
    book: dict[Seat, int] = {}
    async for seat, price in table.keep_asking("order", Integer("Your price?", 1, 10**6), 30):
        book[seat] = price
        bids, asks = ([book[each] for each in book if each % 2 == side] for side in (0, 1))
        table.tell(table.seats, OrderBook(bids, asks), pin="book")
