from argparse import Namespace

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.site.worker import work


class Command(base.Command):
    help = "Start a Celery worker. With REDIS_URL, model calls and payments need at least one."

    def arguments(self, parser: CommandParser) -> None:
        """It has only the common ones."""

    def run(self, options: Namespace) -> None:
        work(lambda: self.report({"ready": True}, ["The worker is ready."]))
