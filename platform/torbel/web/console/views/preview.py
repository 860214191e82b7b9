"""Choosing a preview, playing it, and the prompts beside it."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render

from torbel.engine import GameError
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel.studies.preview import SECONDS, able_bots, is_preview, replaced_models
from torbel.web.console import access, opening
from torbel.web.console.models.studies import StudyVersion
from torbel.web.console.preview.prompts import models_of, prompts_for
from torbel.web.console.studies import store
from torbel.web.console.views.guard import form_page, page
from torbel_agents.player import ModelUnavailable

MOST_SEATS = 6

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


@form_page
def stored_preview(request: HttpRequest, id: str) -> HttpResponse:
    study = access.find_study(request, id)
    version = store.latest(study)
    return _choose(request, lambda: opening.read_stored(version), {"stored": study}, version)


def _choose(
    request: HttpRequest,
    read: Callable[[], Design],
    shown: dict[str, Any],
    version: StudyVersion | None = None,
) -> HttpResponse:
    try:
        design = read()
        form = PreviewForm(design, request.POST if request.method == "POST" else None)
        shown |= {"form": form, "name": design.study.name, "minutes": SECONDS // 60}
        if form.is_valid():
            owner = access.researcher(request)
            session = opening.open_preview(owner, design, **form.cleaned_data, version=version)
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
        "replaced": replaced_models(design),
        "source": access.sources_of(access.researcher(request), [session]).get(session.pk),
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


class PreviewForm(forms.Form):
    """Raises `GameError` if the design's games no longer load."""

    def __init__(self, design: Design, data: QueryDict | None) -> None:
        super().__init__(data, label_suffix="")
        self._study = study = design.study
        most = min(MOST_SEATS, max(treatment.size for treatment in study.treatments))
        self.fields["treatment"] = forms.ChoiceField(
            choices=[(t.name, f"{t.name} ({t.size} in a society)") for t in study.treatments]
        )
        self.fields["seats"] = forms.TypedChoiceField(
            label="Seats for you", choices=[(n, n) for n in range(1, most + 1)], coerce=int
        )
        self.fields["bot"] = forms.ChoiceField(
            label="Bot in place of models and other people",
            choices=[(name, name) for name in able_bots(design)],
        )

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if "treatment" in given:
            size = self._study.treatment(given["treatment"]).size
            if given.get("seats", 0) > size:
                self.add_error("seats", f"This treatment has only {size}.")
        return given
