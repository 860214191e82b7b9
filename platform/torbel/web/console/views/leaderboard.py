"""The leaderboard of a session, or of its whole study."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from torbel.analysis.ratings.page import context
from torbel.web.console import access
from torbel.web.console.leaderboard import BoardRequest
from torbel.web.console.views.guard import page


@page
def leaderboard_page(request: HttpRequest, id: str) -> HttpResponse:
    user, session = access.researcher(request), access.find_session(request, id)
    asked = BoardRequest(user, session, request.GET)
    board = asked.board()
    shown = {"session": session, "asked": asked, **(context(board) if board else {})}
    return render(request, "console/leaderboard.html", shown, status=200 if board else 400)
