"""Who gives to whom in each round.

The halves take turns as donors. No donor meets a recipient twice, and no pair meets in two rounds
running. Both follow from using the rows of a random Latin square as the rounds' pairings: once in
each direction, and never the same row twice in a row.
"""

from collections.abc import Sequence
from random import Random
from typing import TypeVar

P = TypeVar("P")


def most_rounds(players: int) -> int:
    """Two or four players run out of pairings early."""
    return players if players >= 6 else players // 2


def draw_schedule(
    first: Sequence[P], second: Sequence[P], rounds: int, random: Random
) -> list[dict[P, P]]:
    """For each round, each donor's recipient. `first` gives in the first round."""
    pairings = _latin_square(len(first), random)
    schedule = []
    for index, row in enumerate(_order(len(first), rounds, random)):
        pairs = [(first[a], second[b]) for a, b in enumerate(pairings[row])]
        schedule.append({b: a for a, b in pairs} if index % 2 else dict(pairs))
    return schedule


def _order(size: int, rounds: int, random: Random) -> list[int]:
    lawful = rounds <= most_rounds(2 * size)
    while True:
        order: list[int] = []
        unused: list[list[int]] = [[], []]
        for index in range(rounds):
            left = unused[index % 2] = unused[index % 2] or list(range(size))
            fresh = [row for row in left if [row] != order[-1:]]
            if lawful and not fresh:
                break
            order.append(random.choice(fresh or left))
            left.remove(order[-1])
        else:
            return order


def _latin_square(size: int, random: Random) -> list[list[int]]:
    """Row by row. By Hall's theorem the cells still free always hold another full row."""
    free = [list(range(size)) for _ in range(size)]
    square = []
    for _ in range(size):
        for options in free:
            random.shuffle(options)
        taken_by: dict[int, int] = {}
        for column in random.sample(range(size), size):
            _place(column, free, taken_by, set())
        row = sorted(taken_by, key=taken_by.__getitem__)
        for options, value in zip(free, row, strict=True):
            options.remove(value)
        square.append(row)
    return square


def _place(column: int, free: list[list[int]], taken_by: dict[int, int], tried: set[int]) -> bool:
    """Give the column a value, moving others along if need be: an augmenting path."""
    for value in sorted(free[column], key=taken_by.__contains__):
        if value not in tried:
            tried.add(value)
            if value not in taken_by or _place(taken_by[value], free, taken_by, tried):
                taken_by[value] = column
                return True
    return False
