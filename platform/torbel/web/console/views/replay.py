from django.core.exceptions import BadRequest
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from pydantic import ValidationError

from torbel.history.board_frames import BadFrame, trials_of
from torbel.history.step_view import NoDecision, Wanted, step_view
from torbel.play.page_assets import of_games
from torbel.sessions.lifecycle import design_of
from torbel.web.console import access
from torbel.web.console.progress import Standing
from torbel.web.console.views.guard import page


@page
def replay_page(request: HttpRequest, id: str, number: int) -> HttpResponse:
    session = access.find_session(request, id)
    society = access.find_society(session, number)
    try:
        wanted = Wanted.model_validate({k: v for k, v in request.GET.dict().items() if v})
    except ValidationError:
        raise BadRequest("A step, a seat and a round are whole numbers.") from None
    try:
        moment, missed = step_view(society, wanted), ""
    except NoDecision as error:
        moment, missed = step_view(society, Wanted(step=wanted.step, seat=wanted.seat)), str(error)
    standing, place = Standing(society, design_of(session.pk)), moment.place
    levels = (
        ("part", "part", standing.parts > 1),
        ("generation", "generation", place.generations > 1),
        ("play", place.play_word, place.plays > 1 or (place.play and not place.plays)),
        ("round", "round", True),
    )
    context = {
        "session": session,
        "society": society,
        "standing": standing,
        "moment": moment,
        "missed": missed,
        "levels": [(key, word, getattr(place, key)) for key, word, varies in levels if varies],
        "from_seat": "" if moment.seat is None else f"&seat={moment.seat}",
    }
    return render(request, "console/replay.html", context)


@page
def film_page(request: HttpRequest, id: str, number: int) -> HttpResponse:
    session = access.find_session(request, id)
    society = access.find_society(session, number)
    try:
        trials, problem = trials_of(society), ""
    except BadFrame as error:
        trials, problem = [], str(error)
    context = {
        "session": session,
        "society": society,
        "standing": Standing(society, design_of(session.pk)),
        "trials": list(map(vars, trials)),
        "problem": problem,
        "scripts": of_games("tiles.js"),
    }
    return render(request, "console/film.html", context)
