"""The fault benchmark's market. It ends after a few orders each, however often it is extended."""

from torbel.engine import GameSettings, Integer, OrderBook, Seat, Table, game


@game(players=4)
async def market(table: Table, settings: GameSettings) -> None:
    """Two buy and two sell, with up to six orders each. A unit is worth 100 to a buyer."""
    left = dict.fromkeys(table.seats, 6)
    book: dict[Seat, int] = {}
    price = Integer("Your price?", 1, 100)
    async for seat, offer in table.keep_asking("order", price, 8, active=lambda s: left[s] > 0):
        left[seat] -= 1
        book[seat] = offer
        bids, asks = ([each for each in book if each % 2 == side] for side in (0, 1))
        if bids and asks:
            buyer, seller = max(bids, key=book.__getitem__), min(asks, key=book.__getitem__)
            if book[buyer] >= book[seller]:
                table.pay(buyer, 100 - book[seller])
                table.pay(seller, book[seller])
                del book[buyer], book[seller]
        sides = ([book[each] for each in book if each % 2 == side] for side in (0, 1))
        table.tell(table.seats, OrderBook(*sides), pin="book")
