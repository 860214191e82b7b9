"""Takes a job down a real call's path, and stops short of sending it. Slow to import."""

import asyncio
from collections.abc import Sequence
from functools import lru_cache

from torbel.play.model_worker import Work
from torbel_agents.asking import Asking, always
from torbel_agents.calls import Call
from torbel_agents.connection import Connection
from torbel_agents.player import ModelUnavailable
from torbel_agents.spec import ModelSpec


class _Unsent(Connection):
    async def send(self, call: Call, stable_until: Sequence[int] = ()) -> None:
        call.failure = "refusal"  # Which is never tried again.


@lru_cache(maxsize=16)
def _connection(spec: ModelSpec) -> _Unsent:
    try:
        return _Unsent(spec, key="")
    except Exception as error:  # An SDK refuses a model's name, an address or a proxy.
        raise ModelUnavailable(f"{spec.model} cannot be set up. {error}") from None


def first_call(spec: ModelSpec, work: Work) -> Call:
    """Its `failure` is "context" if a real one would be too long to send."""
    connection, calls = _connection(spec), []

    async def keep(call: Call) -> None:
        calls.append(call)

    async def ask() -> None:
        deadline = asyncio.get_running_loop().time() + 3600
        asking = Asking(spec, connection, keep, always, deadline)
        await asking.ask(work.prompt, work.field)

    asyncio.run(ask())
    return calls[0]
