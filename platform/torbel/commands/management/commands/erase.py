from argparse import Namespace

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.erasure import participants
from torbel.payments.accounts import total
from torbel.sessions.entry import with_id
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.money import money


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
        people = list(participants.expired()) if options.expired else _named(options)
        obstacles = {person.pk: why for person in people if (why := participants.obstacle(person))}
        lines = [f"{_describe(person)} {obstacles.get(person.pk, '')}".strip() for person in people]
        if options.yes and not options.expired:
            for number, why in obstacles.items():
                raise CommandError(f"Participant {number} cannot be erased yet. {why}")
        free = [person for person in people if person.pk not in obstacles]
        for person in free if options.yes else ():
            participants.erase(person, base.author(), all_waves=False)
        allowed = free and (options.expired or not obstacles)
        preview = "Nothing was erased. Add --yes." if allowed else "Nothing was erased."
        closing = f"Erased: {len(free)}." if options.yes else preview
        result = {
            "participants": [person.pk for person in (free if options.yes else people)],
            "held": list(obstacles),
            "erased": options.yes,
        }
        self.report(result, [*lines, closing if people else "Nobody is due."])


def _named(options: Namespace) -> list[Participant]:
    if options.id is None:
        people = list(Participant.objects.filter(pk=options.participant))
    else:
        people = with_id(options.id.strip(), Session.objects.all())
    if not people:
        raise CommandError("There is no such participant. They may have been erased already.")
    return list(dict.fromkeys(each for one in people for each in participants.in_all_waves(one)))


def _describe(person: Participant) -> str:
    entries = list(person.ledger.all())
    earned = money(total(entries), entries[0].currency) if entries else "nothing"
    return f"Participant {person.pk} of session {person.session_id}, who earned {earned}."
