from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.exports.writer import export


class Command(base.Command):
    help = "Write a session's tables. This is safe during play."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("session")
        parser.add_argument("--out", type=Path, required=True, help="a folder for the tables")
        parser.add_argument("--format", choices=["csv"], default="csv")
        parser.add_argument(
            "--identified", action="store_true", help="add payments.csv, with people's outside ids"
        )

    def run(self, options: Namespace) -> None:
        session = base.find_session(options.session)
        files = export(session, options.out, options.identified)
        lines = [f"Wrote {', '.join(files)} to {options.out}"]
        self.report({"session": session.pk, "out": str(options.out), "files": files}, lines)
