"""The ratings, for scripts."""

from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Schema
from ninja.errors import ValidationError

from torbel.analysis.ratings.board import Rating
from torbel.web.console import access
from torbel.web.console.api.schemas import gives
from torbel.web.console.leaderboard import BoardRequest

router = Router()


class Wanted(Schema):
    scope: str = "session"
    game: str = ""
    without: list[str] = []
    tolerate: float = 0


class BoardOut(Schema):
    sessions: list[str]
    ratings: list[Rating]
    rated: int
    spoiled: int
    unfinished: int
    unopposed: int
    warnings: list[str]


@router.get("/sessions/{slug:id}/ratings", response=gives(BoardOut))
def ratings(request: HttpRequest, id: str, wanted: Annotated[Wanted, Query()]) -> dict[str, Any]:
    """The agents, best first, and the games that were not rated. The scope is session or study."""
    asked = BoardRequest(access.researcher(request), access.find_session(request, id), request.GET)
    if not (board := asked.board()):
        problems = [(key.replace("__all__", "query"), e[0]) for key, e in asked.errors.items()]
        raise ValidationError([{"loc": [key], "msg": text} for key, text in problems])
    return vars(board) | {"sessions": [session.pk for session in board.sessions]}
