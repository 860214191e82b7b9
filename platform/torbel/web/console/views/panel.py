"""The panel beside the editor. It opens no session, and calls no model."""

from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from typing import Any

import msgspec
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.urls import reverse

from torbel.engine import GameError
from torbel.engine.language import LANGUAGES
from torbel.history.wording import plain
from torbel.play import page_assets
from torbel.studies.design import Design
from torbel.web import study_files
from torbel.web.console import access, opening
from torbel.web.console.apart import worked_out
from torbel.web.console.models.studies import StoredStudy, StudyVersion
from torbel.web.console.panel.figures import Figures, figures_of
from torbel.web.console.panel.sample import Sample
from torbel.web.console.preview.prompts import schema_of
from torbel.web.console.views.guard import page
from torbel.web.middleware import OWN_ORIGIN, allow_frame
from torbel_agents.player import ModelUnavailable

# How many versions it reads, in search of one that has no problems.
_LOOKS_BACK = 20


@page
def panel_fragment(request: HttpRequest, id: str) -> HttpResponse:
    study, chosen = access.find_study(request, id), request.GET
    context: dict[str, Any] = {"stored": study}
    if version := _last_good(study, chosen.get("shown", "")):
        design = _design(version)
        parts = {str(n): f"{n}. {plain(p.label)}" for n, p in enumerate(design.study.parts, 1)}
        treatment = _one_of(design.cells, chosen.get("treatment"))
        part = _one_of(parts, chosen.get("part"))
        context |= {"version": version, "design": design, "study": design.study}
        context |= {"parts": parts, "treatment": treatment, "part": part}
        try:
            context["sample"] = sample = _sample(version, treatment, int(part))
            context["tab"] = tab = chosen.get("tab", "screen" if sample.screens else "prompt")
            if tab == "prompt":
                context |= _prompt(design, sample, chosen.get("prompt"))
            elif screen := _one_of(sample.screens, chosen.get("screen"), sample.first):
                frame = {**sample.screens[screen], "title": design.study.shown_title}
                context |= {"screen": screen, "frame": msgspec.json.encode(frame).decode()}
        except (GameError, ModelUnavailable) as error:
            context["error"] = error
    return render(request, "console/panel/live.html", context)


@page
def figures_fragment(request: HttpRequest, id: str) -> HttpResponse:
    """Apart from the rest, since the estimate of a long study takes seconds."""
    context: dict[str, Any] = {}
    if version := _last_good(access.find_study(request, id), request.GET.get("shown", "")):
        design = _design(version)
        context |= {"version": version, "design": design, "study": design.study}
        try:
            context["figures"] = _figures(version)
        except GameError as error:
            context["error"] = error
    return render(request, "console/panel/figures.html", context)


@page
def screen_page(request: HttpRequest, id: str) -> HttpResponse:
    """A participant's page with no socket. The panel hands it what to draw."""
    access.find_study(request, id)
    language = _one_of(LANGUAGES, request.GET.get("language"))
    context = {"language": language, **page_assets.for_page(language)}
    return allow_frame(render(request, "console/panel/screen.html", context), [OWN_ORIGIN])


@page
def shown_file(request: HttpRequest, id: str) -> HttpResponse:
    versions, number = access.find_study(request, id).versions, request.GET.get("version", "")
    name = request.GET.get("name", "")
    with suppress(opening.NotOpened, KeyError, ValueError):
        media = _design(get_object_or_404(versions, number=int(number))).media
        return study_files.served(request, name, media[name])
    raise Http404("The study shows no such file.")


def _last_good(study: StoredStudy, shown: str) -> StudyVersion | None:
    """`shown` is the number of the one that the reader has, which saves looking for it."""
    versions = study.versions.order_by("-number")
    with suppress(ValueError):
        versions = versions.filter(Q(number=study.version) | Q(number=int(shown)))
    for version in versions[:_LOOKS_BACK]:
        with suppress(opening.NotOpened):
            _design(version)
            return version
    return None


def _one_of(names: Iterable[str], *wanted: str | None) -> str:
    """An edit may have removed what was chosen."""
    names = list(names)
    return next((name for name in (*wanted, *names) if name and name in names), "")


def _prompt(design: Design, sample: Sample, wanted: str | None) -> dict[str, Any]:
    if not (name := _one_of(sample.prompts, wanted)):
        return {}
    from torbel_agents.unsent import first_call  # Slow to import.

    unsent = sample.prompts[name]
    call = first_call(unsent.agent, unsent.prompt, unsent.field, design.media)
    return {"prompt": name, "call": call, "schema": schema_of(call)}


# A version never changes, so these are worked out once for all of the reader's choices.
_design = lru_cache(maxsize=8)(opening.read_stored)


@lru_cache(maxsize=8)
def _figures(version: StudyVersion) -> Figures:
    return worked_out(figures_of, _design(version))


@lru_cache(maxsize=8)
def _sample(version: StudyVersion, treatment: str, part: int) -> Sample:
    def link(name: str) -> str:
        query = {"version": version.number, "name": name}
        return reverse("console:panel_file", args=[version.study_id], query=query)

    return Sample(_design(version), treatment, part, link)
