"""A question as a field, and its answer as the values of its items."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from random import Random
from typing import Any

from torbel.engine import fields
from torbel.engine.fields.simple import DECLINING
from torbel.engine.questionnaire.questions import DECLINED, OTHER, PLACEHOLDER, SurveyQuestion
from torbel.engine.values import Phrase, Verbatim, Words


def worded(text: str, values: Mapping[str, Any]) -> object:
    """The researcher's own text, with each `{{ name }}` filled in."""
    pieces = PLACEHOLDER.split(text)
    if len(pieces) == 1:
        return Verbatim(text)
    filled = [
        _shown(values.get(piece)) if n % 2 else Verbatim(piece) for n, piece in enumerate(pieces)
    ]
    parts = {f"_{number}": piece for number, piece in enumerate(filled)}
    return Phrase("".join(f"{{{name}}}" for name in parts), **parts)


def _shown(value: object) -> object:
    if isinstance(value, list):
        return list(map(_shown, value))
    return Verbatim(value) if isinstance(value, str) and not isinstance(value, Words) else value


def drawn_order(question: SurveyQuestion, random: Random) -> list[int]:
    """Of its rows or options, counted from 1."""
    numbers = list(range(1, len(question.rows or question.options or ()) + 1))
    return random.sample(numbers, len(numbers)) if question.shuffle else numbers


def fields_of(
    question: SurveyQuestion, name: str, order: Sequence[int], values: Mapping[str, Any]
) -> dict[str, Any]:
    """`name` is that of the task."""
    other = fields.Text("If other, please say", question.max_length, optional=True)
    asked = {name: _field(question, worded(question.text, values), order, values)}
    return asked | ({f"{name}_other": other} if question.other else {})


def _field(q: SurveyQuestion, text: object, order: Sequence[int], values: Mapping[str, Any]) -> Any:
    declining = {DECLINED: DECLINING} if q.optional else {}
    if q.scale:
        steps: dict[str, Any] = {str(n): Verbatim(label) for n, label in enumerate(q.scale, 1)}

        def scale(prompt: object) -> Any:
            return fields.Choice(prompt, steps | declining, "1", steps=len(steps))

        rows = {str(n): scale(worded(q.rows[n - 1], values)) for n in order} if q.rows else {}
        return fields.Form(text, rows) if rows else scale(text)
    options: dict[str, Any] = {o: Verbatim(o) for o in (q.choices[n - 1] for n in order)}
    options = options or {n: Phrase("Option {number}", number=int(n)) for n in q.choices}
    options |= {OTHER: "Other"} if q.other else {}
    low, high = q.low or 0, q.high or 0
    match q.form:
        case "choice":
            return fields.Choice(text, options | declining, q.choices[0])
        case "several":
            return fields.Several(text, options, int(low), None if q.high is None else int(high))
        case "ranking":
            return fields.Ranking(text, options)
        case "allocation":
            labels = zip(order, options.values(), strict=True)
            shares: Any = {str(n): fields.Integer(label, 0, q.total or 0, 0) for n, label in labels}
            return fields.Form(text, shares, q.total)
        case "integer" | "slider":
            ends = q.ends and list(map(Verbatim, q.ends))
            return fields.Integer(text, int(low), int(high), int(low), ends=ends)
        case "decimal":
            return fields.Amount(text, Decimal(low), Decimal(high), Decimal(low))
        case "date":
            bounds = {"earliest": q.earliest, "latest": q.latest}
            return fields.Date(text, **{key: day for key, day in bounds.items() if day})
    return fields.Text(text, q.max_length, q.optional)


def values_of(q: SurveyQuestion, name: str, given: Mapping[str, Any]) -> dict[str, Any]:
    """By item. `given` has the page's answers, without those that never came."""
    answer, values = given.get(name), dict[str, Any]()
    if q.rows and q.scale:
        steps = [_step((answer or {}).get(str(n))) for n in range(1, len(q.rows) + 1)]
        values = {f"{name}_{n}": step for n, step in enumerate(steps, 1)}
        top = len(q.scale) + 1
        scored = [
            top - s if n in q.reverse else s for n, s in enumerate(steps, 1) if type(s) is int
        ]
        values[f"{name}_total"] = sum(scored) if len(scored) == len(steps) else None
    elif q.form in ("several", "ranking", "allocation"):
        for n, option in enumerate(q.choices, 1):
            values[f"{name}_{n}"] = (
                None if answer is None else _of_option(q.form, answer, n, option)
            )
    else:
        values[name] = _step(answer) if q.scale else answer
    if q.other:
        words = given.get(f"{name}_other")
        is_other = OTHER in (answer if isinstance(answer, list) else [answer])
        values[f"{name}_other"] = words if is_other or words is None else ""
    if q.expect is not None:
        expected = q.scale.index(str(q.expect)) + 1 if q.scale else q.expect
        values[f"{name}_passed"] = None if answer is None else values[name] == expected
    return values


def _step(answer: str | None) -> int | str | None:
    return int(answer) if answer and answer != DECLINED else answer


def _of_option(form: str, answer: Any, number: int, option: str) -> object:
    if form == "allocation":
        return answer[str(number)]
    return option in answer if form == "several" else answer.index(option) + 1
