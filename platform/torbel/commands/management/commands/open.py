from argparse import Namespace
from pathlib import Path

from django.core.management.base import CommandParser

from torbel.batch import health
from torbel.commands import base, frozen
from torbel.infra.process import say
from torbel.recruiters.invitations import check_vars
from torbel.sessions.lifecycle import open_session
from torbel.storage.models import Session
from torbel.studies.warnings import analysis_warnings


class Command(base.Command):
    help = "Open a session on the same database as a running server."

    def arguments(self, parser: CommandParser) -> None:
        parser.add_argument("study", type=Path, help=frozen.STUDY_HELP)
        frozen.add_option(parser)
        parser.add_argument(
            "--test", action="store_true", help="leave it out of the balance of treatments"
        )

    def run(self, options: Namespace) -> None:
        design = frozen.chosen_design(options)
        if not options.test:
            check_vars(design, Session.objects.all())
        session = open_session(design, test=options.test)
        for warning in () if options.test else analysis_warnings(design):
            say(f"Warning: {warning}")
        health.sound_alarms(session)
        listed = design.study.participants.from_crowd
        way_in = (
            f"To see its listing and cost, run: torbel recruit {session.pk}"
            if listed
            else f"People join at {session.join_url}"
        )
        if design.study.wave and not (listed or options.test):
            way_in = f"To invite people back, run: torbel recruit {session.pk}"
        self.report(
            {"session": session.pk, "join_url": session.join_url, **frozen.as_json(session)},
            [f"Session {session.pk} is open.", way_in],
        )
