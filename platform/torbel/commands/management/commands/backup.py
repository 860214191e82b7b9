from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandError, CommandParser

from torbel.backups.archive import BackupError
from torbel.backups.backup import back_up
from torbel.commands import base


class Command(base.Command):
    help = "Write the database, the signing key and the studies folder to one file. Play goes on."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, such as monday.zip")

    def run(self, options: Namespace) -> None:
        try:
            manifest = back_up(options.file)
        except BackupError as error:
            raise CommandError(f"{error} Nothing was written.") from None
        sessions = manifest.tables["live_session"].rows
        self.report(
            {"file": str(options.file), "taken": manifest.taken, "sessions": sessions},
            [
                f"Wrote {options.file}. Sessions: {sessions}.",
                "It holds people's ids and links, so keep it as safe as the database.",
            ],
        )
