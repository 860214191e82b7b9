"""Choosing a preview, playing it, and the prompts beside it."""

from collections.abc import Callable
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.engine import GameError
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.preview import SECONDS, is_preview
from torbel.web.console import access, opening
from torbel.web.console.preview.form import PreviewForm
from torbel.web.console.preview.prompts import models_of, prompts_for
from torbel.web.console.views.guard import form_page, page
from torbel_agents.player import ModelUnavailable

_CHOOSE = "console/preview/choose.html"


@form_page
def study_preview(request: HttpRequest) -> HttpResponse:
    study = request.GET.get("study", "")
    context = {"studies": opening.study_files(), "study": study}
    if not study:
        return render(request, _CHOOSE, context)
    return _choose(request, lambda: opening.read_from_folder(study), context)


@form_page
def session_preview(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session(request, id)
    if is_preview(design_of(id)):
        return redirect("console:play", id)
    return _choose(request, lambda: design_of(id), {"session": session})


def _choose(
    request: HttpRequest, read: Callable[[], Design], shown: dict[str, Any]
) -> HttpResponse:
    try:
        design = read()
        form = PreviewForm(design, request.POST if request.method == "POST" else None)
        shown |= {"form": form, "name": design.study.name, "minutes": SECONDS // 60}
        if form.is_valid():
            session = opening.open_preview(access.researcher(request), design, **form.cleaned_data)
            return redirect("console:play", session.pk)
    except (opening.NotOpened, GameError) as error:
        shown["refusal"] = error
    return render(request, _CHOOSE, shown)


@page
def play_page(request: HttpRequest, id: str) -> HttpResponse:
    session, design = _find_preview(request, id)
    [treatment] = design.study.treatments
    context = {
        "session": session,
        "treatment": treatment,
        "bots": treatment.size - treatment.people,
        "people": session.participants.order_by("pk")[: treatment.people],
        "models": models_of(design),
    }
    return render(request, "console/preview/play.html", context)


@page
def prompt_fragment(request: HttpRequest, id: str, person: int) -> HttpResponse:
    session, design = _find_preview(request, id)
    participant = access.find_participant(session, person)
    if (agent := models_of(design).get(request.GET.get("model", ""))) is None:
        raise Http404("The study has no such model.")
    context: dict[str, Any] = {"agent": agent, "parts": len(design.study.parts)}
    try:
        context["prompts"] = prompts_for(design, participant, agent)
    except (GameError, ModelUnavailable) as error:
        context["error"] = error
    return render(request, "console/preview/prompt.html", context)


def _find_preview(request: HttpRequest, id: str) -> tuple[Session, Design]:
    """These pages hold participants' own links, which no other session gives away."""
    session = access.find_session(request, id)
    if not is_preview(design := design_of(id)):
        raise Http404("This session is no preview.")
    return session, design
