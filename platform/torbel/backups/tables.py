"""Rows out of one database and into another, in terms that belong to neither."""

from itertools import islice
from typing import Any
from zipfile import ZipFile

from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model

from torbel.backups.archive import Archive, BackupError, Table, add_rows

# The servers of the old place are not those of the new, and the manifest has the key.
_LEFT_OUT = {"live_server", "site_signingkey"}
# Django fills these as it sets a database up. Other rows refer to them by id, so they are replaced.
_BUILT_IN = ["auth_permission", "django_content_type"]
_BATCH = 200


def carried(apps: Apps) -> dict[str, type[Model]]:
    models = {model._meta.db_table: model for model in apps.get_models(include_auto_created=True)}
    return {table: models[table] for table in sorted(models.keys() - _LEFT_OUT)}


def has_data(apps: Apps) -> bool:
    models = (model for table, model in carried(apps).items() if table not in _BUILT_IN)
    return any(model._base_manager.exists() for model in models)


def applied_migrations() -> list[tuple[str, str]]:
    loader = MigrationLoader(connection)
    if loader.applied_migrations.keys() - loader.disk_migrations.keys():
        raise BackupError("A later release of Torbel has set this database up. Use that release.")
    return sorted(loader.applied_migrations)


def dump(apps: Apps, zipped: ZipFile) -> dict[str, Table]:
    connection.settings_dict["DISABLE_SERVER_SIDE_CURSORS"] = False  # So that rows are streamed.
    tables = {}
    for table, model in carried(apps).items():
        fields = _fields(model)
        rows = model._base_manager.order_by().values_list(*(f.attname for f in fields.values()))
        tables[table] = Table(list(fields), add_rows(zipped, table, rows.iterator(_BATCH)))
    return tables


def load(apps: Apps, archive: Archive) -> None:
    """Inside a transaction. It only inserts into the ledger, so the triggers stay in force."""
    models, shapes = carried(apps), archive.manifest.tables
    expected = {table: set(_fields(model)) for table, model in models.items()}
    if expected != {table: set(shape.columns) for table, shape in shapes.items()}:
        raise BackupError("The backup's tables do not match the migrations that it names.")
    quote = connection.ops.quote_name
    with connection.cursor() as cursor:
        for table in _BUILT_IN:
            cursor.execute(f"DELETE FROM {table}")
        for table, model in models.items():
            columns = shapes[table].columns
            fields = [_fields(model)[column] for column in columns]
            # Plain SQL, since the ORM would stamp every row with the time of the restore.
            insert = (
                f"INSERT INTO {quote(table)} ({', '.join(map(quote, columns))}) "
                f"VALUES ({', '.join(['%s'] * len(columns))})"
            )
            rows = (_prepared(fields, row) for row in archive.rows(table))
            while batch := list(islice(rows, _BATCH)):
                cursor.executemany(insert, batch)
        connection.check_constraints()
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)


def _fields(model: type[Model]) -> dict[str, Any]:
    """By column. A composite key has none of its own."""
    return {field.column: field for field in model._meta.local_fields if field.column}


def _prepared(fields: list[Any], row: list[Any]) -> list[Any]:
    pairs = zip(fields, row, strict=True)
    return [field.get_db_prep_save(field.to_python(value), connection) for field, value in pairs]
