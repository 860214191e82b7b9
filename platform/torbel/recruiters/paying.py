"""Paying a session: look, preview, confirm. The command and the console both come through here."""

import csv
import hashlib
import io
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

from django.utils import timezone

from torbel.exports.cells import cell
from torbel.live.interventions import Refused
from torbel.live.models import Session
from torbel.payments.models import PayOrder, Transfer
from torbel.payments.transfers import Kind, Overtaken, State
from torbel.recruiters.base import Recruiter, RecruiterError, Step
from torbel.recruiters.choice import recruiter_for
from torbel.site.locks import Busy, exclusive
from torbel.studies.payment import NOTHING

_LONGEST_WAIT_SECONDS = 1800


@dataclass(frozen=True)
class Preview:
    """What paying would do now, from stored rows alone."""

    recruiter: Recruiter
    steps: list[Step]

    @classmethod
    def of(cls, recruiter: Recruiter) -> "Preview":
        return cls(recruiter, [recruiter.step(account) for account in recruiter.accounts()])

    @property
    def amounts(self) -> dict[str, str]:
        """By participant, what would be sent."""
        paid = (step for step in self.steps if step.amount)
        return {str(step.account.participant.pk): self.text(step.amount) for step in paid}

    @property
    def total(self) -> Decimal:
        return sum((step.amount for step in self.steps), NOTHING)

    @property
    def states(self) -> Counter[str]:
        return Counter(step.account.state for step in self.steps)

    @property
    def fingerprint(self) -> str:
        """A confirmation holds only for the preview that was seen."""
        versions = [step.account.version for step in self.steps if step.amount]
        return hashlib.sha256(repr((self.amounts, versions)).encode()).hexdigest()[:32]

    def listed(self, kind: Transfer.Kind) -> list[tuple[str, str]]:
        """The ids and amounts that the researcher is to pay, and has not yet marked."""
        return [
            (step.account.external_id or str(step.account.participant), self.text(transfer.amount))
            for step in self.steps
            for transfer in step.account.open
            if (transfer.kind, transfer.state) == (kind, State.LISTED)
        ]

    @property
    def to_approve(self) -> list[str]:
        return [id for id, _ in self.listed(Kind.REWARD)]

    @property
    def bonus_list(self) -> str:
        """Lines of `id,amount`, as Prolific's page for bulk bonuses takes them."""
        lines = io.StringIO()
        rows = [(cell(id), amount) for id, amount in self.listed(Kind.BONUS)]
        csv.writer(lines, lineterminator="\n").writerows(rows)
        return lines.getvalue().rstrip("\n")

    @property
    def strays(self) -> list[str]:
        return list(self.recruiter.listing.strays) if self.recruiter.moves_money else []

    def facts(self) -> dict[str, object]:
        return {
            "session": self.recruiter.session.pk,
            "currency": self.recruiter.currency,
            "to_pay": self.text(self.total),
            "fingerprint": self.fingerprint,
            "states": dict(self.states),
            "people": [
                {
                    "participant": step.account.participant.pk,
                    "external_id": step.account.external_id,
                    "outcome": step.account.participant.outcome,
                    "state": step.account.state,
                    "total": self.text(step.account.earned),
                    "paid": self.text(step.account.paid),
                    "approve": self.text(step.reward),
                    "bonus": self.text(step.bonus),
                    "note": f"{step.account.note} {step.note}".strip(),
                    "version": step.account.version,
                }
                for step in self.steps
            ],
            "to_approve": self.to_approve,
            "bonus_list": self.bonus_list,
            "strays": self.strays,
        }

    def text(self, amount: Decimal) -> str:
        return str(amount.quantize(self.recruiter.study.payment.coin))


def look(session: Session, wait_seconds: float = _LONGEST_WAIT_SECONDS) -> str:
    """Reconcile with the recruiter. Returns what went wrong, if anything did."""
    try:
        with exclusive(f"pay-{session.pk}", wait_seconds):
            return reconcile(recruiter_for(session))
    except Busy:
        return "This session is being paid just now."


def reconcile(recruiter: Recruiter) -> str:
    """As `look`, for whoever holds the session's lock."""
    if not recruiter.moves_money:
        return ""
    try:
        recruiter.reconcile()
    except (RecruiterError, Overtaken) as error:
        recruiter.note(trouble=str(error))
    else:
        recruiter.note(trouble="", polled=timezone.now())
    return recruiter.listing.trouble


def pay(session: Session, author: str, confirmed: Mapping[str, str] | None = None) -> str:
    """Pay what is owed, or only the `confirmed` amounts. Returns what went wrong, if anything."""
    try:
        # Payments that run side by side contend for the recruiter's wallet.
        with (
            exclusive("wallet", _LONGEST_WAIT_SECONDS),
            exclusive(f"pay-{session.pk}", _LONGEST_WAIT_SECONDS),
        ):
            return _pay(recruiter_for(session), author, confirmed)
    except Busy:
        return "Another payment has been running for a long time. Nothing was sent."


def _pay(recruiter: Recruiter, author: str, confirmed: Mapping[str, str] | None) -> str:
    if trouble := reconcile(recruiter):
        return f"Nothing was sent. {trouble}"
    preview = Preview.of(recruiter)
    amounts = preview.amounts
    changed = {id for id in amounts if confirmed is not None and confirmed.get(id) != amounts[id]}
    steps = [step for step in preview.steps if str(step.account.participant.pk) not in changed]
    try:
        recruiter.pay(steps, author)
    except (RecruiterError, Overtaken) as error:
        trouble = str(error)
    return " ".join(dict.fromkeys(filter(None, [trouble, reconcile(recruiter)])))


def order(session: Session, author: str, fingerprint: str) -> PayOrder:
    """Confirm a preview, for a worker to pay. Raises `Refused` if it no longer holds."""
    with suppress(Busy), exclusive(f"order-{session.pk}", 10):
        preview = Preview.of(recruiter_for(session))
        if session.pay_orders.filter(due__isnull=False).exists():
            raise Refused("A payment is under way already.")
        if preview.fingerprint != fingerprint:
            raise Refused("What is owed has changed since the preview. Look again.")
        if not preview.amounts:
            raise Refused("Nothing can be paid now.")
        return PayOrder.objects.create(session=session, author=author, amounts=preview.amounts)
    raise Refused("A payment is under way already.")
