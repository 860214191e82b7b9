"""Groups of players who have never been in a group together."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from random import Random

from torbel.engine.errors import GameError

_MOST_STEPS = 50_000

Groups = list[list[int]]


class PerfectStrangers:
    """Players go by their numbers. Groups that are drawn one round at a time soon leave no way on,
    so a schedule is followed wherever one is known."""

    def __init__(self) -> None:
        self._met: set[frozenset[int]] = set()
        self._schedules: dict[tuple[frozenset[int], int], Iterator[Groups]] = {}

    def draw(self, players: Sequence[int], size: int, random: Random) -> Groups:
        drawn, key = random.sample(players, len(players)), (frozenset(players), size)
        schedule = self._schedules.setdefault(key, _schedule(drawn, size))
        for groups in chain(schedule, self._search(drawn, size, iter(range(_MOST_STEPS)))):
            pairs = {frozenset(pair) for group in groups for pair in combinations(group, 2)}
            if self._met.isdisjoint(pairs):
                self._met |= pairs
                return groups
        most = (len(players) - 1) // (size - 1)
        raise GameError(
            f"No way was found to put {len(players)} players in groups of {size} once more, with "
            f"nobody meeting twice. That many can be matched {most} times at the very most. Seat "
            'more players, match them less often, or use matching="strangers".'
        )

    def _search(self, left: list[int], size: int, steps: Iterator[int]) -> Iterator[Groups]:
        if not left:
            yield []
            return
        first, *others = left
        new = [other for other in others if frozenset((first, other)) not in self._met]
        for mates, _ in zip(combinations(new, size - 1), steps, strict=False):
            if self._met.isdisjoint(map(frozenset, combinations(mates, 2))):
                rest = [other for other in others if other not in mates]
                yield from ([[first, *mates], *more] for more in self._search(rest, size, steps))


def _schedule(players: list[int], size: int) -> Iterator[Groups]:
    """For pairs, a round robin. Otherwise one player from each row, with the rows sliding past each
    other at different speeds."""
    count = len(players) // size
    if size == 2:
        fixed, *ring = players
        for turn in range(len(ring)):
            seated = [fixed, *ring[turn:], *ring[:turn]]
            yield [[seated[at], seated[-1 - at]] for at in range(count)]
        return
    rows = [players[row * count : (row + 1) * count] for row in range(size)]
    for turn in range(count):
        yield [[row[(at + n * turn) % count] for n, row in enumerate(rows)] for at in range(count)]
