"""A researcher's own page: keys, allowance, tokens and password. Each form has its own address."""

from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm
from django.contrib.auth.models import User
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.funding import allowances, keys
from torbel.funding.models import Key
from torbel.web.console import access
from torbel.web.console.accounts.forms import KeyForm, TokenForm
from torbel.web.console.login_throttle import Guesser
from torbel.web.console.models.accounts import ApiToken
from torbel.web.console.tokens import make_token
from torbel.web.console.views.accounts import posted_number
from torbel.web.console.views.guard import form_page
from torbel_agents.keys import UnusableKey


@form_page
def own_keys(request: HttpRequest) -> HttpResponse:
    user = access.researcher(request)
    if service := keys.SERVICES.get(request.POST.get("remove", "")):
        Key.objects.filter(user=user, service=request.POST["remove"]).delete()
        messages.success(request, f"Your {service.name} key is removed.")
        return redirect("console:own_account")
    form = KeyForm(request.POST or None)
    if not form.is_valid():
        return _page(request, key_form=form)
    name = form.cleaned_data["service"]
    keys.store(user, name, form.cleaned_data["key"])
    messages.success(request, f"Your {keys.SERVICES[name].name} key is saved.")
    return redirect("console:own_account")


@form_page
def tokens(request: HttpRequest) -> HttpResponse:
    user = access.researcher(request)
    if "revoke" in request.POST:
        if ApiToken.objects.filter(user=user, pk=posted_number(request, "revoke")).delete()[0]:
            messages.success(request, "The token no longer works.")
        return redirect("console:own_account")
    form = TokenForm(request.POST or None, label_suffix="")
    if not form.is_valid():
        return _page(request, token_form=form)
    # Not by way of a redirect, which would put the token in a cookie or the database.
    return _page(request, make_token(user, form.cleaned_data["name"], form.lifetime))


@form_page
def password(request: HttpRequest) -> HttpResponse:
    form = _password_form(request, bound=True)
    if form.is_bound:
        guesser = Guesser(request, request.user.get_username())
        if not guesser.may_try():
            return guesser.refusal()
        if "old_password" not in form.errors:
            guesser.was_right()
    if not form.is_valid():
        return _page(request, password_form=form)
    update_session_auth_hash(request, form.save())
    messages.success(request, "Your password is changed.")
    return redirect("console:own_account")


def _password_form(request: HttpRequest, bound: bool) -> PasswordChangeForm:
    given = request.POST or None if bound else None
    form = PasswordChangeForm(access.researcher(request), given, label_suffix="")
    del form.fields["old_password"].widget.attrs["autofocus"]
    return form


def _page(request: HttpRequest, secret: str = "", **sent: BaseForm) -> HttpResponse:
    user = access.researcher(request)
    for form in sent.values():
        # The page is long, so it opens at the mistake.
        for name in [name for name in form.fields if name in form.errors][:1]:
            form.fields[name].widget.attrs["autofocus"] = True
    context = {
        "services": [_service(user, name) for name in keys.SERVICES],
        "allowance": allowances.of(user),
        "used": allowances.used(user),
        "left": allowances.left(user),
        "tokens": ApiToken.objects.filter(user=user).order_by("-pk"),
        "secret": secret,
        "token_form": TokenForm(label_suffix=""),
        "password_form": _password_form(request, bound=False),
    }
    status = 201 if secret else 200
    return render(request, "console/accounts/own.html", context | sent, status=status)


def _service(user: User, name: str) -> dict[str, object]:
    entered = Key.objects.filter(user=user, service=name).values_list("entered", flat=True).first()
    facts = {"id": name, "name": keys.SERVICES[name].name, "entered": entered}
    try:
        keys.own_key(user, name)
    except UnusableKey as error:
        return facts | {"trouble": str(error)}
    return {**facts}
