from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.sessions.changes import amend
from torbel.studies.reader import read_study


class Command(base.Command):
    help = "Give a running session's new societies the wording that its study has now."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)
        parser.add_argument("study", type=Path, help="its study file, with the wording corrected")

    def run(self, options: Namespace) -> None:
        session = base.find_session(options.session)
        changes = amend(session, read_study(options.study), base.author())
        done = f"New societies get version {session.version}. Those in play finish as they began."
        self.report(
            {"version": session.version, "changes": [change.model_dump() for change in changes]},
            [done, *(f"  {change}" for change in changes)]
            if changes
            else ["Nothing changed. The session has that wording already."],
        )
