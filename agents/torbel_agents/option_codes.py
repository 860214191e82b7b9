"""Keeps from a model the codes behind a question's options, since people see only the labels."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from msgspec.structs import replace

from torbel.engine import Boolean, Choice, Field, Form
from torbel.engine.fields import ListField
from torbel.engine.values import Json

# Given a code and its label.
IsSecret = Callable[[str, str], bool]


def says_more(code: str, label: str) -> bool:
    words = re.escape(code.replace("_", " "))
    return not re.search(rf"(?<![a-z0-9]){words}(?![a-z0-9])", label, re.IGNORECASE)


def without_codes(field: Field[Any], is_secret: IsSecret, nested: bool = False) -> Field[Any]:
    """A shown field in which options go by their labels, wherever a code among them is secret."""
    match field:
        case Choice():
            labels: dict[str, str] = dict(field.options)  # type: ignore[arg-type]  # built as one
            if any(is_secret(*option) for option in labels.items()):
                return Choice(
                    field.prompt, dict(zip(_keys(labels.values()), labels.values(), strict=True))
                )
        case ListField():
            choice: Any = without_codes(field.as_choice, is_secret)
            return replace(field, options=choice.options)
        case Form():
            parts: list[Any] = [without_codes(p, is_secret, True) for p in field.fields.values()]
            keys = list(field.fields)
            is_checklist = nested and all(isinstance(part, Boolean) for part in parts)
            if is_checklist and any(map(is_secret, keys, (part.prompt for part in parts))):
                keys = _keys(part.prompt for part in parts)
            return replace(field, fields=dict(zip(keys, parts, strict=True)))
    return field


def restated(value: Json, given_to: Field[Any], wanted_by: Field[Any]) -> Json:
    """An answer to one of a field's two forms, for the other. What fits neither stays as it is."""
    if isinstance(given_to, Choice) and isinstance(wanted_by, Choice) and isinstance(value, str):
        return dict(zip(given_to.options, wanted_by.options, strict=True)).get(value, value)
    if isinstance(given_to, ListField) and isinstance(wanted_by, ListField) and type(value) is list:
        return [restated(each, given_to.as_choice, wanted_by.as_choice) for each in value]
    if isinstance(given_to, Form) and isinstance(wanted_by, Form) and isinstance(value, dict):
        keys = dict(zip(given_to.fields, wanted_by.fields, strict=True))
        return {
            keys.get(key, key): restated(part, given_to.fields[key], wanted_by.fields[keys[key]])
            if key in keys
            else part
            for key, part in value.items()
        }
    return value


def _keys(labels: Iterable[str]) -> list[str]:
    """Providers refuse an option that is empty, or that holds a quotation mark or a line break."""
    keys: list[str] = []
    for number, label in enumerate(labels, 1):
        key = " ".join(label.replace('"', "'").split())
        keys.append(key if key and key not in keys else f"{key} #{number}".strip())
    return keys
