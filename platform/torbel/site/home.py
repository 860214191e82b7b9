"""TORBEL_HOME: the folder that holds the database and the signing key."""

import os
import secrets
from pathlib import Path

from filelock import FileLock


def folder() -> Path:
    return Path(os.environ.get("TORBEL_HOME") or ".torbel").expanduser().resolve()


def secret_key() -> str:
    """Commands that store nothing, such as `validate`, get a passing key and leave no folder."""
    file = folder() / "secret_key"
    return file.read_text() if file.is_file() else secrets.token_urlsafe(50)


def prepare() -> None:
    """Make the folder, the key and the tables. Safe when several commands start at once."""
    import django
    from django.core.management import call_command
    from django.db import connection
    from django.db.migrations.executor import MigrationExecutor

    folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(folder() / "setup.lock"):
        key = folder() / "secret_key"
        if not key.is_file():
            draft = key.with_suffix(".new")
            draft.touch(mode=0o600)
            draft.write_text(secret_key())
            draft.replace(key)
        django.setup()
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
