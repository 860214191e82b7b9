"""A finished CSV, read back a batch at a time as columns of text."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, count, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_CELLS_AT_ONCE = 30_000

csv.field_size_limit(2**31 - 1)


class Column(NamedTuple):
    """Most columns repeat a few cells, which then need converting only once."""

    distinct: list[str]
    # For each row, which of those it has.
    places: NDArray[Any]


def read_columns(path: Path) -> Iterator[list[Column]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        width = len(next(rows))
        while cells := list(chain.from_iterable(islice(rows, _CELLS_AT_ONCE // (width or 1) + 1))):
            yield [_column(cells[index::width]) for index in range(width)]


def _column(cells: list[str]) -> Column:
    if cells[0] == cells[-1] and cells.count(cells[0]) == len(cells):
        return Column(cells[:1], np.zeros(len(cells), np.uint16))
    place: dict[str, int] = defaultdict(count().__next__)
    places = np.fromiter(map(place.__getitem__, cells), np.uint16, len(cells))
    return Column(list(place), places)
