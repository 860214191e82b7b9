"""A study's Run tab, the pages that ask before money is spent, and the files that come of it."""

from collections.abc import Callable
from decimal import Decimal
from io import BytesIO
from typing import IO, Any

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import slugify

from torbel.engine import GameError
from torbel.infra.locks import Busy, exclusive
from torbel.sessions.lifecycle import design_of
from torbel.studies.money import unambiguous
from torbel.web.console import access, export_jobs, opening
from torbel.web.console.checklist import jobs, pilots
from torbel.web.console.checklist.jobs import Kind, State
from torbel.web.console.checklist.launch import Launch, launches
from torbel.web.console.checklist.steps import Checklist
from torbel.web.console.forms import dollars_field
from torbel.web.console.models.studies import StoredStudy
from torbel.web.console.overview import with_counts
from torbel.web.console.studies import store
from torbel.web.console.templatetags.console import dollars
from torbel.web.console.views.guard import form_page, page
from torbel.web.middleware import REPORT_POLICY

_SESSIONS_A_PAGE = 25


@form_page
def checklist_page(request: HttpRequest, id: str) -> HttpResponse:
    study = access.find_study(request, id)
    if request.method != "POST":
        return _show(request, "page", study)
    if (job := _number(request.POST.get("stop"))) is not None:
        study.jobs.filter(pk=job).update(told_to_stop=True)
        return redirect("console:study", id)
    if (kind := request.POST.get("start", "")) not in (Kind.REHEARSAL, Kind.FREEZE):
        raise BadRequest("Start a rehearsal or a freeze, or stop a job.")
    try:
        opening.read_stored(version := store.latest(study))
        jobs.start(kind, access.researcher(request), version)
    except (opening.NotOpened, jobs.NotStarted) as refusal:
        messages.warning(request, f"Nothing was started. {refusal}")
    return redirect("console:study", id)


@page
def checklist_fragment(request: HttpRequest, id: str) -> HttpResponse:
    return _show(request, "live", access.find_study(request, id))


def _show(request: HttpRequest, template: str, study: StoredStudy) -> HttpResponse:
    checklist = Checklist(study, access.researcher(request))
    shown = Paginator(checklist.sessions, _SESSIONS_A_PAGE).get_page(request.GET.get("page"))
    context = {"study": study, "checklist": checklist, "page": shown, "rows": with_counts(shown)}
    return render(request, f"console/checklist/{template}.html", context)


@form_page
def launch_page(request: HttpRequest, id: str, kind: str) -> HttpResponse:
    """It acts on the version that it showed, whatever has been edited since."""
    study = access.find_study(request, id)
    if kind not in (Kind.REHEARSAL, Kind.PILOT, Kind.RUN):
        raise Http404("There is no such step.")
    given = request.POST if request.method == "POST" else request.GET
    after = _number(given.get("after"))
    if after not in (None, launches(study)):
        return _done_already(request, id)
    number = _number(given.get("version")) or study.version
    version = get_object_or_404(study.versions, number=number)
    context: dict[str, Any] = {"study": study, "kind": kind, "after": launches(study)}
    try:
        launch = Launch(kind, version)
        launch.check(access.researcher(request))
        form = CapForm(request, launch.usual_cap if launch.design.models else None)
        context |= {"launch": launch, "form": form}
        context["bundle"] = study.bundles.defer("zipped").order_by("pk").last()
        if form.is_valid() and after is not None:
            with exclusive(f"launch-{id}", 60):
                if after != launches(study):
                    return _done_already(request, id)
                launch.begin(access.researcher(request), form.cap)
            return redirect("console:study", id)
    except (opening.NotOpened, jobs.NotStarted, GameError) as refusal:
        context["refusal"] = refusal
    except Busy:
        context["refusal"] = "Someone else is starting this study. Try again."
    return render(request, "console/checklist/launch.html", context)


def _done_already(request: HttpRequest, id: str) -> HttpResponse:
    messages.success(request, "That was started already, so it was not started a second time.")
    return redirect("console:study", id)


