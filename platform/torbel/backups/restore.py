import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import DatabaseError, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.utils import ConnectionHandler
from msgspec.structs import replace

from torbel.backups import after_restore, archive, tables
from torbel.backups.archive import Archive, BackupError, Manifest
from torbel.erasure.participants import scrub_files
from torbel.infra import home
from torbel.infra.home import studies_folder
from torbel.infra.locks import exclusive
from torbel.sessions.lifecycle import OUTAGE_SECONDS
from torbel.site.models import SigningKey
from torbel.storage.models import Server


def restore(file: Path) -> Manifest:
    """All or nothing."""
    with archive.reading(file) as original, exclusive("setup", 3600):
        _check_target(original)
        try:
            with _up_to_date(original) as current, ExitStack() as undo:
                with transaction.atomic():
                    tables.load(apps, current)
                    settings.SECRET_KEY = original.manifest.signing_key
                    after_restore.doubt_the_unpaid()
                    after_restore.replay_journal()
                    _place_studies(original, undo)
                    _place_key(original.manifest.signing_key)
                undo.pop_all()
        except (DatabaseError, ValidationError, ValueError, TypeError) as error:
            reason = str(error).partition("\n")[0]
            raise BackupError(f"The database did not take the backup: {reason}") from error
        scrub_files()
        return original.manifest


def _check_target(backup: Archive) -> None:
    if tables.has_data(apps):
        raise BackupError(
            "This database has data already. Keep TORBEL_HOME, which remembers erasures, and move "
            "its files torbel.sqlite3* elsewhere, or give DATABASE_URL an empty database."
        )
    if Server.objects.filter(heartbeat__gt=time.time() - OUTAGE_SECONDS).exists():
        raise BackupError("A server is using this database, with another signing key. Stop it.")
    for name in backup.manifest.studies:
        file = studies_folder() / name
        if file.exists() and file.read_bytes() != backup.study(name):
            raise BackupError(f"{file} differs from the one in the backup. Move it away.")


@contextmanager
def _up_to_date(backup: Archive) -> Iterator[Archive]:
    """An earlier release's tables are migrated in a scratch database, away from the target."""
    then, now = backup.manifest.migrations, tables.applied_migrations()
    if set(then) - set(now):
        raise BackupError("A later release of Torbel made this backup. Upgrade, and then restore.")
    if set(then) == set(now):
        yield backup
        return
    with tempfile.TemporaryDirectory(prefix=".restore-", dir=home.folder()) as folder:
        file = Path(folder, "backup")
        with _scratch_database(Path(folder, "database")), archive.writing(file) as zipped:
            executor = MigrationExecutor(connection)
            graph = executor.loader.graph
            plan = dict.fromkeys(step for last in then for step in graph.forwards_plan(last))
            state = executor.migrate(then, [(graph.nodes[step], False) for step in plan])
            with transaction.atomic():
                tables.load(state.apps, backup)
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            shapes = tables.dump(apps, zipped)
            manifest = replace(backup.manifest, migrations=now, tables=shapes, studies=[])
            archive.add_manifest(zipped, manifest)
        with archive.reading(file) as migrated:
            yield migrated


@contextmanager
def _scratch_database(file: Path) -> Iterator[None]:
    """It stands in as the default, which is where a migration's own queries go."""
    target = connections["default"]
    scratch = ConnectionHandler({"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": file}})
    connections["default"] = scratch["default"]
    try:
        yield
    finally:
        scratch.close_all()
        connections["default"] = target


def _place_studies(backup: Archive, undo: ExitStack) -> None:
    for name in backup.manifest.studies:
        if not (file := studies_folder() / name).exists():
            file.parent.mkdir(parents=True, exist_ok=True)
            undo.callback(file.unlink, missing_ok=True)
            file.write_bytes(backup.study(name))


def _place_key(key: str) -> None:
    """Last before the commit. If that fails, the key that it replaced had signed nothing."""
    if connection.vendor == "sqlite":
        home.store_key(key)
    else:
        SigningKey.objects.update_or_create(pk=1, defaults={"value": key})
