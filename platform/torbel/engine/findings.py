"""What a game tells the report. It registers `findings(evidence)` under `torbel.findings`.

The game says what to measure. The report does the grouping, the statistics and the drawing.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import combinations
from typing import Any, TypeVar

T = TypeVar("T")
Row = Mapping[str, Any]
Number = float | Decimal

# The sources of a value that its player did not choose: a default, what a fork put in, or the
# answer of someone in another society.
UNCHOSEN = ("timeout", "model_failure", "fork", "borrowed")
# With fewer on a side, their spread is too uncertain for an interval or a test.
FEWEST_SOCIETIES = 4
# How the name of a table ends if it holds a board's frames, for the console to animate.
FRAMES = "_frames"
PUBLISHED, THEORY = "Published", "Theory"


@dataclass(frozen=True)
class Evidence:
    """One part of a study, over all its societies.

    Tables of frames are left out. A bot that is the `agent` of a row whose `oracle` is 1 is called
    an oracle in the figures.

    The table `model_reasoning` has each decision that a model reasoned about, with that `text`.
    """

    tables: Mapping[str, Sequence[Row]]
    # The part's settings in the society that a row is from.
    settings: Callable[[Row], Mapping[str, Any]]
    # By the name of a baseline, its measures over each file that the user gave.
    baselines: Mapping[str, Sequence[Row]] = field(default_factory=dict)
    # The code of the language that a row's society played in.
    language: Callable[[Row], str] = lambda row: "en"

    def rows(self, table: str) -> Sequence[Row]:
        return self.tables.get(table, ())

    def choices(self, table: str) -> list[Row]:
        """The rows whose `source` is not a default."""
        return [row for row in self.rows(table) if row.get("source") not in UNCHOSEN]

    def scores(self) -> list[Row]:
        """Those of finished generations, in which no default was applied for the player."""
        return [row for row in self.rows("scores") if row["finished"] and not row["defaults"]]


@dataclass(frozen=True, slots=True)
class Observation:
    """`row` says where it was made. With no `player`, it is of the society as a whole.

    It is left out if the row's `source` is a default.
    """

    row: Row
    value: Number
    player: int | None = None
    weight: float = 1
    # What it is averaged within, where the design makes that something else than its society.
    unit: tuple[str, int] | None = None


@dataclass(frozen=True)
class Baseline:
    """A result from elsewhere, or a prediction, to be drawn beside an outcome."""

    name: str
    label: str
    value: float
    credit: str
    # By a column of the outcome's `over`, its value at each step.
    curves: Mapping[str, Mapping[int, float]] = field(default_factory=dict)
    kind: str = PUBLISHED

    @property
    def title(self) -> str:
        return f"{self.kind}, {self.label}"


@dataclass(frozen=True)
class Outcome:
    """It is averaged within each society, then drawn and contrasted."""

    name: str
    observations: Sequence[Observation]
    note: str = ""
    # Whether it lies from 0 to 1, and is shown as a percentage.
    share: bool = False
    # Columns to draw it along, such as "round".
    over: Sequence[str] = ()
    baselines: Sequence[Baseline] = ()
    # Whether those who play together have one value, as both sides of a deal do.
    shared: bool = False
    # Whether each value is one player's own answer, with nobody else's in it.
    own_choice: bool = False
    # The least and the most that a `share` can be. A difference of shares, for one, can be below 0.
    limits: tuple[float, float] = (0, 1)


@dataclass(frozen=True)
class Listing:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Number | None]]
    note: str = ""


@dataclass(frozen=True)
class Chart:
    """A Vega-Lite spec with its data inside. `numbers` gives the title, and the same as a table."""

    spec: Mapping[str, Any]
    numbers: Listing


# A string is a note.
Finding = Outcome | Listing | Chart | str


def society_of(row: Row) -> tuple[str, int]:
    return row["session"], row["society"]


def by_society(rows: Iterable[Row]) -> Iterable[list[Row]]:
    societies: dict[tuple[str, int], list[Row]] = defaultdict(list)
    for row in rows:
        societies[society_of(row)].append(row)
    return societies.values()


def observed(
    rows: Iterable[Row], value: Callable[[Row], Number | None], player: str | None = "player"
) -> list[Observation]:
    """One for each row that has a value. `player` is the column that says whose it is."""
    return [
        Observation(row, number, row[player] if player else None)
        for row in rows
        if (number := value(row)) is not None
    ]


def compared_pairs(groups: Sequence[T]) -> list[tuple[T, T]]:
    """Every pair, or if there are more than four groups, each against the first."""
    pairs = list(combinations(groups, 2))
    return pairs if len(groups) <= 4 else pairs[: len(groups) - 1]
