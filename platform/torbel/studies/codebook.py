"""What tables and their columns mean. A game says so in a `codebook.toml` beside its source."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, cast

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from torbel.engine import GameError
from torbel.engine.text_files import UnreadableFile, decode_text, parse_toml

Kind = Literal["integer", "number", "boolean", "text"]

TableName = Annotated[str, Field(pattern="^[a-z][a-z0-9_]*$")]
# Empty for a column that means the same in every table, such as `seat`.
Meaning = Annotated[str, Field(pattern="^((integer|number|boolean|text|any): .+)?$")]


class TableNotes(BaseModel):
    model_config = ConfigDict(extra="forbid")

    row: str = ""
    columns: dict[str, Meaning] = {}


Codebook = dict[TableName, TableNotes]


@dataclass
class Column:
    kind: Kind
    label: str


@dataclass
class Described:
    title: str
    rows: int
    columns: dict[str, Column]


def read_codebook(beside: Path) -> Codebook:
    path = beside.with_name("codebook.toml")
    if not path.is_file():
        return {}
    try:
        return TypeAdapter(Codebook).validate_python(parse_toml(decode_text(path.read_bytes())))
    except UnreadableFile as error:
        raise GameError(f"{path}: {error}") from None
    except ValidationError as error:
        key = ".".join(map(str, error.errors()[0]["loc"]))
        raise GameError(
            f"{path}: {key} is wrong. A [table] has `row` and `columns`, and a column reads "
            '"KIND: what it means", where KIND is integer, number, boolean, text or any.'
        ) from None


def explain(meaning: str, found: Collection[Kind]) -> Column:
    """The kind widens until it holds every value that was found."""
    declared, _, label = meaning.partition(": ")
    kinds = {*found, cast(Kind, declared)} if declared not in ("", "any") else set(found)
    if len(kinds) == 1:
        return Column(kinds.pop(), label)
    return Column("number" if kinds == {"integer", "number"} else "text", label)
