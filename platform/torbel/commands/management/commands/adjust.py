from argparse import ArgumentTypeError, Namespace
from decimal import Decimal, InvalidOperation

from django.core.management.base import CommandError, CommandParser

from torbel.commands import base
from torbel.payments import by_hand
from torbel.payments.accounts import account_of
from torbel.sessions.lifecycle import design_of
from torbel.studies.money import money


class Command(base.Command):
    help = "Add to what a participant has earned, or take off what is still unpaid."

    def arguments(self, parser: CommandParser) -> None:
        base.add_session(parser)
        parser.add_argument("participant", type=int, help="their number, as `pay` shows it")
        parser.add_argument("amount", type=_amount, help="in the study's currency, such as -0.50")
        parser.add_argument("--reason", required=True, help="the participant can read it")

    def run(self, options: Namespace) -> None:
        session, number = base.find_session(options.session), options.participant
        if not session.participants.filter(pk=number).exists():
            raise CommandError(f"This session has no participant {number}.")
        seen = account_of(number).version
        by_hand.adjust(session, number, seen, options.amount, options.reason, base.author())
        payment = design_of(session.pk).study.payment
        earned = account_of(number).earned.quantize(payment.coin)
        self.report(
            {"participant": number, "total": earned},
            [f"Participant {number} has now earned {money(earned, payment.currency)}."],
        )


def _amount(text: str) -> Decimal:
    try:
        return Decimal(text)
    except InvalidOperation:
        raise ArgumentTypeError(f"{text!r} is not an amount, such as 1.50") from None
