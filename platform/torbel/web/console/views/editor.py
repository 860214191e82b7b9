from dataclasses import asdict

from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse, HttpResponseBadRequest, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST
from pydantic import BaseModel, Field, ValidationError

from torbel.web.console.access import find_study, researcher
from torbel.web.console.editor import saving
from torbel.web.console.editor.edits import Edit, SentPath
from torbel.web.console.editor.page import page as contents
from torbel.web.console.studies import store
from torbel.web.console.views.guard import page


class View(BaseModel):
    """What the page shows, and wants drawn anew."""

    base: int = Field(ge=1, lt=2**31)
    section: str
    rows: list[str] = Field([], max_length=1000)
    # Of what has the focus or is open. The answer says where each is now.
    places: list[SentPath] = Field([], max_length=2000)


class Sent(BaseModel):
    edits: list[Edit] = Field([], max_length=100)
    view: View | None = None


@page
def edit_page(request: HttpRequest, id: str) -> HttpResponse:
    study = find_study(request, id)
    shown = contents(store.latest(study), request.GET.get("section", ""))
    return render(request, "console/editor/page.html", {"study": study, **shown})


@never_cache
@login_required
@require_POST
def save(request: HttpRequest, id: str) -> HttpResponse:
    """An edit has an id of its own, so this needs no one-time form."""
    study = find_study(request, id)
    try:
        sent = Sent.model_validate_json(request.POST.get("sent", ""))
    except ValidationError:
        return HttpResponseBadRequest("This is no edit.", content_type="text/plain")
    upload = b"".join(file.read() for file in request.FILES.getlist("file"))
    results = [saving.save(study, researcher(request), edit, upload) for edit in sent.edits]
    answer: dict[str, object] = {"results": list(map(asdict, results))}
    if view := sent.view:
        latest = store.latest(study)
        shown = {"study": study, **contents(latest, view.section, view.rows)}
        since = saving.Since(view.base, latest)
        answer |= {
            "name": study.name,
            "version": latest.number,
            "places": [since.place(path) for path in view.places],
            "html": render_to_string("console/editor/form.html", shown),
        }
    return JsonResponse(answer)
