from django.apps import AppConfig


class SessionsConfig(AppConfig):
    name = "torbel.sessions"
    # Stored databases and backups name the tables after this.
    label = "participants"
