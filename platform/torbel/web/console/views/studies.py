"""Listing, uploading, copying, archiving, sharing and downloading stored studies."""

from itertools import count

from django import forms
from django.contrib import messages
from django.core.exceptions import BadRequest
from django.core.paginator import Paginator
from django.db import transaction
from django.http import FileResponse, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.infra import limits
from torbel.web.console import access
from torbel.web.console.forms import ShareForm
from torbel.web.console.studies import importing, listing, store, zips
from torbel.web.console.views.guard import form_page, page

STUDIES_A_PAGE = 25


@page
def study_list(request: HttpRequest) -> HttpResponse:
    visible = access.visible_studies(access.researcher(request))
    search, archived = request.GET.get("search", "").strip()[:200], "archived" in request.GET
    found = listing.matching(visible, search)
    pages = Paginator(found.filter(archived=archived), STUDIES_A_PAGE)
    shown = pages.get_page(request.GET.get("page"))
    context = {
        "has_any": visible.exists(),
        "search": search,
        "archived": archived,
        "current_count": found.filter(archived=False).count(),
        "archived_count": found.filter(archived=True).count(),
        "page": shown,
        "rows": listing.with_sessions(shown),
    }
    return render(request, "console/studies/list.html", context)


@form_page
def upload_page(request: HttpRequest) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        files, paths = request.FILES.getlist("files"), request.POST.get("paths", "").splitlines()
        try:
            study = importing.from_uploads(access.researcher(request), files, paths)
            return redirect("console:edit", study.pk)
        except store.NotStored as error:
            refusal = error
    context = {"refusal": refusal, "largest": limits.UPLOAD_MB}
    return render(request, "console/studies/upload.html", context)


@page
def download(request: HttpRequest, id: str) -> FileResponse:
    study = access.find_study(request, id)
    return zips.download(access.find_version(study, request.GET.get("version")))


class CopyForm(forms.Form):
    name = forms.CharField(label="Name of the copy", max_length=100)


@form_page
def copy_page(request: HttpRequest, id: str) -> HttpResponse:
    user, study = access.researcher(request), access.find_study(request, id)
    taken = set(access.visible_studies(user).values_list("name", flat=True))
    names = (f"{study.name[:85]} (copy{f' {n}' * (n > 1)})" for n in count(1))
    free = next(name for name in names if name not in taken)
    form = CopyForm(request.POST or None, initial={"name": free}, label_suffix="")
    if form.is_valid():
        try:
            made = store.copy(store.latest(study), user, form.cleaned_data["name"])
            return redirect("console:edit", made.pk)
        except store.NotStored as error:
            form.add_error(None, str(error))
    return render(request, "console/studies/copy.html", {"study": study, "form": form})


@form_page
def archive(request: HttpRequest, id: str) -> HttpResponse:
    study = access.find_own_study(request, id)
    if request.method == "POST":
        if (wanted := request.POST.get("archived")) not in ("true", "false"):
            raise BadRequest("Say whether it is to be archived.")
        study.archived = wanted == "true"
        study.save(update_fields=["archived"])
        now = "archived. Its sessions go on as they are" if study.archived else "back in the list"
        messages.success(request, f"“{study.name}” is {now}.")
    return redirect("console:studies")


@form_page
def sharing_page(request: HttpRequest, id: str) -> HttpResponse:
    find = access.find_own_study if request.method == "POST" else access.find_study
    study = find(request, id)
    shares = study.shares.select_related("researcher").order_by("researcher__username")
    if "revoke" in request.POST:
        for share in shares.filter(researcher__username=request.POST.get("revoke")):
            with transaction.atomic():
                share.delete()
                access.unshared.send(None, share=share)
        return redirect("console:study_sharing", id)
    form = ShareForm(request.POST or None, label_suffix="")
    if form.is_valid():
        if (other := form.cleaned_data["username"]) != study.owner:
            study.shares.get_or_create(researcher=other)
        return redirect("console:study_sharing", id)
    may_share = access.owns(access.researcher(request), study)
    context = {"study": study, "shares": shares, "form": form, "may_share": may_share}
    return render(request, "console/studies/sharing.html", context)
