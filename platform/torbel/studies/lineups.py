"""Deals a pool's agents to societies, so that games, seats and meetings are spread evenly.

A society is seated again from its design whenever it resumes, so these draws must never change.
"""

import threading
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from random import Random

from torbel.studies.schema import POOL


class Rota:
    """Each line-up makes up for those before it, so a run that is cut short is balanced too."""

    def __init__(self, seats: Sequence[str], pool: Sequence[str], seed: str, shuffle: bool) -> None:
        """`seats` names the holder of each, or `pool`."""
        self._seats, self._agents, self._shuffle = seats, sorted(pool), shuffle
        self._random = Random(seed)
        self._played: Counter[str] = Counter()
        self._met: Counter[tuple[str, str]] = Counter()
        self._sat: Counter[tuple[str, int]] = Counter()
        self._dealt: list[tuple[str, ...]] = []
        self._dealing = threading.Lock()

    def turn(self, number: int) -> tuple[str, ...]:
        """Who is in each seat, in the treatment's society of that number, counted from 0."""
        with self._dealing:
            while len(self._dealt) <= number:
                names = list(self._seats)
                if self._shuffle:
                    self._random.shuffle(names)
                free = [seat for seat, name in enumerate(names) if name == POOL]
                drawn = self._seat(self._choose(len(free)), free)
                self._dealt.append(tuple(drawn.get(seat, name) for seat, name in enumerate(names)))
            return self._dealt[number]

    def _choose(self, count: int) -> list[str]:
        """Nobody sits twice while another is left out. Then: fewest games, fewest meetings."""
        order = self._random.sample(self._agents, len(self._agents))
        chosen: Counter[str] = Counter()
        familiar: Counter[str] = Counter()
        for _ in range(count):
            agent = min(order, key=lambda a: (chosen[a], self._played[a], familiar[a]))
            chosen[agent] += 1
            self._played[agent] += 1
            familiar.update({other: self._met[agent, other] for other in order})
        for one, other in combinations(chosen, 2):
            self._met.update([(one, other), (other, one)])
        return list(chosen.elements())

    def _seat(self, agents: list[str], seats: Sequence[int]) -> dict[int, str]:
        """Swaps any two for as long as that puts them where they have sat less."""
        self._random.shuffle(agents)
        seated, sat = dict(zip(seats, agents, strict=True)), self._sat
        improved = True
        while improved:
            improved = False
            for here, there in combinations(seats, 2):
                one, other = seated[here], seated[there]
                if sat[one, there] + sat[other, here] < sat[one, here] + sat[other, there]:
                    seated[here], seated[there], improved = other, one, True
        sat.update((agent, seat) for seat, agent in seated.items())
        return seated


rota = lru_cache(maxsize=512)(Rota)
