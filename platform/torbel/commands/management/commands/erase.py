from argparse import Namespace
from decimal import Decimal

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.live.models import Session
from torbel.participants import erasure
from torbel.participants.entry import find_participant
from torbel.participants.models import Participant
from torbel.payments.money import money


class Command(base.Command):
    help = "Erase a person's id and free text. Without --yes, only show who would be erased."

    def arguments(self, parser: CommandParser) -> None:
        who = parser.add_mutually_exclusive_group(required=True)
        who.add_argument("--id", help="their outside id, in every session")
        who.add_argument(
            "--participant", type=int, metavar="NUMBER", help="their number in the export"
        )
        who.add_argument("--expired", action="store_true", help="all who are past retention_days")
        parser.add_argument("--yes", action="store_true", help="do it; this cannot be undone")

    def run(self, options: Namespace) -> None:
        people = list(erasure.expired()) if options.expired else _named(options)
        lines = [_describe(person) for person in people]
        if options.yes:
            for person in people:
                if reason := erasure.obstacle(person):
                    raise CommandError(f"Participant {person.pk} cannot be erased yet. {reason}")
            for person in people:
                erasure.erase(person, base.author())
        closing = (
            "Erased." if options.yes else "Nothing was erased. Pay them first, then add --yes."
        )
        result = {"participants": [person.pk for person in people], "erased": options.yes}
        self.report(result, [*lines, closing if people else "Nobody is due."])


def _named(options: Namespace) -> list[Participant]:
    if options.id is None:
        people = list(Participant.objects.filter(pk=options.participant))
    else:
        found = (find_participant(s, options.id.strip()) for s in Session.objects.defer("design"))
        people = [person for person in found if person]
    if not people:
        raise CommandError("There is no such participant. They may have been erased already.")
    return people


def _describe(person: Participant) -> str:
    entries = list(person.ledger.all())
    total = sum((entry.amount for entry in entries), Decimal(0))
    earned = money(total, entries[0].currency) if entries else "nothing"
    return f"Participant {person.pk} of session {person.session_id}, who earned {earned}."
