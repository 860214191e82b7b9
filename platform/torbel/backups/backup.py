from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.utils import timezone

from torbel.backups import archive, tables
from torbel.backups.archive import BackupError, Manifest
from torbel.infra.home import studies_folder
from torbel.storage.database import snapshot


def back_up(file: Path) -> Manifest:
    if file.exists():
        raise BackupError(f"{file} exists already. Give each backup a name of its own.")
    if not file.parent.is_dir():
        raise BackupError(f"There is no folder {file.parent}.")
    folder = studies_folder()
    if file.resolve().is_relative_to(folder.resolve()):
        raise BackupError("The studies folder goes into the backup. Put the file elsewhere.")
    # A nightly job with the wrong environment must not seem to work.
    if not tables.has_data(apps):
        raise BackupError("The database is empty. Are TORBEL_HOME and DATABASE_URL right?")
    studies = sorted(f.relative_to(folder).as_posix() for f in folder.rglob("*") if f.is_file())
    with archive.writing(file) as zipped:
        with snapshot():
            taken, migrations = timezone.now(), tables.applied_migrations()
            shapes = tables.dump(apps, zipped)
        for name in studies:
            zipped.write(folder / name, f"studies/{name}")
        key = str(settings.SECRET_KEY)
        manifest = Manifest("torbel-backup-1", taken, key, migrations, shapes, studies)
        archive.add_manifest(zipped, manifest)
    return manifest
