"""Paying a session: look, preview, confirm. The command and the console both come through here."""

import csv
import hashlib
import io
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from functools import cached_property

from django.utils import timezone

from torbel.infra.locks import Busy, exclusive
from torbel.payments.models import PayOrder, Restored, Transfer
from torbel.payments.transfers import Kind, Overtaken, State
from torbel.recruiters.base import Recruiter, RecruiterError, Step
from torbel.recruiters.registry import recruiter_for
from torbel.sessions.duplicates import flags
from torbel.sessions.interventions import Refused
from torbel.storage.models import Session
from torbel.studies.payment import NOTHING

_LONGEST_WAIT_SECONDS = 1800
_BETWEEN_AUDITS = timedelta(days=1)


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
    def returns(self) -> list[int]:
        """Who would be asked to return their submission."""
        return [step.account.participant.pk for step in self.steps if step.asks_return]

    @cached_property
    def flags(self) -> dict[int, str]:
        return flags(self.recruiter.session)

    @property
    def total(self) -> Decimal:
        return sum((step.amount for step in self.steps), NOTHING)

    @property
    def states(self) -> Counter[str]:
        return Counter(step.account.state for step in self.steps)

    @property
    def fingerprint(self) -> str:
        """A confirmation holds only for the preview that was seen."""
        versions = [step.account.version for step in self.steps if step.acts]
        seen = (self.amounts, self.returns, versions)
        return hashlib.sha256(repr(seen).encode()).hexdigest()[:32]

    def unpaid(self, order: PayOrder) -> dict[int, str]:
        """Whom that order was to pay and has not, with the reason."""
        return {
            step.account.participant.pk: (
                f"{step.account.note} {step.note}".strip()
                or order.trouble
                or "What they are owed changed after the preview."
            )
            for step in self.steps
            if order.due is None
            and str(step.account.participant.pk) in order.amounts
            and step.account.state in ("owed", "failed", "in_doubt")
            # A researcher's later adjustment is a new debt.
            and not any(e.created > order.created and not e.wording for e in step.account.entries)
        }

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
        csv.writer(lines, lineterminator="\n").writerows(self.listed(Kind.BONUS))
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
                    "asks_return": step.asks_return,
                    "flag": self.flags.get(step.account.participant.pk, ""),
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


def look(session: Session, thorough: bool, wait_seconds: float = _LONGEST_WAIT_SECONDS) -> str:
    """Reconcile with the recruiter. Returns what went wrong, if anything did."""
    try:
        with exclusive(f"pay-{session.pk}", wait_seconds):
            return reconcile(recruiter_for(session), thorough)
    except Busy:
        return "This session is being paid just now."


def reconcile(recruiter: Recruiter, thorough: bool = False) -> str:
    """As `look`, for whoever holds the session's lock."""
    if not recruiter.moves_money:
        return ""
    now, audited = timezone.now(), recruiter.listing.audited
    thorough = thorough or not audited or audited < now - _BETWEEN_AUDITS
    try:
        recruiter.reconcile(thorough)
    except (RecruiterError, Overtaken) as error:
        recruiter.note(trouble=str(error))
        return str(error)
    if thorough:
        Restored.objects.filter(participant__session=recruiter.session).delete()
        recruiter.note(audited=now)
    recruiter.note(trouble="", polled=timezone.now())
    return ""


def pay(session: Session, author: str, order: PayOrder | None = None) -> str:
    """Pay what is owed, or as much as `order` confirmed. Returns what went wrong, if anything."""
    try:
        # Payments that run side by side contend for the recruiter's wallet.
        with (
            exclusive("wallet", _LONGEST_WAIT_SECONDS),
            exclusive(f"pay-{session.pk}", _LONGEST_WAIT_SECONDS),
        ):
            return _pay(recruiter_for(session), author, order)
    except Busy:
        return "Another payment has been running for a long time. Nothing was sent."


def _pay(recruiter: Recruiter, author: str, order: PayOrder | None) -> str:
    if trouble := reconcile(recruiter, thorough=True):
        return f"Nothing was sent. {trouble}"
    steps = Preview.of(recruiter).steps
    try:
        recruiter.pay([_confirmed(step, order) for step in steps] if order else steps, author)
    except (RecruiterError, Overtaken) as error:
        trouble = str(error)
    return " ".join(dict.fromkeys(filter(None, [trouble, reconcile(recruiter)])))


def _confirmed(step: Step, order: PayOrder) -> Step:
    person = step.account.participant.pk
    return step.within(Decimal(order.amounts.get(str(person), 0)), person in order.returns)


def order(session: Session, author: str, fingerprint: str) -> PayOrder:
    """Confirm a preview, for a worker to pay. Raises `Refused` if it no longer holds."""
    with suppress(Busy), exclusive(f"order-{session.pk}", 10):
        preview = Preview.of(recruiter_for(session))
        if session.pay_orders.filter(due__isnull=False).exists():
            raise Refused("A payment is under way already.")
        if preview.fingerprint != fingerprint:
            raise Refused("What is owed has changed since the preview. Look again.")
        if not any(step.acts for step in preview.steps):
            raise Refused("Nothing can be paid now.")
        return session.pay_orders.create(
            author=author, amounts=preview.amounts, returns=preview.returns
        )
    raise Refused("A payment is under way already.")
