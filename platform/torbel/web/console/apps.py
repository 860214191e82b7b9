from importlib import import_module

from django.apps import AppConfig


class Console(AppConfig):
    name = "torbel.web.console"

    def ready(self) -> None:
        # A command that erases someone loads no page, and must still reach stored studies.
        import_module("torbel.web.console.studies.erasure")
