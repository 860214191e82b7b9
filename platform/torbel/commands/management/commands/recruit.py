from argparse import Namespace

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.infra.locks import exclusive
from torbel.recruiters.prolific import webhooks
from torbel.recruiters.prolific.recruiter import Prolific
from torbel.recruiters.registry import recruiter_for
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
        with exclusive(f"pay-{session.pk}", 1800):
            recruiter = recruiter_for(session)
            if not recruiter.study.has_people:
                raise CommandError("This session has no seat for a person.")
            if options.webhook and not (isinstance(recruiter, Prolific) and recruiter.moves_money):
                raise CommandError("--webhook needs a Prolific study, and PROLIFIC_API_TOKEN.")
            if options.webhook:
                recruiter.recruit(confirmed=False)
                hook = [webhooks.subscribe(recruiter.listing.group, options.yes)]
            offer = recruiter.recruit(options.yes)
        warnings = list(recruitment_warnings(recruiter.design))
        self.report(
            {"session": session.pk, **offer.facts, "warnings": warnings},
            [
                *(f"Warning: {warning}" for warning in warnings),
                *(hook if options.webhook else []),
                *offer.lines,
            ],
        )
