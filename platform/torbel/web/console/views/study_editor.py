"""Making a study in a form. Nothing is kept on the server."""

from pathlib import Path
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify

from torbel.sessions.entry import admit
from torbel.studies.demo import demo_design
from torbel.studies.games import find_game, registered, summary
from torbel.studies.preview import able_bots
from torbel.studies.warnings import warnings
from torbel.web.console import access, opening
from torbel.web.console.study_editor.draft import CONSENT, TREATMENT, Draft, starter_consent
from torbel.web.console.views.guard import form_page, page


@form_page
def games_page(request: HttpRequest) -> HttpResponse:
    if (name := request.POST.get("play")) in registered():
        design, owner = demo_design(name, None, None, Path()), access.researcher(request)
        session = opening.open_test(owner, design)
        return redirect("play", admit(session, "you").token)
    # A title is for players, and may not say what the game is known as.
    games = [
        (name, name.replace("_", " ").capitalize(), summary(name), find_game(name, Path()).players)
        for name in sorted(registered())
    ]
    return render(request, "console/games.html", {"games": games})


@page
def consent_file(request: HttpRequest) -> HttpResponse:
    return _download(CONSENT, starter_consent(), "text/markdown")


@form_page
def make_page(request: HttpRequest, game: str) -> HttpResponse:
    if game not in registered():
        raise Http404("There is no such game.")
    draft, action = Draft(game, request.POST), request.POST.get("action")
    context: dict[str, Any] = {"draft": draft, "sections": draft.filled([])}
    if request.method == "POST":
        try:
            design = draft.read()
            if action == "download":
                name = f"{slugify(design.study.name) or 'study'}.toml"
                return _download(name, draft.toml.encode(), "application/toml")
            if action == "preview":
                owner, bot = access.researcher(request), able_bots(design)[0]
                session = opening.open_preview(owner, design, TREATMENT, 1, bot)
                return redirect("console:play", session.pk)
            opening.vet(design)
            context |= {"valid": True, "warnings": list(warnings(design))}
        except opening.NotOpened as refusal:
            context |= {"refusal": refusal, "sections": draft.filled(refusal.problems)}
    return render(request, "console/make.html", context)


def _download(name: str, content: bytes, kind: str) -> HttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(content, content_type=f"{kind}; charset=utf-8", headers=headers)
