"""The survivors of an earlier run, from its export's lineage.csv."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal
from typing import Annotated

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from torbel.engine.csv_files import TRUTH, Row, load_table, read_table
from torbel.engine.text_files import UnreadableFile

LONGEST_STRATEGY = 500

_SOCIETY = ("session", "society", "part")


@dataclass(frozen=True)
class Ancestor:
    line: int
    agent: str
    strategy: str
    points: Decimal


@dataclass(frozen=True)
class AncestorFile:
    name: str
    # Each earlier society's survivors, best first.
    societies: list[list[Ancestor]]


def read_ancestors(data: bytes) -> list[list[Ancestor]]:
    societies: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in read_table(data, ("strategy", "points")):
        societies[tuple(map(row.text, _SOCIETY))].append(row)
    found = [survivors for rows in societies.values() if (survivors := _survivors(rows))]
    if not found:
        raise UnreadableFile("No agent with a strategy survived a society's last generation.")
    return found


def _survivors(rows: list[Row]) -> list[Ancestor]:
    """People are passed over: their words would go into logs from which they cannot be erased."""
    last = max(map(_generation, rows))
    survivors = [
        Ancestor(row.line, row.text("agent"), _strategy(row), row.number("points"))
        for row in rows
        if _generation(row) == last and _survived(row)
        if row.text("strategy") and row.text("agent") != "human"
    ]
    return sorted(survivors, key=lambda ancestor: -ancestor.points)


def _generation(row: Row) -> int:
    return row.integer("generation") if "generation" in row.cells else 1


def _survived(row: Row) -> bool:
    word = row.text("survived").casefold() if "survived" in row.cells else "true"
    if word not in TRUTH:
        raise row.error("survived", "Write true or false.")
    return TRUTH[word]


def _strategy(row: Row) -> str:
    # The export puts an apostrophe before what a spreadsheet would run.
    words = row.text("strategy").removeprefix("'")
    if len(words) > LONGEST_STRATEGY:
        raise row.error("strategy", f"Keep it to {LONGEST_STRATEGY} characters.")
    return words


def _load(name: object, info: ValidationInfo) -> AncestorFile:
    return AncestorFile(*load_table(name, info, read_ancestors))


Ancestors = Annotated[
    AncestorFile,
    PlainValidator(_load, json_schema_input_type=str),
    PlainSerializer(lambda file: file.name, return_type=str),
]
