"""Putting a session on its recruiter."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from torbel.recruiters.base import RecruiterError
from torbel.recruiters.recruiting import recruit
from torbel.recruiters.registry import recruiter_for
from torbel.studies.warnings import recruitment_warnings
from torbel.web.console import access
from torbel.web.console.views.guard import form_page

_WAIT_SECONDS = 30


@form_page
def recruit_page(request: HttpRequest, id: str) -> HttpResponse:
    """It never updates itself, so that what is confirmed is what was read."""
    session = access.find_session_to_pay(request, id)
    recruiter, user = recruiter_for(session), access.researcher(request)
    study = access.visible_studies(user).filter(versions__ownerships__session=session).first()
    back = reverse("console:study", args=[study.pk]) if study else None
    back = back or reverse("console:session", args=[id])
    context: dict[str, Any] = {"session": session, "recruiter": recruiter, "back": back}
    try:
        if not access.may_see_invited(user, session):
            raise RecruiterError(
                "Inviting people shows their ids from the earlier wave, which is not yours. Ask "
                "its owner to open this wave, or a superuser to recruit for it."
            )
        if request.method == "POST":
            seen = request.POST.get("terms", "")
            if recruit(session, True, seen=seen, wait_seconds=_WAIT_SECONDS).facts.get("published"):
                messages.success(request, f"The study is published on {recruiter.name}.")
            return redirect(back)
        context["offer"] = recruit(session, False, wait_seconds=_WAIT_SECONDS)
        context["warnings"] = list(recruitment_warnings(recruiter.design))
    except RecruiterError as refusal:
        if request.method == "POST":
            messages.warning(request, str(refusal))
            return redirect("console:recruit", id)
        context["refusal"] = refusal
    return render(request, "console/checklist/recruit.html", context)
