"""Deals the rows of a table of personas to the players of a session's societies.

The rows lie in a ring, in a drawn order. Each agent of each treatment walks round it from a start
of its own. So no row comes twice until all are used, and each treatment then goes on to the rest.
A society is seated again from its design whenever it resumes, so these draws must never change.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from math import ceil
from random import Random
from typing import Any

# A treatment and an agent.
Lane = tuple[str, str]


class Deal:
    def __init__(
        self,
        ids: Sequence[str],
        seed: str,
        lanes: Sequence[Lane],
        societies: int,
        players: Callable[[Lane, int], int],
    ) -> None:
        """`players` says how many rows a lane needs in its society of that turn, from 0."""
        self._ring = Random(seed).sample(ids, len(ids))
        self._players = players
        self._dealt: dict[Lane, list[int]] = defaultdict(lambda: [0])
        self._counting = threading.Lock()
        needs = [self._before(lane, societies) for lane in lanes]
        self._starts = {
            lane: len(ids) * sum(needs[:index]) // (sum(needs) or 1)
            for index, lane in enumerate(lanes)
        }

    def ids(self, lane: Lane, turn: int) -> Iterator[str]:
        """For that society's players, in the order in which they are seated."""
        first = self._starts[lane] + self._before(lane, turn)
        return (self._ring[at % len(self._ring)] for at in count(first))

    def _before(self, lane: Lane, turn: int) -> int:
        with self._counting:
            dealt = self._dealt[lane]
            while len(dealt) <= turn:
                dealt.append(dealt[-1] + self._players(lane, len(dealt) - 1))
            return dealt[turn]


def most_newcomers(
    agent: str, founders: int, size: int, people: int, settings: Mapping[str, Any]
) -> int:
    """How many of an agent's players a part's later generations can bring. Rows are set aside for
    them, since no society may depend on how another plays."""
    schedule, half = settings.get("schedule", ()), size // 2
    invaders = sum(change["invaders"].get(agent, 0) for change in schedule)
    replacing = people if settings.get("replacement") == agent else 0
    if settings.get("newcomers") == "survivors" and (founders or invaders or replacing):
        each = half
    else:
        each = ceil(half * founders / max(size - people, 1))
    return int((settings.get("generations", 1) - 1) * each + invaders + replacing)
