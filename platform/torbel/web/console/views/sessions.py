"""Listing, opening and watching sessions."""

from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.history.seats import seat_now
from torbel.infra import limits
from torbel.sessions.interventions import Action, Refused, intervene
from torbel.sessions.lifecycle import design_of
from torbel.storage.models import Session
from torbel.studies.preview import is_preview
from torbel.web.console import access, opening
from torbel.web.console.forms import ResumeForm
from torbel.web.console.overview import Overview, with_counts
from torbel.web.console.progress import Standing
from torbel.web.console.society import SocietyReport
from torbel.web.console.views.guard import form_page, page

SESSIONS_A_PAGE = 25


@page
def session_list(request: HttpRequest) -> HttpResponse:
    visible = access.visible_sessions(request.user).select_related("ownership__owner")
    newest_first = visible.defer("design").order_by("-created", "pk")
    shown = Paginator(newest_first, SESSIONS_A_PAGE).get_page(request.GET.get("page"))
    sources = access.sources_of(access.researcher(request), shown)
    rows = [
        (row, sources.get(session.pk))
        for session, row in zip(shown, with_counts(shown), strict=True)
    ]
    return render(request, "console/sessions.html", {"page": shown, "rows": rows})


@form_page
def open_page(request: HttpRequest) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        owner, test = access.researcher(request), "test" in request.POST
        try:
            if "study" in request.POST:
                session = opening.open_from_folder(owner, request.POST.get("study", ""), test)
            else:
                session = opening.open_from_upload(owner, request.FILES.getlist("files"), test)
            return redirect("console:session", session.pk)
        except opening.NotOpened as error:
            refusal = error
    context = {
        "refusal": refusal,
        "studies": opening.study_files(),
        "largest": limits.UPLOAD_MB,
    }
    return render(request, "console/open.html", context)


@form_page
def session_page(request: HttpRequest, id: str) -> HttpResponse:
    overview = Overview(access.find_session(request, id), request.GET)
    session, form = overview.session, ResumeForm(overview)
    if request.method == "POST":
        action = request.POST.get("action", "")
        if action not in (Action.PAUSE, Action.RESUME):
            raise BadRequest("The action must be pause or resume.")
        cap = None
        if action == Action.RESUME and session.state == Session.State.PAUSED:
            form = ResumeForm(overview, request.POST)
            if not form.is_valid():
                return _show(request, "console/session.html", overview, form)
            cap = form.cleaned_data["max_cost"]
        try:
            access.check_may_order(access.researcher(request), session, action, cap)
            intervene(session, action, request.user.get_username(), amount=cap)
        except Refused as refusal:
            messages.warning(request, f"Nothing changed. {refusal}")
        return redirect(request.get_full_path())
    return _show(request, "console/session.html", overview, form)


@page
def session_fragment(request: HttpRequest, id: str) -> HttpResponse:
    overview = Overview(access.find_session(request, id), request.GET)
    return _show(request, "console/session/live.html", overview, ResumeForm(overview))


@page
def society_page(request: HttpRequest, id: str, number: int) -> HttpResponse:
    session = access.find_session(request, id)
    report = SocietyReport(access.find_society(session, number), design_of(id))
    return render(request, "console/society.html", {"session": session, "report": report})


@page
def seat_page(
    request: HttpRequest, id: str, number: int, seat: int, template: str = "console/seat.html"
) -> HttpResponse:
    session = access.find_session(request, id)
    society = access.find_society(session, number)
    context = {
        "session": session,
        "society": society,
        "standing": Standing(society, design_of(id)),
        "sight": seat_now(society, seat),
    }
    return render(request, template, context)


def _show(
    request: HttpRequest, template: str, overview: Overview, form: ResumeForm
) -> HttpResponse:
    user, session = access.researcher(request), overview.session
    context = {
        "session": session,
        "source": access.sources_of(user, [session]).get(session.pk),
        "overview": overview,
        "form": form,
        "is_preview": is_preview(overview.design),
        "may_share": access.may_share(user, session),
    }
    return render(request, template, context)
