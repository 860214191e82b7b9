"""An administrator's pages: everyone's accounts, and each one's rights."""

from contextlib import nullcontext

from django.contrib import messages
from django.contrib.auth.models import User
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from torbel.funding import allowances, keys
from torbel.funding.models import Allowance, Key
from torbel.sessions.interventions import Refused
from torbel.storage.models import Session
from torbel.web.console import access
from torbel.web.console.accounts import changes
from torbel.web.console.accounts.forms import AllowanceForm, InviteForm
from torbel.web.console.tokens import DEMO
from torbel.web.console.views.guard import form_page


@form_page
def researchers(request: HttpRequest) -> HttpResponse:
    _administrator(request)
    form = InviteForm(request.POST or None, label_suffix="")
    with changes.one_at_a_time() if form.is_bound else nullcontext():
        if form.is_valid():
            form.instance.set_unusable_password()
            return redirect("console:researcher", form.save().pk)
    rows = [_facts(user) for user in User.objects.order_by("-is_active", "username")]
    return render(request, "console/accounts/researchers.html", {"form": form, "rows": rows})


@form_page
def researcher(request: HttpRequest, account: int) -> HttpResponse:
    by, user = _administrator(request), get_object_or_404(User, pk=account)
    if "change" in request.POST:
        try:
            messages.success(request, changes.change(user, request.POST["change"], by))
        except Refused as error:
            messages.warning(request, str(error))
        return redirect("console:researcher", account)
    allowance = allowances.of(user)
    initial = {
        "dollars": f"{allowance.dollars.normalize():f}" if allowance.dollars else "",
        "unlimited": allowance.dollars is None,
        "recruits": allowance.recruits,
    }
    given = request.POST if "dollars" in request.POST else None
    form = AllowanceForm(given, initial=initial, label_suffix="")
    if form.is_valid():
        Allowance.objects.update_or_create(user=user, defaults=form.terms)
        messages.success(request, "The allowance is saved.")
        return redirect("console:researcher", account)
    running = Session.objects.filter(ownership__owner=user, ended=None, test=False)
    context = {"form": form, "link": changes.link_for(user), "running": running.defer("design")}
    return render(request, "console/accounts/researcher.html", _facts(user) | context)


def _administrator(request: HttpRequest) -> User:
    if not request.user.is_superuser:
        raise Http404
    return access.researcher(request)


def _facts(user: User) -> dict[str, object]:
    own = Key.objects.filter(user=user).order_by("service").values_list("service", flat=True)
    return {
        "account": user,
        "is_demo": user.username == DEMO,
        "allowance": allowances.of(user),
        "used": allowances.used(user),
        "keys": [keys.SERVICES[service].name for service in own],
    }
