"""A shown field in words: what may be answered, what an answer would do, and what was answered.

Numbers here are as a reply must write them, whatever the language.
"""

from collections.abc import Callable, Iterator
from typing import Any

from torbel.engine import Amount, Boolean, Choice, Continue, Effect, Field, Form, Integer, Text
from torbel.engine.lens import quoted
from torbel.engine.numbers import exact

Say = Callable[..., str]


def asked(field: Field[Any], say: Say) -> str:
    limits = say("Your answer is {limits}.", limits=_limits(field, say))
    return "\n".join([field.prompt, limits, *_previews(field, say)])


def answered(field: Field[Any], value: Any, say: Say) -> str:
    """`value` is None where the player gave no answer."""
    if value is None:
        return f"{field.prompt}\n" + say("You gave no answer.")
    given = _given(field, value)
    if isinstance(field, Choice) and len(field.options) > 1:
        others = ", ".join(label for key, label in _labels(field).items() if key != value)
        given = say("{chosen} (and not: {others})", chosen=given, others=others)
    return f"{field.prompt}\n" + say("You answered: {answer}", answer=given)


def _given(field: Field[Any], value: Any) -> str:
    match field:
        case Form():
            parts = field.fields.items()
            return "".join(f"\n- {p.prompt}: {_indented(_given(p, value[k]))}" for k, p in parts)
        case Choice():
            return _labels(field)[value]
        case Boolean():
            return str(field.yes if value else field.no)
        case Continue():
            return str(field.prompt)
        case Text():
            return quoted(value)
    return exact(value)


def _previews(field: Field[Any], say: Say, key: str = "answer") -> Iterator[str]:
    """What a page shows beside a number as it is typed."""
    if isinstance(field, Form):
        for name, part in field.fields.items():
            yield from _previews(part, say, name)
    elif isinstance(field, Integer | Amount) and field.preview:
        yield say('If "{key}" is x:', key=key)
        yield from (f"- {effect.label}: {_formula(effect, say)}" for effect in field.preview)


def _formula(effect: Effect, say: Say) -> str:
    base, size = exact(effect.base), abs(effect.per_unit)
    term = "x" if size == 1 else f"{exact(size)} × x"
    if not size:
        formula = base
    elif effect.per_unit < 0:
        formula = f"{base} - {term}"
    else:
        formula = f"{base} + {term}" if effect.base else term
    if effect.least is None:
        return formula
    return say("{formula}, but at least {least}", formula=formula, least=exact(effect.least))


def _labels(field: Choice) -> dict[str, str]:
    return dict(field.options)  # type: ignore[arg-type]  # always a dict once built


def _indented(lines: str) -> str:
    """So that the keys of a form within a form do not read as the outer one's."""
    return lines.replace("\n", "\n  ")


def _limits(field: Field[Any], say: Say) -> str:
    match field:
        case Integer():
            limits = "a whole number from {low} to {high}"
            return say(limits, low=field.low, high=field.high)
        case Amount():
            limits = "a number from {low} to {high}, with up to two decimals"
            return say(limits, low=exact(field.low), high=exact(field.high))
        case Boolean():
            return say("true ({yes}) or false ({no})", yes=field.yes, no=field.no)
        case Continue():
            return say("true, to go on")
        case Choice():
            options = ", ".join(
                f'"{key}"' if key == label else f'"{key}" ({label})'
                for key, label in _labels(field).items()
            )
            return say("one of {options}", options=options)
        case Text() if field.optional:
            limits = "text of up to {n} characters, or an empty string"
            return say(limits, n=field.max_length)
        case Text():
            return say("text of up to {n} characters", n=field.max_length)
        case Form():
            parts = (
                f'- "{key}" ({part.prompt}): {_indented(_limits(part, say))}'
                for key, part in field.fields.items()
            )
            return "\n".join([say("an object with these keys:"), *parts])
    raise TypeError(f"{type(field).__name__} is not a shown field.")
