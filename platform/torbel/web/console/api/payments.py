"""Paying, for scripts."""

from datetime import datetime
from decimal import Decimal
from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from pydantic import StrictInt

from torbel.payments import by_hand
from torbel.payments.models import PayOrder
from torbel.recruiters import paying
from torbel.web.console import access, paid_marks
from torbel.web.console.api.schemas import Input, gives
from torbel.web.console.payments import Payments

router = Router()
_PAYMENTS = "/sessions/{slug:id}/payments"


class Confirmation(Input):
    fingerprint: str


class Seen(Input):
    participant: StrictInt = Field(ge=1, lt=2**31)
    version: str = Field(description="As `GET /payments` gave it for this person.")


class Adjustment(Seen):
    amount: str = Field(pattern=r"^[-+]?[0-9]{1,12}(\.[0-9]{1,4})?$", examples=["-0.50"])
    reason: str = Field(description="The participant can read it.")


class Marking(Input):
    people: list[Seen] = Field(min_length=1, max_length=10_000)

    @property
    def seen(self) -> dict[int, str]:
        return {person.participant: person.version for person in self.people}


class OrderOut(Schema):
    id: int
    author: str
    created: datetime
    done: bool
    trouble: str
    unpaid: dict[int, str] = Field({}, description="Whom it has not paid, by number, and why.")


class AccountOut(Schema):
    participant: int
    external_id: str
    outcome: str
    state: str
    total: str
    paid: str
    approve: str = Field(description="What confirming would pay by approving their submission.")
    bonus: str = Field(description="What confirming would pay besides.")
    note: str
    asks_return: bool = Field(description="Whether confirming would ask them to return it.")
    flag: str = Field(description="Why they may be the same person as another participant.")
    version: str


class PaymentsOut(Schema):
    session: str
    currency: str
    to_pay: str
    fingerprint: str
    states: dict[str, int]
    people: list[AccountOut]
    to_approve: list[str]
    bonus_list: str
    strays: list[str]
    order: OrderOut | None = Field(description="The latest.")


@router.get(_PAYMENTS, response=gives(PaymentsOut))
def preview_payments(request: HttpRequest, id: str) -> dict[str, Any]:
    """What paying would do now. Ids, notes and trouble are empty unless you may pay."""
    session = access.find_session(request, id)
    payments = Payments(session)
    facts: dict[str, Any] = payments.preview.facts()
    order = payments.order and _order_row(payments.order) | {"unpaid": payments.unpaid}
    if access.may_pay(access.researcher(request), session):
        return facts | {"order": order}
    # A recruiter's error can quote an id.
    return facts | {
        "people": [person | {"external_id": "", "note": ""} for person in facts["people"]],
        "to_approve": [],
        "bonus_list": "",
        "strays": [],
        "order": order and order | {"trouble": "", "unpaid": dict.fromkeys(payments.unpaid, "")},
    }


@router.post(f"{_PAYMENTS}/orders", response=gives(OrderOut, 202))
def confirm_payments(request: HttpRequest, id: str, body: Confirmation) -> Status[dict[str, Any]]:
    """Confirm a preview. A worker then pays it, or lists it for you to pay."""
    session = access.find_session_to_pay(request, id)
    order = paying.order(session, request.user.get_username(), body.fingerprint)
    return Status(202, _order_row(order))


@router.post(f"{_PAYMENTS}/adjustments", response=gives(None, 204))
def adjust_pay(request: HttpRequest, id: str, body: Adjustment) -> Status[None]:
    """Add to what a person has earned, or take off what is still unpaid."""
    session, author = access.find_session_to_pay(request, id), request.user.get_username()
    amount = Decimal(body.amount)
    by_hand.adjust(session, body.participant, body.version, amount, body.reason, author)
    return Status(204, None)


@router.post(f"{_PAYMENTS}/paid", response=gives(None, 204))
def mark_paid(request: HttpRequest, id: str, body: Marking) -> Status[None]:
    """What is listed, sent or in doubt did arrive. With none of those, what is owed did."""
    session = access.find_session_to_mark(request, id)
    by_hand.mark_paid(session, body.seen, request.user.get_username())
    return Status(204, None)


@router.post(f"{_PAYMENTS}/unpaid", response=gives(None, 204))
def mark_unpaid(request: HttpRequest, id: str, body: Marking) -> Status[None]:
    """What is listed or in doubt did not arrive. If it did, they will be paid twice."""
    session = access.find_session_to_pay(request, id)
    paid_marks.mark_unpaid(session, body.seen, request.user.get_username())
    return Status(204, None)


@router.post(f"{_PAYMENTS}/unmark", response=gives(None, 204))
def unmark(request: HttpRequest, id: str, body: Marking) -> Status[None]:
    """Take back each one's latest mark as paid, so that it is owed again."""
    paid_marks.unmark(
        access.find_session_to_pay(request, id), body.seen, request.user.get_username()
    )
    return Status(204, None)


def _order_row(order: PayOrder) -> dict[str, Any]:
    return {
        "id": order.pk,
        "author": order.author,
        "created": order.created,
        "done": order.due is None,
        "trouble": order.trouble,
    }
