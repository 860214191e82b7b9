"""TORBEL_HOME: the folder for this computer's data. By default it has the database and its key."""

import os
import secrets
from pathlib import Path


def folder() -> Path:
    return Path(os.environ.get("TORBEL_HOME") or ".torbel").expanduser().resolve()


def secret_key() -> str:
    """Commands that store nothing, such as `validate`, get a passing key and leave no folder."""
    file = folder() / "secret_key"
    return file.read_text() if file.is_file() else secrets.token_urlsafe(50)


def prepare() -> None:
    """Make the folder, the key and the tables. Safe when several commands start at once."""
    import django
    from django.conf import settings
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    from torbel.site.locks import exclusive

    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    django.setup()
    with exclusive("setup", 3600):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        settings.SECRET_KEY = _key_in_file() if connection.vendor == "sqlite" else _shared_key()


def store_key(key: str) -> None:
    draft = folder() / "secret_key.new"
    draft.touch(mode=0o600)
    draft.write_text(key)
    draft.replace(draft.with_suffix(""))


def _key_in_file() -> str:
    if not (folder() / "secret_key").is_file():
        store_key(secret_key())
    return secret_key()


def _shared_key() -> str:
    from torbel.site.models import SigningKey

    return SigningKey.objects.get_or_create(pk=1, defaults={"value": secret_key()})[0].value
