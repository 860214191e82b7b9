from argparse import Namespace
from decimal import Decimal

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.sessions.interventions import Action, intervene
from torbel.sessions.lifecycle import design_of


class Command(base.Command):
    help = "Add societies to a running session, the same number to every treatment."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)
        add = parser.add_mutually_exclusive_group(required=True).add_argument
        add("--places", type=int, metavar="N", help="enough for at least this many more people")
        add("--societies", type=int, metavar="N", help="this many for each treatment")
        parser.add_argument("--yes", action="store_true", help="needed where a recruiter is paid")

    def run(self, options: Namespace) -> None:
        session = base.find_session(options.session)
        design, before = design_of(session.pk), session.added
        if design.study.participants.from_crowd and not options.yes:
            raise CommandError(
                "The recruiter would offer these places, which costs money. Add --yes."
            )
        by_places = options.places is not None
        action = Action.ADD_PLACES if by_places else Action.ADD_SOCIETIES
        amount = Decimal(options.places if by_places else options.societies)
        intervene(session, action, base.author(), amount=amount)
        session.refresh_from_db(fields=["added"])
        blocks = session.added - before
        societies = base.counted(blocks, "society", "societies")
        places = base.counted(blocks * design.seats, "place", "places")
        self.report(
            {"session": session.pk, "societies": blocks, "places": blocks * design.seats},
            [f"Added {societies} to each treatment, with {places} for people in all."],
        )
