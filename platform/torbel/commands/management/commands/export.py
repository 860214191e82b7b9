from argparse import Namespace
from pathlib import Path
from typing import get_args

from django.core.management.base import CommandParser

from torbel.analysis.exports.writer import Format, export
from torbel.commands import base


class Command(base.Command):
    help = "Write the tables of sessions, with a codebook and a manifest. This is safe during play."

    def arguments(self, parser: CommandParser) -> None:
        base.add_sessions(parser)
        parser.add_argument(
            "--out", type=Path, metavar="DIR", required=True, help="a folder for the tables"
        )
        parser.add_argument(
            "--format", choices=get_args(Format), default="csv", help="of the tables"
        )
        parser.add_argument(
            "--identified", action="store_true", help="add the payments, with people's outside ids"
        )

    def run(self, options: Namespace) -> None:
        sessions = base.chosen_sessions(options)
        files = export(sessions, options.out, options.identified, options.format)
        self.report(
            {
                "session": options.sessions[0],
                "sessions": [session.pk for session in sessions],
                "out": str(options.out),
                "files": files,
            },
            [f"Wrote {len(files)} files to {options.out}. codebook.md explains the tables."],
        )
