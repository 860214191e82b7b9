"""The leaderboard of a session, or of its whole study."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from torbel.console import access
from torbel.console.leaderboard import BoardRequest
from torbel.console.views.guard import page
from torbel.ratings.page import context


@page
def leaderboard_page(request: HttpRequest, id: str) -> HttpResponse:
    user, session = access.researcher(request), access.find_session(request, id)
    asked = BoardRequest(user, session, request.GET)
    board = asked.board()
    shown = {"session": session, "asked": asked, **(context(board) if board else {})}
    return render(request, "console/leaderboard.html", shown, status=200 if board else 400)
