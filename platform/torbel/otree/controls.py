"""Each kind of HTML control as one of the engine's typed fields."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from random import Random
from typing import Any

from bs4 import Tag

from torbel.engine import Amount, Boolean, Choice, Form, Integer, Text
from torbel.engine.fields import AnyField
from torbel.engine.numbers import exact
from torbel.engine.values import Json
from torbel.otree.text import attribute

Pairs = list[tuple[str, str]]

BLANK = "—"
NO_ANSWER = "[no answer]"
# A field needs both bounds, and oTree's often have one.
_UNBOUNDED = Decimal(10**9)
_RANDOM_SPAN = 100
_MOST_STEPS = 200


@dataclass(frozen=True)
class Control:
    """`sent` gives what a browser would post for a parsed answer."""

    field: AnyField
    default: Json
    draw: Callable[[Random], Json]
    sent: Callable[[Any], Pairs]


def choice(label: str, options: Sequence[tuple[str, str, Pairs]]) -> Control:
    """An option is its key, its label and what it posts. The first is the default."""
    labels: dict[str, str] = {}
    posts: dict[str, Pairs] = {}
    for key, text, pairs in options:
        if pairs in posts.values():
            continue
        key = key or "none"  # Some providers refuse an empty option.
        while key in labels:
            key += "_"
        labels[key], posts[key] = text or key, pairs
    field = Choice(label, labels)
    return Control(field, next(iter(labels)), field.sample, posts.__getitem__)


def one_of(name: str, label: str, options: dict[str, str]) -> Control:
    """From values and their labels. The empty value posts nothing."""
    return choice(label, [(v, text, [(name, v)] if v else []) for v, text in options.items()])


def tick(name: str, label: str, value: str, required: bool) -> Control:
    return Control(
        Boolean(label, yes="☑", no="☐"),
        required,
        lambda random: required or random.random() < 0.5,
        lambda ticked: [(name, value)] if ticked else [],
    )


def ticks(name: str, label: str, options: dict[str, str]) -> Control:
    field = Form(label, {value: Boolean(text, yes="☑", no="☐") for value, text in options.items()})
    return Control(
        field,
        dict.fromkeys(options, False),
        field.sample,
        lambda ticked: [(name, value) for value in options if ticked[value]],
    )


def typed(name: str, label: str, tag: Tag) -> Control:
    kind = attribute(tag, "type").lower()
    if kind in ("number", "range") or (kind in ("", "text") and _takes_decimals(tag)):
        return _number(name, label, tag, kind)
    most = int(_bound(tag, "maxlength") or 0)
    field = Text(
        label if kind in ("", "text") else f"{label} ({kind})",
        min(most if most > 0 else 1000, 1000 if tag.name == "textarea" else 500),
        optional=not tag.has_attr("required"),
    )
    default = "" if field.optional else NO_ANSWER[: field.max_length]
    return Control(field, default, field.sample, lambda text: [(name, str(text))])


def _takes_decimals(tag: Tag) -> bool:
    """oTree draws a decimal number as a text box."""
    return tag.get("inputmode") in ("", "decimal") or tag.has_attr("min") or tag.has_attr("max")


def _number(name: str, label: str, tag: Tag, kind: str) -> Control:
    low, high, step = (_bound(tag, key) for key in ("min", "max", "step"))
    if kind == "range":
        low, high = low or Decimal(0), Decimal(100) if high is None else high
    if step and step != 1 and low is not None and high is not None:
        steps = int((high - low) / step)
        if 0 <= steps <= _MOST_STEPS:
            return one_of(name, label, {exact(low + n * step): "" for n in range(steps + 1)})
    whole = kind in ("number", "range") and tag.get("step") != "any" and not (step or 1) % 1
    unit = Decimal(1 if whole else "0.01")
    least = math.ceil((min(-_UNBOUNDED, 2 * (high or 0)) if low is None else low) / unit) * unit
    most = math.floor((max(_UNBOUNDED, 2 * least) if high is None else high) / unit) * unit
    if least > most:  # No hundredth lies between them.
        return one_of(name, label, {exact(end): "" for end in (low, high) if end is not None})

    def between(first: Decimal, last: Decimal) -> Integer | Amount:
        return Integer(label, int(first), int(last)) if whole else Amount(label, first, last)

    default = min(max(Decimal(0), least), most)
    near = between(
        default - _RANDOM_SPAN if low is None else least,
        default + _RANDOM_SPAN if high is None else most,
    )
    if tag.has_attr("required") or kind == "range":
        return Control(between(least, most), default, near.sample, lambda n: [(name, exact(n))])
    # The engine has no number that may be left out: it is a choice, or text for oTree to check.
    if whole and most - least <= _MOST_STEPS:
        return one_of(
            name, label, {"": BLANK} | {str(n): "" for n in range(int(least), int(most) + 1)}
        )
    limits = " … ".join("" if end is None else exact(end) for end in (low, high))
    field = Text(f"{label} ({limits.strip()})", 20, optional=True)
    return Control(field, "", lambda random: str(near.sample(random)), lambda n: [(name, str(n))])


def _bound(tag: Tag, name: str) -> Decimal | None:
    try:
        number = Decimal(attribute(tag, name).replace(",", "."))
    except InvalidOperation:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 20 else None
