"""Takes a prompt down a real call's path, and stops short of sending it. Slow to import."""

import asyncio
import warnings
from collections.abc import Mapping
from typing import Any

from torbel.engine import Field
from torbel_agents.asking import Asking, always
from torbel_agents.calls import Call
from torbel_agents.connection import Connection
from torbel_agents.player import ModelUnavailable
from torbel_agents.prompts import Prompt
from torbel_agents.spec import ModelSpec


def first_call(
    spec: ModelSpec, prompt: Prompt, field: Field[Any], files: Mapping[str, bytes]
) -> Call:
    """Its `failure` is "context" if a real one would be too long to send."""
    try:
        connection = Connection(spec, key="", offline=True)
    except Exception as error:  # An SDK refuses a model's name, an address or a proxy.
        raise ModelUnavailable(f"{spec.model} cannot be set up. {error}") from None
    calls = []

    async def keep(call: Call) -> None:
        calls.append(call)

    async def ask() -> None:
        deadline = asyncio.get_running_loop().time() + 3600
        await Asking(spec, connection, keep, always, deadline, files=files).ask(prompt, field)
        await connection.close()

    with warnings.catch_warnings(action="ignore"):
        asyncio.run(ask())
    return calls[0]
