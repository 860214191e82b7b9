"""Which rounds of a society could have been affected by a default."""

from collections import defaultdict
from functools import lru_cache

from torbel.engine.events import Place

Round = tuple[int, int]


@lru_cache(maxsize=4096)
def branch_path(branch: str) -> tuple[int, ...]:
    """The part's number, and then for each split its number and the branch's."""
    return tuple(map(int, branch.split(".")))


def side_by_side(one: str, other: str) -> bool:
    """Whether they are different branches of the same split, as partner groups are."""
    for index, (mine, theirs) in enumerate(zip(branch_path(one), branch_path(other), strict=False)):
        if mine != theirs:
            return index % 2 == 0
    return False


class Defaults:
    """Add them all before asking."""

    def __init__(self) -> None:
        self._first: dict[tuple[int, int], dict[str, Round]] = defaultdict(dict)
        self._felt: dict[tuple[int, int, str], Round | None] = {}

    def add(self, place: Place, branch: str) -> None:
        if place.round:
            self._first[place.part, place.generation].setdefault(branch, (place.play, place.round))

    def precede(self, place: Place, branch: str) -> bool:
        if not self._first:
            return False
        key = place.part, place.generation, branch
        if key not in self._felt:
            firsts = self._first[place.part, place.generation].items()
            felt = (first for other, first in firsts if not side_by_side(branch, other))
            self._felt[key] = min(felt, default=None)
        first = self._felt[key]
        return first is not None and first < (place.play, place.round)
