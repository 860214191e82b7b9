"""Which key a model's calls carry."""

import os

from torbel_agents.spec import KEY_VARIABLES, ModelSpec


class UnusableKey(Exception):
    pass


def key_variable(spec: ModelSpec) -> str | None:
    """The variable to read. Behind `base_url` there is none, unless the study names one."""
    if spec.api_key_env or spec.base_url:
        return spec.api_key_env
    usual = KEY_VARIABLES[spec.provider]
    return next((name for name in usual if os.environ.get(name, "").strip()), usual[0])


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
