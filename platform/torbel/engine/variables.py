"""What is kept about each player through all parts: their variables, and each part's points."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from torbel.engine.errors import GameError
from torbel.engine.events import Occupant, Seated
from torbel.engine.values import Json, encode

TABLE = "vars"
# The ask by which a person's starting values enter the log.
ASK = "participant_data"


class Variables:
    def __init__(self) -> None:
        self.values: dict[str, Any] = {}
        # By a part's number in play.
        self.points: dict[int, Decimal] = defaultdict(Decimal)
        self._exported: dict[str, Json] = {}

    def take_exported(self, values: Mapping[str, Any]) -> None:
        """Values that are in another table already."""
        self.values |= values
        self._exported |= encode(values)

    def changes(self) -> Iterator[tuple[str, Json]]:
        """Since the last call."""
        for name, value in self.values.items():
            if str(name).startswith("_"):
                continue
            try:
                logged = encode(value)
            except GameError as error:
                problem = f"vars[{name!r}]: {error} A name that starts with _ is not exported."
                raise GameError(problem) from None
            if name not in self._exported or self._exported[name] != logged:
                self._exported[name] = logged
                yield str(name), logged


def owner(seated: Seated) -> Occupant | int:
    """A person keeps theirs as a newcomer. An agent that is a new player starts with none."""
    return seated.player if seated.occupant.participant is None else seated.occupant
