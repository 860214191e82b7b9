"""The four markets of Ikica and others (doi 10.1111/iere.12630), replayed through our rules."""

import csv
from copy import deepcopy
from itertools import groupby, islice, permutations
from operator import itemgetter
from pathlib import Path
from statistics import fmean

import pytest

from torbel_experiments.library.order_book import Book

DATA = Path(__file__).parents[3] / "shared/data/people/double_auction.csv"
# There, an order lapsed after this long. Ours stand until the round ends.
LIFE = 10
NUMBERS = ("time", "id", "bid", "price", "match_id", "match_time")


def rounds():
    orders = list(csv.DictReader(DATA.read_text().splitlines()))
    assert len(orders) == 4810
    for order in orders:
        order |= {key: order[key] and int(float(order[key])) for key in NUMBERS}
    return [list(own) for _, own in groupby(orders, itemgetter("game", "round"))]


def placed(book, orders, done):
    """The book after these orders, and their trades."""
    book, done, trades = deepcopy(book), set(done), {}
    for order in (order for order in orders if order["id"] not in done):
        if met := book.order(order["id"], order["side"] == "Buyer", order["bid"]):
            trades[frozenset((order["id"], met[0]))] = met[1]
            done |= {order["id"], met[0]}
    return book, trades


def replayed(orders):
    """Times are whole seconds, so the orders of one may have come in any sequence. Those that
    later traded are tried first."""
    book, standing, trades = Book(), {}, {}
    orders = sorted(orders, key=lambda order: (order["time"], order["match_time"] or 10**6))
    for now, [*together] in groupby(orders, itemgetter("time")):
        for side in (book.bids, book.asks):
            for trader in list(side):
                age = now - standing[trader]["time"]
                if age > LIFE or (age == LIFE and standing[trader]["match_time"] != now):
                    del side[trader]
        recorded = {
            frozenset((order["id"], order["match_id"])): order["price"]
            for order in orders
            if order["match_time"] == now
        }
        done = {trader for pair in trades for trader in pair}
        results = (placed(book, sequence, done) for sequence in permutations(together))
        book, made = next(each for each in islice(results, 5040) if each[1] == recorded)
        standing |= {order["id"]: order for order in together}
        trades |= made
    return trades


@pytest.mark.skipif(not DATA.exists(), reason="The published orders are not here.")
def test_peoples_orders_give_their_trades_at_their_prices():
    prices = [price for orders in rounds() for price in replayed(orders).values()]
    assert (len(prices), round(fmean(prices), 2)) == (279, 109.29)
