"""Whether a model would run as its study describes it, found without a call. Slow to import.

Pydantic AI drops or changes a setting that a model cannot take. So a request is made ready, and
what would have gone over the wire is read.
"""

import re
import warnings
from collections.abc import Iterator
from datetime import UTC, datetime
from difflib import get_close_matches
from typing import Any

from pydantic_ai.models import known_model_names

from torbel.engine.fields import object_schema
from torbel_agents.calls import Call
from torbel_agents.connection import Connection
from torbel_agents.costs import is_priced
from torbel_agents.spec import ModelSpec

_EFFORTS = ("minimal", "low", "medium", "high", "xhigh")
# Google accepts a temperature for these, and documents that it is ignored.
_IGNORES_TEMPERATURE = re.compile(r"gemini-(3\.5-flash-lite|3\.([6-9]|\d\d)|[4-9]|\D*latest)")
_PROMPT = [{"role": "system", "content": "Rules."}, {"role": "user", "content": "Question."}]


async def problem(spec: ModelSpec) -> str | None:
    found = _retirement(spec) or await _lost_temperature(spec)
    return found or await _lost_thinking(spec) or await _lost_extras(spec)


def doubts(spec: ModelSpec) -> Iterator[str]:
    """What may well be right, since the library's lists lag behind the providers."""
    if ending := _connection(spec).profile.get("deprecation"):
        when = f"on {ending.retirement_date}" if ending.retirement_date else "soon"
        yield f"{spec.model} is to be retired {when}. Nobody could then repeat the study."
    names = known_model_names()
    listed = is_priced(spec.model_copy(update={"input_price": None, "output_price": None}))
    if not (spec.base_url or listed or spec.model in names):
        close = get_close_matches(spec.model, names, n=1, cutoff=0.85)
        yield f"{spec.model} is no known model." + (f" Is {close[0]} meant?" if close else "")


def _connection(spec: ModelSpec) -> Connection:
    return Connection(spec, key="", offline=True)


def _retirement(spec: ModelSpec) -> str | None:
    ending = _connection(spec).profile.get("deprecation")
    if not (ending and ending.retirement_date):
        return None
    if ending.retirement_date > datetime.now(UTC).date():
        return None
    words = f"{spec.model} was retired on {ending.retirement_date}"
    if ending.rerouted_to:
        return f"{words}, and {ending.rerouted_to} answers in its name. Name that model or another."
    return (
        f"{words}. Name another, such as {ending.replacement}."
        if ending.replacement
        else f"{words}."
    )


async def _lost_temperature(spec: ModelSpec) -> str | None:
    if spec.temperature is None:
        return None
    if not _IGNORES_TEMPERATURE.search(spec.name):
        if ("temperature", spec.temperature) in await _sent(spec):
            return None
        if ("temperature", spec.temperature) in await _sent(spec, thinking=False):
            return f"{spec.model} takes a temperature only with thinking = false."
    return f"{spec.model} takes no temperature. Leave it out, or name another model."


async def _lost_thinking(spec: ModelSpec) -> str | None:
    if spec.thinking is None:
        return None
    sent = await _sent(spec)
    named = {value.lower() for _, value in sent if isinstance(value, str)}
    if spec.thinking is False:
        budget = any("budget" in key.lower() and value for key, value in sent)
        always = _connection(spec).profile.get("thinking_always_enabled")
        if always or budget or named & {*_EFFORTS}:
            return f"{spec.model} cannot stop thinking. Leave thinking out, or give a low effort."
    elif sent == await _sent(spec, thinking=False):
        return f"{spec.model} has no thinking to set. Leave thinking out."
    elif spec.thinking is not True and spec.thinking not in named:
        alike = [
            e for e in _EFFORTS if e != spec.thinking and sent == await _sent(spec, thinking=e)
        ]
        if alike:
            return (
                f'{spec.model} would get the same request for thinking = "{spec.thinking}" as for '
                f'"{alike[0]}". Choose an effort that it has, or if it thinks within a budget of '
                "tokens, raise max_tokens."
            )
    return None


async def _lost_extras(spec: ModelSpec) -> str | None:
    extras = {
        f"extra.{key}": {k: v for k, v in spec.extra.items() if k != key} for key in spec.extra
    }
    without: dict[str, dict[str, Any]] = {key: {"extra": rest} for key, rest in extras.items()}
    without |= {} if spec.logprobs is None else {"logprobs": {"logprobs": None}}
    for key, changes in without.items():
        if await _sent(spec) == await _sent(spec, **changes):
            return f"{spec.model} would never get {key}. Leave it out, or name another model."
    return None


async def _sent(spec: ModelSpec, **changes: object) -> list[tuple[str, Any]]:
    """Each setting in the request, however deeply it is nested."""
    connection = _connection(spec.model_copy(update=changes))
    schema = object_schema({"answer": {"type": "boolean"}})
    call = Call(attempt=1, model=spec.model, prompt=_PROMPT, schema=schema)
    with warnings.catch_warnings(action="ignore"):
        await connection.send(call)
    await connection.close()
    if not call.settings:
        raise ValueError(call.error)
    return list(_flattened(call.settings))


def _flattened(settings: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in settings.items():
        yield from _flattened(value) if isinstance(value, dict) else [(key, value)]
