import time
from argparse import Namespace

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.payments.models import LedgerEntry
from torbel.play.matching import groups
from torbel.sessions.interventions import Action, intervene
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Solo


class Command(base.Command):
    help = "Seat nobody new, match those who still wait, and book their bonuses."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)

    def run(self, options: Namespace) -> None:
        session = base.find_session(options.session)
        if not design_of(session.pk).afterwards:
            raise CommandError("Nobody in this session is matched afterwards.")
        bonuses = LedgerEntry.objects.filter(participant__session=session, kind="bonus")
        bonuses = bonuses.filter(participant__solo__state=Solo.State.FINISHED)
        before = bonuses.count()
        if not (session.ended or (session.closes and session.closes <= time.time())):
            intervene(session, Action.SETTLE, base.author())
        groups.settle(session.pk)
        matched = bonuses.count()
        solos = Solo.objects.filter(society__session=session, society__seated__isnull=True)
        playing = solos.filter(state=Solo.State.PLAYING).count()
        waiting = solos.filter(state=Solo.State.FINISHED).exclude(participant=None).count()
        lines = [f"Bonuses booked: {matched - before:,} now, and {matched:,} in all."]
        if playing:
            lines.append(
                f"Players who are still deciding: {playing:,}. People who wait for them: "
                f"{waiting:,}. The server matches each group when they are done."
            )
        lines.append(f"To pay, run: torbel pay {session.pk}")
        counts = {"settled": matched - before, "matched": matched}
        self.report(
            {"session": session.pk, **counts, "playing": playing, "waiting": waiting}, lines
        )
