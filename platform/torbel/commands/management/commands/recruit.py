from argparse import Namespace

from django.core.management.base import CommandParser

from torbel.commands import base
from torbel.recruiters.recruiting import recruit
from torbel.sessions.lifecycle import design_of
from torbel.studies.warnings import recruitment_warnings


class Command(base.Command):
    help = "Put a session on its recruiter. Without --yes, only show what would be spent."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)
        parser.add_argument("--yes", action="store_true", help="publish it; this spends money")
        parser.add_argument(
            "--webhook", action="store_true", help="also have Prolific send notices to the server"
        )

    def run(self, options: Namespace) -> None:
        session = base.find_session(options.session)
        offer = recruit(session, options.yes, webhook=options.webhook)
        warnings = list(recruitment_warnings(design_of(session.pk)))
        self.report(
            {"session": session.pk, **offer.facts, "warnings": warnings},
            [
                *(f"Warning: {warning}" for warning in warnings),
                *offer.lines,
                *(["To publish it, add --yes."] if offer.awaits_yes else []),
            ],
        )
