"""A shown field in words: what may be answered, what an answer would do, and what was answered.

Numbers here are as a reply must write them, whatever the language.
"""

from collections.abc import Iterator
from typing import Any

from torbel.engine import Amount, Choice, Effect, Field, Form, Integer
from torbel.engine.fields import Say
from torbel.engine.numbers import exact


def asked(field: Field[Any], say: Say) -> str:
    limits = say("Your answer is {limits}.", limits=field.limits(say))
    return "\n".join([field.prompt, limits, *_previews(field, say)])


def answered(field: Field[Any], value: Any, say: Say) -> str:
    """`value` is None where the player gave no answer."""
    if value is None:
        return f"{field.prompt}\n" + say("You gave no answer.")
    given = field.worded(value)
    if isinstance(field, Choice) and len(field.options) > 1:
        others = ", ".join(field.worded(key) for key in field.options if key != value)
        given = say("{chosen} (and not: {others})", chosen=given, others=others)
    return f"{field.prompt}\n" + say("You answered: {answer}", answer=given)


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
