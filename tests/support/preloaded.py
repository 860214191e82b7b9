"""Loads all of Torbel, with no database, in the process that commands are forked from."""

import asyncio
import gc
import os
import pkgutil
import sys
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import django
from django.conf import settings
from django.db import connections
from django.template import engines
from django.urls import get_resolver
from django.utils.functional import empty

_SETTINGS = "torbel.site.settings"
# These start something as they are imported.
_LEFT_OUT = ("__main__", "asgi")
_LIBRARIES = [
    "anthropic.resources",
    "boto3",
    "celery.apps.worker",
    "django.contrib.auth.hashers",
    "django.core.management.commands.migrate",
    "django.db.backends.postgresql.base",
    "genai_prices.data",
    "kombu.transport.memory",
    "openai.resources",
    "psycopg_pool",
    "pydantic_ai.models.anthropic",
    "pydantic_ai.models.google",
    "pydantic_ai.models.openai",
    "pydantic_ai.models.openrouter",
    "redis.asyncio",
    "uvicorn.protocols.http.h11_impl",
    "uvloop",
]


def _load():
    os.environ["DJANGO_SETTINGS_MODULE"] = _SETTINGS
    django.setup()
    for name in _LIBRARIES:
        import_module(name)
    # These import PyTorch, which is optional, slow to load and unsafe to fork.
    learning = tuple(f"{entry.module}." for entry in entry_points(group="torbel.learners"))
    for package in map(import_module, ("torbel", "torbel_agents", "torbel_experiments")):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if not (module.name.endswith(_LEFT_OUT) or module.name.startswith(learning)):
                import_module(module.name)
    get_resolver().reverse_dict  # noqa: B018 (It is built on first use.)
    _fill_caches()
    asyncio.run(_call_each_provider())


def _fill_caches():
    """With what every command would work out again."""
    from django.contrib.auth.hashers import PBKDF2PasswordHasher

    from torbel.studies.games import find_game, registered
    from torbel.studies.names_in_code import in_code, installed_widgets

    PBKDF2PasswordHasher.iterations = 1000  # A million take a third of a second.
    installed_widgets()
    for game in (find_game(name, Path()) for name in registered()):
        in_code(game)
        game.instructions(game.settings(), game.players)
    [engine] = engines.all()
    for folder in engine.dirs:
        for file in folder.rglob("*.html"):
            engine.get_template(file.relative_to(folder).as_posix())


async def _call_each_provider():
    """An SDK builds its types at its first call, which takes half a second."""
    from tests.support.providers import KEY, StandIn
    from torbel.engine.fields import object_schema
    from torbel_agents.calls import Call
    from torbel_agents.connection import Connection
    from torbel_agents.spec import ModelSpec

    prompt = [{"role": role, "content": "Hello."} for role in ("system", "user")]
    schema = object_schema({"answer": {"type": "boolean"}})
    with StandIn() as server:
        for provider in ("anthropic", "openai", "openai-chat"):
            spec = ModelSpec(model=f"{provider}:stand-in", base_url=server.url(provider))
            connection = Connection(spec, KEY)
            await connection.send(Call(attempt=1, model=spec.model, prompt=prompt, schema=schema))
            await connection.close()


def read_settings_again():
    """From the environment of the command that has just been forked."""
    del sys.modules[_SETTINGS]
    settings._wrapped = empty
    for connection in connections.all(initialized_only=True):
        del connections[connection.alias]
    connections._settings = None
    del connections.settings


gc.disable()  # Loading leaves next to no garbage, and looking for it is slow.
_load()
gc.freeze()
gc.enable()
