from argparse import Namespace
from collections.abc import Iterator

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.payments import by_hand
from torbel.payments.accounts import Account
from torbel.recruiters import paying
from torbel.recruiters.paying import Preview
from torbel.recruiters.registry import recruiter_for
from torbel.storage.models import Session
from torbel.studies.money import money
from torbel.studies.payment import NOTHING

_row = "{:>11}  {:<26}{:<13}{:<14}{:>9}  {}".format


class Command(base.Command):
    help = "Pay what a session's people are owed. Without --yes, only show what would be spent."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)
        what = parser.add_mutually_exclusive_group()
        what.add_argument("--yes", action="store_true", help="pay, or list for you to pay")
        what.add_argument(
            "--mark-paid",
            nargs="*",
            type=int,
            metavar="PARTICIPANT",
            help="record that what is in doubt or listed reached them; with no number, all listed",
        )
        what.add_argument(
            "--paid-by-hand",
            nargs="+",
            type=int,
            metavar="PARTICIPANT",
            help="record that you gave these people all that they are owed, in some other way",
        )
        what.add_argument(
            "--mark-unpaid",
            nargs="+",
            type=int,
            metavar="PARTICIPANT",
            help="record that what is in doubt or listed did not reach them, so it is owed again",
        )
        what.add_argument(
            "--unmark",
            nargs="+",
            type=int,
            metavar="PARTICIPANT",
            help="take back their latest mark as paid, so that it is owed again",
        )

    def run(self, options: Namespace) -> None:
        session, author = base.find_session(options.session), base.author()
        trouble = paying.pay(session, author) if options.yes else paying.look(session, True)
        if options.mark_paid is not None:
            # Only what is unsettled: the rest of their pay may still be for the recruiter to send.
            unsettled = [a for a in _named(session, options.mark_paid) if a.open or a.restored]
            if unsettled:
                by_hand.mark_paid(session, _seen(unsettled), author)
            elif not options.mark_paid:
                raise CommandError(
                    "Nobody is listed. Use --yes first, or give the numbers of those in doubt."
                )
        elif options.paid_by_hand:
            accounts = _named(session, options.paid_by_hand)
            if any(account.open for account in accounts):
                raise CommandError("First mark what is listed, sent or in doubt.")
            by_hand.mark_paid(session, _seen(accounts), author)
        elif options.mark_unpaid or options.unmark:
            if trouble:
                raise CommandError(f"Nothing was marked, since it cannot be checked. {trouble}")
            undo = by_hand.unmark if options.unmark else by_hand.mark_unpaid
            undo(session, _seen(_named(session, options.unmark or options.mark_unpaid)), author)
        preview = Preview.of(recruiter_for(session))
        self.report(preview.facts() | {"trouble": trouble}, _lines(preview, options.yes))
        if trouble:
            raise CommandError(trouble)
        if options.yes and (preview.states["in_doubt"] or preview.states["failed"]):
            raise CommandError("Some payments failed, or are in doubt.")


def _named(session: Session, numbers: list[int]) -> list[Account]:
    """With no numbers, those who are listed."""
    accounts = {a.participant.pk: a for a in recruiter_for(session).accounts()}
    if unknown := set(numbers) - accounts.keys():
        raise CommandError(f"This session has no participant {min(unknown)}.")
    return [accounts[number] for number in numbers] or [a for a in accounts.values() if a.listed]


def _seen(accounts: list[Account]) -> dict[int, str]:
    return {account.participant.pk: account.version for account in accounts}


def _unsettled(preview: Preview) -> Iterator[str]:
    troubled = ("in_doubt", "failed", "overpaid")
    steps = [s for s in preview.steps if s.amount or s.note or s.account.state in troubled]
    if steps:
        yield _row("Participant", "Id", "Outcome", "State", "Unpaid", "").rstrip()
    for step in steps:
        account, person = step.account, step.account.participant
        unpaid = money(account.earned - account.paid, preview.recruiter.currency)
        id, note = account.external_id or "(no id)", f"{account.note} {step.note}"
        yield _row(person.pk, id, person.outcome, account.state, unpaid, note).rstrip()


def _lines(preview: Preview, confirmed: bool) -> Iterator[str]:
    recruiter = preview.recruiter
    yield from _unsettled(preview)
    yield from (f"Participant {person}: {flag}" for person, flag in preview.flags.items())
    counts = [f"{count} {state.replace('_', ' ')}" for state, count in preview.states.items()]
    yield f"People: {', '.join(counts) or 'none yet'}."
    paid = sum((step.account.paid for step in preview.steps), NOTHING)
    earned = sum((step.account.earned for step in preview.steps), NOTHING)
    yield f"Paid in all: {money(paid, recruiter.currency)} of {money(earned, recruiter.currency)}."
    if preview.strays:
        yield f"Submitted without arriving here, for you to review: {', '.join(preview.strays)}"
    if preview.to_approve:
        yield from (f"Approve these on {recruiter.name}:", *preview.to_approve)
    if preview.bonus_list:
        yield from ("Pay these, unless you have already:", preview.bonus_list)
    if preview.to_approve or preview.bonus_list:
        yield f"When they are paid, run: torbel pay {recruiter.session.pk} --mark-paid"
    if preview.states["in_doubt"]:
        yield (
            f"Look up those in doubt {recruiter.records}, and then give their numbers to "
            "--mark-paid or --mark-unpaid. They are not sent again until you do."
        )
    if preview.total and not confirmed:
        people = base.counted(len(preview.amounts), "person", "people")
        amount = f"{money(preview.total, recruiter.currency)} for {people}"
        yield (
            f"With --yes, {recruiter.name} would be asked to pay {amount}, and its fees."
            if recruiter.moves_money
            else f"With --yes, {amount} would be listed for you to pay."
        )
