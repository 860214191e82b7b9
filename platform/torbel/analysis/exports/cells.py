"""A value as a cell of a CSV file."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import cache
from typing import Any

import msgspec

from torbel.engine.values import Words

# A spreadsheet runs a cell that starts with one of these. The apostrophe is escaped too, so that
# taking one leading apostrophe off any cell always gives the original back.
_RISKY = ("=", "+", "-", "@", "'", "\t", "\r", "\n", "\uff1d", "\uff0b", "\uff0d", "\uff20")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
# It would turn these into a number, a date or a truth value: 007, 3/4, 1e5, Sept 2.
_CONVERTED = re.compile(rf"(?=\D*\d)(?:{_MONTH}|[ap]m|[\d\s.,/:%()$€£e+-])+|true|false", re.I)
_UNHARMED = re.compile("0|[1-9][0-9]{0,10}")
_LONGEST_NUMBER = 60


def _plain(value: object) -> object:
    """Seats and words are subclasses of int and str, which msgspec leaves to us."""
    if isinstance(value, int | str):
        return int(value) if isinstance(value, int) else str(value)
    raise NotImplementedError(type(value))


as_json = msgspec.json.Encoder(decimal_format="number", enc_hook=_plain).encode


def cell(value: Any) -> str:
    kind: type = type(value)
    return writer_for(kind)(value)


@cache
def writer_for(kind: type) -> Callable[[Any], str]:
    return next(write for kinds, write in _WRITERS if issubclass(kind, kinds))


def _text(text: str) -> str:
    return f"'{text}" if text.lstrip(" ").startswith(_RISKY) else str(text)


def _typed(text: str) -> str:
    converted = len(text) <= _LONGEST_NUMBER and _CONVERTED.fullmatch(text)
    return f"'{text}" if converted and not _UNHARMED.fullmatch(text) else _text(text)


# In order, since a subclass must come before its base.
_WRITERS: list[tuple[type, Callable[[Any], str]]] = [
    (type(None), lambda _: ""),
    (Words, _typed),
    (str, _text),
    (Decimal, "{:f}".format),
    (bool, ("false", "true").__getitem__),
    (int, int.__repr__),
    (object, lambda value: as_json(value).decode()),
]
