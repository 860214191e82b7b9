"""A model in a seat: answering its asks, and checking beforehand that it can."""

import asyncio
import math
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from torbel.engine import Field, Integer
from torbel_agents.asking import UNUSABLE, Asking, Log, Permit, always
from torbel_agents.calls import Call, Reply
from torbel_agents.costs import is_priced
from torbel_agents.keys import Credit, UnusableKey, api_key, key_variable
from torbel_agents.pictures import Given, is_visible
from torbel_agents.prompts import Prompt
from torbel_agents.slots import Slots
from torbel_agents.spec import ModelSpec

if TYPE_CHECKING:
    from torbel_agents.connection import Connection

__all__ = ["ModelUnavailable", "Reply", "answer", "check", "close", "vet"]

MOST_SETBACKS = 8
# A model that thinks, or has to be loaded, is slow but well. An error shows much sooner.
_CHECK_SECONDS = 30
_CHECK_RETRY_SECONDS = 4


class ModelUnavailable(Exception):
    """The message says what to do about it."""


@dataclass
class _Shared:
    """What the calls on one event loop share."""

    connections: "dict[tuple[ModelSpec, str], Connection]" = field(default_factory=dict)
    slots: dict[tuple[str, str], Slots] = field(default_factory=lambda: defaultdict(Slots))


_BY_LOOP: dict[asyncio.AbstractEventLoop, _Shared] = {}
_ENVIRONMENT = Credit()


async def answer(
    spec: ModelSpec,
    prompt: Prompt,
    field: Field[Any],
    *,
    seconds: float | None,
    log: Log,
    permit: Permit,
    files: Mapping[str, bytes] = {},
    writing: Callable[[str], None] | None = None,
    credit: Credit = _ENVIRONMENT,
) -> Reply:
    """Ask the model to fill in a shown field.

    seconds: the time to the ask's deadline. With None, `spec.seconds` runs once a slot is free.
    permit, log: awaited before and after each HTTP attempt. Only their exceptions escape, and
    those of `credit`.
    """
    now = asyncio.get_running_loop().time
    shared = _shared()
    try:
        wire = (spec.model_copy(update={"persona": ""}), credit.key or api_key(spec))
        if wire not in shared.connections:
            shared.connections[wire] = _connect(*wire)
    except UnusableKey as error:
        return Reply(None, "auth", str(error))
    except ModelUnavailable as error:
        return Reply(None, "request", str(error))
    connection = shared.connections[wire]
    slots = shared.slots[spec.vendor, (spec.base_url or "").rstrip("/")]
    try:
        # From now, since the first connection loads an SDK, which is no time of the model's.
        left = await slots.take(spec.calls_in_flight, seconds)
    except TimeoutError:
        return Reply(None, "deadline", "The time ran out in the queue. Raise `concurrency`.")
    log, permit = _charged(credit, log, permit)

    async def permit_stalling(call: Call) -> None:
        with slots.stalled():
            await permit(call)

    # The slot is kept between attempts: a retry must not go to the back of the queue, and a
    # provider that asks for a pause should not get other calls instead.
    try:
        return await Asking(
            spec,
            connection,
            log,
            permit_stalling,
            deadline=now() + (spec.seconds if left is None else left),
            most_setbacks=MOST_SETBACKS if left is None else math.inf,
            files=files,
            writing=writing,
        ).ask(prompt, field)
    finally:
        slots.release()


async def vet(spec: ModelSpec, capped: bool) -> None:
    """With no key and no call, raise `ModelUnavailable` if it would not run as it is described."""
    from torbel_agents import vetting

    try:
        problem = await vetting.problem(spec)
    except Exception as error:  # An SDK refuses a model's name, an address or a setting.
        problem = f"{spec.model} cannot be set up. {error}"
    if capped and not (problem or is_priced(spec)):
        problem = (
            f"The price of {spec.model} is unknown, so no cap could hold. Give its input_price "
            "and output_price, in US dollars for a million tokens. They may be 0."
        )
    if problem:
        raise ModelUnavailable(problem)


async def check(
    spec: ModelSpec,
    log: Log,
    permit: Permit = always,
    files: Mapping[str, bytes] = {},
    credit: Credit = _ENVIRONMENT,
) -> None:
    """Make one small call with the study's settings and one of its pictures, or raise
    `ModelUnavailable`."""
    try:
        connection = _connect(spec, credit.key or api_key(spec))
    except UnusableKey as error:
        raise ModelUnavailable(str(error)) from None
    started = asyncio.get_running_loop().time()
    asking = Asking(
        spec.model_copy(update={"attempts": 1, "reasoning": False}),
        connection,
        *_charged(credit, log, permit),
        deadline=started + min(spec.seconds, _CHECK_SECONDS),
        last_retry=started + _CHECK_RETRY_SECONDS,
        most_setbacks=3,
        files=files,
    )
    pictures: dict[str, Given] = dict.fromkeys([*filter(is_visible, files)][: spec.sees], "picture")
    prompt = Prompt(
        "This is a test of the connection.", "Pick a whole number from 1 to 3.", pictures=pictures
    )
    try:
        reply = await asking.ask(prompt, Integer(prompt.user, 1, 3))
    finally:
        await connection.close()
    if reply.failure not in ("", *UNUSABLE):
        advice = _advice(spec, reply, credit)
        advice += " If it takes no pictures, set vision = false." if pictures else ""
        raise ModelUnavailable(f"{spec.model} cannot be used. {advice} ({reply.error})")


async def close() -> None:
    """Close the running loop's connections, once its asks have ended."""
    for connection in _BY_LOOP.pop(asyncio.get_running_loop(), _Shared()).connections.values():
        await connection.close()


def _charged(credit: Credit, log: Log, permit: Permit) -> tuple[Log, Permit]:
    async def settle_and_log(call: Call) -> None:
        await credit.settle(call)
        await log(call)

    async def hold_and_permit(call: Call) -> None:
        await credit.hold(call)
        try:
            await permit(call)
        except BaseException:
            await credit.settle(call, sent=False)
            raise

    return settle_and_log, hold_and_permit


def _shared() -> _Shared:
    for loop in list(_BY_LOOP):
        if loop.is_closed():
            _BY_LOOP.pop(loop, None)
    return _BY_LOOP.setdefault(asyncio.get_running_loop(), _Shared())


def _connect(spec: ModelSpec, key: str) -> "Connection":
    from torbel_agents.connection import Connection

    try:
        return Connection(spec, key)
    except Exception as error:  # An SDK refuses a model's name, an address or a proxy.
        problem = str(error).replace(key, "[key]") if key else error
        raise ModelUnavailable(f"{spec.model} cannot be set up. {problem}") from None


def _advice(spec: ModelSpec, reply: Reply, credit: Credit) -> str:
    server = spec.base_url or "the provider"
    match reply.failure:
        case "auth" if variable := credit.name or key_variable(spec):
            return f"The key was refused: check {variable}."
        case "auth":
            return f"{server} wants a key: name its environment variable in api_key_env."
        case "quota":
            return "The account is out of credit or over its rate limit: top it up, or wait."
        case "refusal":
            return "Even a harmless question was refused: check the account's standing."
        case "request" | "context":
            address = ", base_url" if spec.base_url else ""
            return f"The request was refused: check the model's name{address} and settings."
    return f"No answer came from {server}: check that it is up and can be reached."
