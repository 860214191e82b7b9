"""Whom a researcher shares a session's study with."""

from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.web.console import access
from torbel.web.console.forms import ShareForm
from torbel.web.console.views.guard import form_page


@form_page
def sharing(request: HttpRequest, id: str) -> HttpResponse:
    user, session = access.researcher(request), access.find_session(request, id)
    if not access.may_share(user, session):
        raise Http404
    shares = access.shares_of(session)
    if "revoke" in request.POST:
        for share in shares.filter(pk=posted_number(request, "revoke")):
            with transaction.atomic():
                share.delete()
                access.unshared.send(None, share=share)
        return redirect("console:sharing", id)
    form = ShareForm(request.POST or None, label_suffix="")
    if form.is_valid():
        access.share(session, user, form.cleaned_data["username"])
        return redirect("console:sharing", id)
    owner = access.owner_of(session)
    context = {"session": session, "form": form, "shares": shares, "owner": owner}
    return render(request, "console/sharing.html", context)


def posted_number(request: HttpRequest, key: str) -> int:
    try:
        return int(request.POST.get(key, ""))
    except ValueError:
        raise Http404 from None
