"""A study's history, the differences between two versions, and going back to one."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.web.console import access
from torbel.web.console.studies import differences, history, store
from torbel.web.console.views.guard import form_page, page

RUNS_A_PAGE = 20


@page
def versions_page(request: HttpRequest, id: str) -> HttpResponse:
    study = access.find_study(request, id)
    shown = Paginator(history.runs(study), RUNS_A_PAGE).get_page(request.GET.get("page"))
    ends = {number for run in shown for number in (run.before, run.last.number)}
    whole = {version.number: version for version in study.versions.filter(number__in=ends)}
    rows = [
        (run, run.before and differences.in_brief(whole[run.before], whole[run.last.number]))
        for run in shown
    ]
    context = {"study": study, "page": shown, "rows": rows}
    return render(request, "console/studies/versions.html", context)


@page
def compare_page(request: HttpRequest, id: str) -> HttpResponse:
    study = access.find_study(request, id)
    try:
        old, new = (access.find_version(study, request.GET.get(key)) for key in ("from", "to"))
    except Http404:
        messages.warning(request, f"Give two versions from 1 to {study.version}.")
        return redirect("console:versions", id)
    context = {"study": study, "old": old, "new": new, "changes": differences.by_line(old, new)}
    return render(request, "console/studies/compare.html", context)


@form_page
def restore_page(request: HttpRequest, id: str, number: int) -> HttpResponse:
    study = access.find_study(request, id)
    version, latest = access.find_version(study, number), store.latest(study)
    if request.method == "POST":
        seen = access.find_version(study, request.POST.get("after", "0"))
        try:
            made = store.restore(version, access.researcher(request), seen.number)
        except (store.Stale, store.NotStored) as error:
            messages.warning(request, f"Nothing was restored. {error}")
            return redirect(request.path)
        messages.success(request, f"Version {number} is restored, as version {made.number}.")
        return redirect("console:versions", id)
    changes = differences.by_line(latest, version)
    context = {"study": study, "old": latest, "new": version, "changes": changes}
    return render(request, "console/studies/restore.html", context)
