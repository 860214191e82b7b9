from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods, require_safe

from torbel.console.access import find_session, visible_sessions
from torbel.console.forms import ResumeForm
from torbel.console.links import redeem
from torbel.console.overview import Overview, with_counts
from torbel.console.society import SocietyReport
from torbel.live import sessions
from torbel.live.models import Session

SESSIONS_A_PAGE = 25


@never_cache
@require_GET
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    user = redeem(secret)
    if user is None:
        return render(request, "console/spent_link.html", status=410)
    login(request, user)
    landing = visible_sessions(request.user).filter(pk=request.GET.get("session", "")).first()
    return redirect("console:session", landing.pk) if landing else redirect("console:sessions")


@never_cache
@login_required
@require_safe
def session_list(request: HttpRequest) -> HttpResponse:
    newest_first = visible_sessions(request.user).defer("design").order_by("-created", "pk")
    page = Paginator(newest_first, SESSIONS_A_PAGE).get_page(request.GET.get("page"))
    return render(request, "console/sessions.html", {"page": page, "rows": with_counts(page)})


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def session_page(request: HttpRequest, id: str) -> HttpResponse:
    overview = Overview(find_session(request, id), request.GET.get("page"))
    form = ResumeForm(overview)
    if request.method == "POST":
        match request.POST.get("action"), overview.session.state:
            case "pause", Session.State.OPEN:
                sessions.pause(id)
            case "resume", Session.State.PAUSED:
                form = ResumeForm(overview, request.POST)
                if form.is_valid():
                    sessions.resume(id, form.cleaned_data["max_cost"])
            case "pause" | "resume", state:
                messages.warning(request, f"Nothing changed: the session was already {state}.")
            case _:
                raise BadRequest("The action must be pause or resume.")
        if not form.errors:
            return redirect(request.get_full_path())
    return _show(request, "console/session.html", overview, form)


@never_cache
@login_required
@require_safe
def session_fragment(request: HttpRequest, id: str) -> HttpResponse:
    overview = Overview(find_session(request, id), request.GET.get("page"))
    return _show(request, "console/session/live.html", overview, ResumeForm(overview))


@never_cache
@login_required
@require_http_methods(["GET", "HEAD", "POST"])
def end(request: HttpRequest, id: str) -> HttpResponse:
    session = find_session(request, id)
    if session.state != Session.State.ENDED:
        if request.method != "POST":
            return render(request, "console/end.html", {"session": session})
        sessions.end(id)
    return redirect("console:session", id)


@never_cache
@login_required
@require_safe
def society_page(request: HttpRequest, id: str, number: int) -> HttpResponse:
    session = find_session(request, id)
    society = get_object_or_404(session.societies.select_related("log"), number=number)
    report = SocietyReport(society, Overview(session).study)
    return render(request, "console/society.html", {"session": session, "report": report})


def _show(
    request: HttpRequest, template: str, overview: Overview, form: ResumeForm
) -> HttpResponse:
    context = {"session": overview.session, "overview": overview, "form": form}
    return render(request, template, context)
