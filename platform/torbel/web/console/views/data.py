"""The Data page, with its exports and its report."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render

from torbel.infra import limits
from torbel.storage.models import Session
from torbel.web.console import access, data, export_jobs
from torbel.web.console.views.guard import form_page, page


@page
def data_page(request: HttpRequest, id: str) -> HttpResponse:
    return _show(request, access.find_session(request, id))


@page
def export_file(request: HttpRequest, id: str) -> HttpResponseBase:
    session = access.find_session(request, id)
    return _send(request, data.ExportRequest(access.researcher(request), session, request.GET))


@form_page
def report_file(request: HttpRequest, id: str) -> HttpResponseBase:
    user, session = access.researcher(request), access.find_session(request, id)
    given = request.POST or request.GET
    return _send(request, data.ReportRequest(user, session, given, request.FILES))


def _send(request: HttpRequest, asked: data.ExportRequest | data.ReportRequest) -> HttpResponseBase:
    if not asked.is_valid():
        return _show(request, asked.session, [problem for _, problem in asked.problems()], 400)
    try:
        return asked.response()
    except export_jobs.NotMade as error:
        return _show(request, asked.session, [str(error)], error.status)


def _show(
    request: HttpRequest, session: Session, problems: Sequence[str] = (), status: int = 200
) -> HttpResponse:
    user = access.researcher(request)
    context = {
        "session": session,
        "problems": problems,
        "given": request.POST or request.GET,
        "study": data.study_of(user, session),
        "formats": data.FORMATS,
        "baselines": data.BASELINES,
        "may_pay": access.may_pay(user, session),
        "largest": limits.UPLOAD_MB,
        "minutes": export_jobs.SECONDS // 60,
    }
    return render(request, "console/data.html", context, status=status)
