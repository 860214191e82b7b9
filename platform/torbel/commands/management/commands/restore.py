from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.backups.archive import BackupError
from torbel.backups.restore import restore
from torbel.commands import base


class Command(base.Command):
    help = "Fill an empty database, SQLite or PostgreSQL, from a backup."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `torbel backup` wrote")

    def run(self, options: Namespace) -> None:
        try:
            manifest = restore(options.file)
        except BackupError as error:
            raise CommandError(f"{error} Nothing was changed.") from None
        sessions = manifest.tables["live_session"].rows
        self.report(
            {"taken": manifest.taken, "sessions": sessions},
            [
                f"Restored, as of {manifest.taken:%Y-%m-%d %H:%M} UTC. Sessions: {sessions}.",
                "Whoever was unpaid then is in doubt, until their recruiter or you say what they "
                "got since.",
                "Later erasures hold if they are in this TORBEL_HOME's journal.jsonl. If the "
                "backup came from another home and you did not copy that file, make them again.",
            ],
        )