@form_page
def resume_page(request: HttpRequest, id: str) -> HttpResponse:
    session = access.find_session_to_pay(request, id)
    version = getattr(getattr(session, "ownership", None), "version", None)
    if not (version and session.batch):
        raise Http404("This session is no run of a study in the console.")
    study = access.find_study(request, version.study_id)
    if session.ended or jobs.running().filter(session=session).exists():
        return _done_already(request, study.pk)
    usual = (session.max_cost or session.spent) if design_of(id).models else None
    form = CapForm(request, usual, above=session.cap_to_exceed)
    if form.is_valid():
        kind = Kind.PILOT if pilots.is_pilot(session, study) else Kind.RUN
        try:
            jobs.start(kind, access.researcher(request), version, form.cap, session)
            return redirect("console:study", study.pk)
        except jobs.NotStarted as refusal:
            form.add_error(None, str(refusal))
    context = {"study": study, "session": session, "form": form}
    return render(request, "console/checklist/resume.html", context)


@page
def bundle_file(request: HttpRequest, id: str, sha256: str) -> HttpResponseBase:
    study = access.find_study(request, id)
    if (bundle := study.bundles.filter(sha256=sha256).first()) is None:
        raise Http404("This study has no such bundle.")
    name = _file_name(study, f"frozen-{sha256[:12]}.zip")
    return FileResponse(BytesIO(bundle.zipped), as_attachment=True, filename=name)


@page
def report_file(request: HttpRequest, id: str) -> HttpResponseBase:
    response = _made(request, id, Kind.REPORT, "report.html", lambda s: export_jobs.report(s, {}))
    if isinstance(response, FileResponse):
        response["Content-Type"] = "text/html; charset=utf-8"
        response["Content-Security-Policy"] = REPORT_POLICY
    return response


@page
def data_file(request: HttpRequest, id: str) -> HttpResponseBase:
    return _made(request, id, Kind.EXPORT, "csv.zip", lambda s: export_jobs.export(s, "csv", False))


def _made(
    request: HttpRequest, id: str, kind: str, ending: str, make: Callable[[list[str]], IO[bytes]]
) -> HttpResponseBase:
    """Over the study's real sessions, whatever it was called when each was opened."""
    study, user = access.find_study(request, id), access.researcher(request)
    checklist = Checklist(study, user)
    try:
        if not checklist.real:
            raise export_jobs.NotMade("This study has no session yet, other than trials.", 409)
        file = make([session.pk for session in checklist.real])
    except export_jobs.NotMade as refusal:
        messages.warning(request, str(refusal))
        return redirect("console:study", id)
    study.jobs.create(kind=kind, state=State.DONE, version=checklist.version, author=user)
    return FileResponse(file, as_attachment=kind == Kind.EXPORT, filename=_file_name(study, ending))


def _file_name(study: StoredStudy, ending: str) -> str:
    return f"{slugify(study.name) or 'torbel'}-{ending}"


def _number(text: str | None) -> int | None:
    if text is not None and not (text.isascii() and text.isdigit() and len(text) < 10):
        raise BadRequest("That is no number.")
    return None if text is None else int(text)


class CapForm(forms.Form):
    """With no `usual` cap, no model plays, and it asks nothing."""

    def __init__(
        self, request: HttpRequest, usual: Decimal | None, above: Decimal = Decimal(0)
    ) -> None:
        super().__init__(request.POST if request.method == "POST" else None, label_suffix="")
        self._above = above
        if usual is not None:
            self.fields["max_cost"] = dollars_field(
                label="Spending cap for models, in US$",
                initial=dollars(usual).replace("$", "").replace(",", ""),
            )

    def clean_max_cost(self) -> Decimal:
        cap: Decimal = self.cleaned_data["max_cost"]
        if self._above and cap <= self._above:
            least = dollars(self._above)
            raise forms.ValidationError(f"Set a cap above {least}, or it would stop again at once.")
        try:
            return unambiguous(cap)
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None

    @property
    def cap(self) -> Decimal | None:
        return self.cleaned_data.get("max_cost")
