"""Draws a form's entries from a Pydantic model. Judging what is typed is left to the reader."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic.fields import FieldInfo

_NUMBERS = (int, float, Decimal)
_WHOLE = re.compile(r"-?[0-9]{1,18}")
_FRACTION = re.compile(r"-?[0-9]{0,18}\.[0-9]{1,18}")
_TRUTH = {"true": True, "false": False}
_BOUNDS = {"ge": "at least {:,}", "gt": "above {:,}", "le": "at most {:,}", "lt": "below {:,}"}
_LONGEST_LINE = 200


@dataclass(frozen=True)
class Entry:
    # In the study file, and so what the reader calls it in a problem.
    key: str
    label: str
    kind: type
    initial: object = None
    about: str = ""
    limits: str = ""
    # Each option's value and label.
    options: Sequence[tuple[str, str]] = ()
    long: bool = False

    @property
    def name(self) -> str:
        return self.key.rpartition(".")[2]

    @property
    def is_number(self) -> bool:
        return self.kind in _NUMBERS

    @property
    def initial_text(self) -> str:
        text = "" if self.initial is None else str(self.initial)
        return text.lower() if self.kind is bool else text

    def read(self, text: str) -> object:
        """None if it was left empty. What is not of its kind stays text."""
        text = text.strip().replace("\r\n", "\n")
        if self.kind is bool and text in _TRUTH:
            return _TRUTH[text]
        if self.is_number and _WHOLE.fullmatch(text):
            return int(text)
        if self.is_number and _FRACTION.fullmatch(text):
            return Decimal(text)
        return text or None


def entry_for(key: str, field: FieldInfo) -> Entry | None:
    """None for what is too complex: a list, a table, a file, or one of several types."""
    kind, limits = _unwrapped(field.annotation, field.metadata)
    initial = None if field.is_required() else field.get_default(call_default_factory=True)
    options = []
    if get_origin(kind) is Literal and {type(each) for each in get_args(kind)} in ({str}, {int}):
        options = [(str(each), str(each)) for each in get_args(kind)]
        kind = type(get_args(kind)[0])
    elif kind is bool:
        options = [("true", "Yes"), ("false", "No")]
    elif kind not in (str, *_NUMBERS):
        return None
    if options and initial is None:
        options.insert(0, ("", "Default"))
    label = key.rpartition(".")[2].replace("_", " ").capitalize()
    longest = next(_values("max_length", limits), 0)
    said = [words.format(n) for name, words in _BOUNDS.items() for n in _values(name, limits)]
    said += [f"at most {longest:,} characters"] if longest else []
    bounds = f"{', '.join(said).capitalize()}." if said else ""
    about = " ".join((field.description or "").split())
    return Entry(key, label, kind, initial, about, bounds, options, longest > _LONGEST_LINE)


def _unwrapped(annotation: Any, limits: Sequence[Any]) -> tuple[Any, Sequence[Any]]:
    """Without `| None` and `Annotated`, and with the limits that were inside them."""
    inner = [each for each in get_args(annotation) if each is not NoneType]
    if get_origin(annotation) is Annotated:
        nested = (m for each in inner[1:] for m in getattr(each, "metadata", [each]))
        return _unwrapped(inner[0], [*limits, *nested])
    if get_origin(annotation) in (Union, UnionType) and len(inner) == 1:
        return _unwrapped(inner[0], limits)
    return annotation, limits


def _values(name: str, limits: Sequence[Any]) -> Iterator[Any]:
    return (value for limit in limits if (value := getattr(limit, name, None)) is not None)
