from django.apps import AppConfig


class StorageConfig(AppConfig):
    name = "torbel.storage"
    # Stored databases and backups name the tables after this.
    label = "live"
