"""The table of what is known about people beforehand, which starts their variables."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from statistics import median_low
from typing import Any
from unicodedata import normalize

from pydantic import BaseModel, Field

from torbel.engine.csv_files import MISSING, Row, read_by_id
from torbel.engine.values import Json, encode

# Not 007, which is a code.
_NUMBER = re.compile(r"[+-]?(0|[1-9]\d*)([., '’\u00a0\u202f]\d{3})*([.,]\d+)?([eE][+-]?\d+)?")
_CODE = re.compile(r"[\w-]*\d[\w-]*")
_TRUTHS = {"true": True, "false": False}


class ParticipantData(BaseModel):
    """Values are as the log has them."""

    sha256: str
    # A usual value of each column, which is no one person's, for trying the study out.
    typical: dict[str, Json]
    # By id. They are never stored with a design, from which no id could be erased.
    rows: dict[str, dict[str, Json]] = Field({}, exclude=True)


def read_participant_data(data: bytes) -> ParticipantData:
    read = read_by_id(data)
    rows = list(read.values())
    names = dict.fromkeys(name for row in rows for name in row.cells if name and name != "id")
    columns = {name: _column(rows, name) for name in names}
    by_id = {
        id: {name: encode(values[index]) for name, values in columns.items()}
        for index, id in enumerate(read)
    }
    typical = {name: encode(_typical(values)) for name, values in columns.items()}
    return ParticipantData(sha256=hashlib.sha256(data).hexdigest(), typical=typical, rows=by_id)


def _column(rows: Sequence[Row], name: str) -> list[Any]:
    """All numbers, all true or false, or else all text. What is missing is None."""
    texts = [row.text(name) for row in rows]
    given = {text.casefold() for text in texts} - {*MISSING}
    others = {text for text in given if not _NUMBER.fullmatch(normalize("NFKC", text))}
    if 0 < 2 * len(others) <= len(given) and not all(map(_CODE.fullmatch, others)):
        stray = next(row for row in rows if row.text(name).casefold() in others)
        raise stray.error(name, "The column holds numbers. Enter one, or leave the cell empty.")
    if given and not others:
        return [_number(row, name) if row.text(name).casefold() in given else None for row in rows]
    if given and given <= _TRUTHS.keys():
        return [_TRUTHS.get(text.casefold()) for text in texts]
    return [text or None for text in texts]


def _number(row: Row, name: str) -> int | Decimal:
    number = row.number(name)
    return int(number) if number == int(number) else number


def _typical(values: Sequence[Any]) -> object:
    if not (given := [value for value in values if value is not None]):
        return None
    if not isinstance(given[0], str):
        return median_low(given)
    [(commonest, times)] = Counter(given).most_common(1)
    return commonest if times > 1 else "text"  # One that several share names nobody.
