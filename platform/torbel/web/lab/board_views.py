"""The researcher's pages for a session in a room."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from torbel.sessions.interventions import Refused, intervene
from torbel.storage.models import Session
from torbel.web.console.access import (
    find_session_to_mark,
    may_mark_paid,
    researcher,
    visible_sessions,
)
from torbel.web.console.views.guard import form_page, page
from torbel.web.lab import actions, wording
from torbel.web.lab.board import Board
from torbel.web.lab.models import Seat
from torbel.web.lab.pay_sheet import receipts_for
from torbel.web.lab.room_views import visible_rooms


@form_page
def board_page(request: HttpRequest, id: str) -> HttpResponse:
    session = _find(request, id)
    if request.method != "POST":
        return _show(request, "lab/board.html", session)
    try:
        _steer(request, session)
    except actions.Changed as change:
        messages.warning(request, str(change))
        return redirect("lab:start", id)
    except Refused as refusal:
        messages.warning(request, str(refusal))
    return redirect("lab:board", id)


def _steer(request: HttpRequest, session: Session) -> None:
    user = researcher(request)
    author = user.get_username()

    def seat(field: str = "seat") -> Seat:
        return get_object_or_404(Seat, room__session=session, label=request.POST.get(field))

    match action := request.POST.get("action"):
        case "put":
            if not (room := request.POST.get("room", "")).isdecimal():
                raise BadRequest("Say which room.")
            actions.put_in_room(get_object_or_404(visible_rooms(user), pk=room), session)
        case "start" | "start_and_wait":
            seen = request.POST.get("seen", "")
            actions.start(session, author, seen, wait_for_more=action == "start_and_wait")
        case "pause" | "resume":
            intervene(session, action, author)
        case "no_show":
            actions.mark_no_show(session, seat(), author)
        case "clear":
            actions.clear_seat(session, seat(), author)
        case "move":
            actions.move(session, seat(), seat("to"), author)
        case _:
            raise BadRequest("There is no such action.")


@page
def part(request: HttpRequest, id: str, template: str) -> HttpResponse:
    """The board's live part, or a page that confirms one of its actions."""
    return _show(request, template, _find(request, id))


@page
def receipts(request: HttpRequest, id: str) -> HttpResponse:
    # A receipt's reference is an outside id.
    session = find_session_to_mark(request, id)
    board = Board(session)
    language = board.study.language
    context = {
        "session": session,
        "receipts": receipts_for(session, language),
        "unfinished": board.playing + len(board.unseated),
        "words": wording.for_receipt(language),
        "receipt_language": language,
    }
    return render(request, "lab/receipts.html", context)


def _find(request: HttpRequest, id: str) -> Session:
    return get_object_or_404(visible_sessions(researcher(request)), pk=id, batch=False)


def _show(request: HttpRequest, template: str, session: Session) -> HttpResponse:
    user = researcher(request)
    context = {
        "session": session,
        "board": Board(session),
        "rooms": visible_rooms(user),
        "may_mark_paid": may_mark_paid(user, session),
    }
    return render(request, template, context)
