"""Makes the home folder, the tables and the signing key, for a process that stores data."""

import os
import sys

import django
from django.apps import apps
from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.executor import MigrationExecutor

from torbel.infra import home
from torbel.infra.locks import exclusive


def prepare_data() -> None:
    """For a process that is ours, which ends if that fails."""
    try:
        open_data()
    except ImproperlyConfigured as error:
        sys.exit(str(error))


def open_data() -> None:
    """Safe when several processes start at once. Raises `ImproperlyConfigured`."""
    try:
        home.folder().mkdir(mode=0o700, parents=True, exist_ok=True)
        django.setup()
        with exclusive("setup", 3600):
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()):
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            settings.SECRET_KEY = _key_in_file() if connection.vendor == "sqlite" else _shared_key()
    except (OSError, DatabaseError) as error:
        problem = f"Cannot keep data in {home.folder()}: {error}. Set TORBEL_HOME."
        if isinstance(error, DatabaseError) and os.environ.get("DATABASE_URL"):
            problem = f"Cannot use the database in DATABASE_URL: {error}"
        raise ImproperlyConfigured(problem) from None


def _key_in_file() -> str:
    if not (home.folder() / "secret_key").is_file():
        home.store_key(home.secret_key())
    return home.secret_key()


def _shared_key() -> str:
    keys = apps.get_model("site", "SigningKey").objects
    return str(keys.get_or_create(pk=1, defaults={"value": home.secret_key()})[0].value)
