"""Who is owed what, paying them, and settling what is in doubt."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.payments import by_hand
from torbel.payments.accounts import account_of
from torbel.payments.models import Transfer
from torbel.recruiters import paying
from torbel.recruiters.base import look_soon
from torbel.recruiters.models import Listing
from torbel.recruiters.registry import recruiter_for
from torbel.sessions.duplicates import flags
from torbel.sessions.entry import erasures
from torbel.sessions.interventions import Refused
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.web.console import access, paid_marks
from torbel.web.console.forms import AdjustmentForm
from torbel.web.console.payments import Payments
from torbel.web.console.views.guard import form_page, page

# Django refuses a form with over 1,000 fields.
_MOST_DOUBTS_A_PAGE = 500


@form_page
def payments_page(request: HttpRequest, id: str) -> HttpResponse:
    if request.method == "POST":
        Listing.objects.filter(session=access.find_session_to_pay(request, id)).update(audited=None)
        look_soon(id)
        messages.success(request, "A check is asked for. This page updates by itself.")
        return redirect(request.get_full_path())
    session = access.find_session(request, id)
    return _show(request, "page", session, payments=Payments(session, request.GET))


@page
def payments_fragment(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session(request, id)
    return _show(request, "live", session, payments=Payments(session, request.GET))


@form_page
def preview_page(request: HttpRequest, id: str) -> HttpResponse:
    """It never updates itself, so that what is confirmed is what was read."""
    session = access.find_session_to_pay(request, id)
    if request.method != "POST":
        return _show(request, "preview", session, payments=Payments(session))
    with _telling(request):
        paying.order(session, request.user.get_username(), request.POST.get("fingerprint", ""))
        return redirect("console:payments", id)
    return redirect("console:pay", id)


@form_page
def listed_page(request: HttpRequest, id: str) -> HttpResponse:
    """It never updates itself, so that what is marked is what was copied."""
    session = access.find_session_to_pay(request, id)
    if request.method != "POST":
        payments = Payments(session)
        seen = paid_marks.seen_field(step.account for step in payments.listed.steps)
        return _show(request, "listed", session, payments=payments, seen=seen)
    with _telling(request, "They are marked as paid."):
        by_hand.mark_paid(session, paid_marks.seen_in(request), request.user.get_username())
        return redirect("console:payments", id)
    return redirect("console:listed", id)


@form_page
def doubts_page(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session_to_pay(request, id)
    if request.method == "POST":
        _mark(request, id, paid_marks.seen_in(request))
        return redirect(request.path)
    payments = Payments(session)
    shown = payments.in_doubt[:_MOST_DOUBTS_A_PAGE]
    return _show(request, "doubts", session, payments=payments, accounts=shown)


@form_page
def account_page(request: HttpRequest, id: str, person: int) -> HttpResponse:
    session = access.find_session(request, id)
    access.find_participant(session, person)
    form = AdjustmentForm(label_suffix="")
    if request.method == "POST":
        if request.POST.get("action") != "adjust":
            _mark(request, id, {person: request.POST.get("seen", "")})
            return redirect(request.path)
        form = AdjustmentForm(request.POST, label_suffix="")
        if _adjust(request, access.find_session_to_pay(request, id), person, form):
            return redirect(request.path)
    recruiter, account = recruiter_for(session), account_of(person)
    on_its_way = any(transfer.state == Transfer.State.SENT for transfer in account.open)
    return _show(
        request,
        "account",
        session,
        recruiter=recruiter,
        account=account,
        step=recruiter.step(account),
        marked=sum(account.latest_mark.values()),
        flag=flags(session).get(person),
        erasure=erasures(id).filter(participant=person).first(),
        on_its_way=on_its_way and account.state != "in_doubt",
        form=form,
    )


def _mark(request: HttpRequest, id: str, seen: dict[int, str]) -> None:
    author = request.user.get_username()
    match request.POST.get("action"):
        case "paid":
            with _telling(request, "It is marked as paid."):
                by_hand.mark_paid(access.find_session_to_mark(request, id), seen, author)
        case "unpaid":
            with _telling(request, "It is marked as not paid, and is owed again."):
                paid_marks.mark_unpaid(access.find_session_to_pay(request, id), seen, author)
        case "unmark":
            with _telling(request, "The mark is taken back, and that much is owed again."):
                paid_marks.unmark(access.find_session_to_pay(request, id), seen, author)
        case _:
            raise BadRequest("The action must be paid, unpaid, unmark or adjust.")


def _adjust(request: HttpRequest, session: Session, person: int, form: AdjustmentForm) -> bool:
    if not form.is_valid():
        return False
    seen, author = request.POST.get("seen", ""), request.user.get_username()
    try:
        by_hand.adjust(session, person, seen, author=author, **form.cleaned_data)
    except Refused as refusal:
        form.add_error(None, str(refusal))
        return False
    messages.success(request, "The adjustment is in the ledger.")
    return True


@contextmanager
def _telling(request: HttpRequest, success: str = "") -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        messages.warning(request, f"Nothing was done. {refusal}")
    else:
        if success:
            messages.success(request, success)


def _show(request: HttpRequest, name: str, session: Session, **context: object) -> HttpResponse:
    context |= {
        "session": session,
        "currency": design_of(session.pk).study.payment.currency,
        "in_lab": access.in_lab(session),
        "may_pay": access.may_pay(access.researcher(request), session),
    }
    return render(request, f"console/payments/{name}.html", context)
