"""What the payment pages show, from stored rows alone."""

from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal
from functools import cached_property
from typing import Any

from django.core.paginator import Page, Paginator

from torbel.payments.accounts import Account, total
from torbel.payments.models import PayOrder, Transfer
from torbel.recruiters.base import Step
from torbel.recruiters.paying import Preview
from torbel.recruiters.registry import recruiter_for
from torbel.storage.models import Session
from torbel.studies.payment import NOTHING
from torbel.web.console.templatetags.console import PAY_STATES

_PEOPLE_A_PAGE = 50
_URGENCY = {state: rank for rank, state in enumerate(PAY_STATES)}


class Payments:
    def __init__(self, session: Session, query: Mapping[str, Any] | None = None) -> None:
        self.recruiter = recruiter_for(session)
        # Read first, so that an order which shows as done has all its transfers below.
        self.order: PayOrder | None = session.pay_orders.order_by("pk").last()
        self.preview = Preview.of(self.recruiter)
        self._query = query or {}

    @property
    def under_way(self) -> bool:
        return self.order is not None and self.order.due is not None

    @cached_property
    def unpaid(self) -> dict[int, str]:
        """Whom the latest order has left unpaid, and why."""
        return self.preview.unpaid(self.order) if self.order else {}

    @property
    def unpaid_by_reason(self) -> dict[str, list[int]]:
        people = defaultdict(list)
        for person, reason in self.unpaid.items():
            people[reason].append(person)
        return dict(people)

    @cached_property
    def in_doubt(self) -> list[Account]:
        return [step.account for step in self.preview.steps if step.account.state == "in_doubt"]

    @cached_property
    def totals(self) -> dict[str, Decimal]:
        accounts = [step.account for step in self.preview.steps]
        restored = sum((account.due for account in accounts if account.restored), NOTHING)
        return {
            "earned": sum((account.earned for account in accounts), NOTHING),
            "paid": sum((account.paid for account in accounts), NOTHING),
            "unconfirmed": total(t for account in accounts for t in account.open) + restored,
            "due": sum((max(account.due, NOTHING) for account in accounts), NOTHING) - restored,
        }

    @cached_property
    def states(self) -> dict[str, int]:
        counts = self.preview.states
        return {state: counts[state] for state in PAY_STATES if counts[state]}

    @property
    def state(self) -> str:
        """The one that the list is filtered by, if any."""
        asked = str(self._query.get("state", ""))
        return asked if asked in PAY_STATES else ""

    @cached_property
    def page(self) -> Page[Step]:
        steps = [step for step in self.preview.steps if self.state in ("", step.account.state)]
        steps.sort(key=self._urgency)
        return Paginator(steps, _PEOPLE_A_PAGE).get_page(self._query.get("page"))

    def _urgency(self, step: Step) -> tuple[int, bool]:
        remarked = step.note or step.account.participant.pk in self.preview.flags
        return _URGENCY[step.account.state], not remarked

    @cached_property
    def payable(self) -> list[Step]:
        return [step for step in self.preview.steps if step.acts]

    @property
    def rewards(self) -> Decimal:
        return sum((step.reward for step in self.payable), NOTHING)

    @property
    def bonuses(self) -> Decimal:
        return sum((step.bonus for step in self.payable), NOTHING)

    @cached_property
    def left_out(self) -> list[Step]:
        """Those who are owed something, and would get nothing now."""
        return [step for step in self.preview.steps if step.account.due > 0 and not step.amount]

    @cached_property
    def listed(self) -> Preview:
        """Only those whom one press may mark as paid, which must settle nothing in doubt."""
        steps = [
            step
            for step in self.preview.steps
            if {transfer.state for transfer in step.account.open} == {Transfer.State.LISTED}
        ]
        return Preview(self.recruiter, steps)

    @property
    def listed_total(self) -> Decimal:
        return total(transfer for step in self.listed.steps for transfer in step.account.open)
