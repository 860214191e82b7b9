from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.payments import by_hand
from torbel.sessions.interventions import Refused
from torbel.web.console import access, paid_marks
from torbel.web.console.views.guard import form_page
from torbel.web.lab.board import Board
from torbel.web.lab.pay_sheet import Sheet


@form_page
def sheet_page(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session(request, id)
    if not access.in_lab(session):
        raise Http404("Only a lab's session has a payment sheet.")
    if request.method == "POST":
        try:
            by_hand.mark_paid(session, paid_marks.seen_in(request), request.user.get_username())
        except Refused as refusal:
            messages.warning(request, f"Nothing was marked. {refusal}")
        return redirect("lab:sheet", id)
    board = Board(session)
    context = {
        "session": session,
        "sheet": Sheet(session),
        "currency": board.study.payment.currency,
        "unseated": len(board.unseated),
    }
    return render(request, "lab/sheet.html", context)
