"""Which key a model's calls carry, and what they are charged to."""

import os

from torbel_agents.calls import Call
from torbel_agents.spec import KEY_VARIABLES, ModelSpec


class UnusableKey(Exception):
    pass


class Credit:
    """What pays for calls. As it stands here, the environment's keys, without limit."""

    def __init__(self, key: str = "", name: str = "") -> None:
        """`key` takes the place of the environment's, and messages call it by `name`."""
        self.key, self.name = key, name

    async def hold(self, call: Call) -> None:
        """Before a call is sent. Raises `UnusableKey` if it may not be."""

    async def settle(self, call: Call, sent: bool = True) -> None:
        """Once a call is over, or is not to be sent after all."""


def key_variable(spec: ModelSpec) -> str | None:
    """The variable to read. Behind `base_url` there is none, unless the study names one."""
    if spec.api_key_env or spec.base_url:
        return spec.api_key_env
    usual = KEY_VARIABLES[spec.provider]
    return next((name for name in usual if os.environ.get(name, "").strip()), usual[0])


def is_from_environment(spec: ModelSpec, key: str) -> bool:
    return key == os.environ.get(key_variable(spec) or "", "").strip()


def api_key(spec: ModelSpec) -> str:
    """The key, or "" where none is to be sent."""
    if (variable := key_variable(spec)) is None:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key:
        raise UnusableKey(f"{spec.model} needs a key. Set the environment variable {variable}.")
    if not (key.isascii() and key.isprintable()):
        raise UnusableKey(f"{variable} holds a character that no key has. Copy the key again.")
    return key
