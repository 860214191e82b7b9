"""Researchers: their accounts, their tokens, and whom they share a study with."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.forms import PasswordChangeForm, UserCreationForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.db import transaction
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET

from torbel.web.console import access
from torbel.web.console.forms import ShareForm, TokenForm
from torbel.web.console.login_throttle import Guesser
from torbel.web.console.models.accounts import ApiToken
from torbel.web.console.tokens import make_token, redeem
from torbel.web.console.views.guard import form_page


class SignIn(LoginView):
    template_name = "console/sign_in.html"

    def post(self, request: HttpRequest, *arguments: str, **options: Any) -> HttpResponse:
        form = self.get_form()
        try:  # As the form reads it, so that another spelling buys no more tries.
            username = form.fields["username"].clean(request.POST.get("username"))
        except ValidationError:
            username = ""
        guesser = Guesser(request, username)
        if not guesser.may_try():
            return guesser.refusal()
        if not form.is_valid():
            return self.form_invalid(form)
        guesser.was_right()
        response = self.form_valid(form)
        guesser.remember_browser(response)
        return response


@never_cache
@require_GET
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    guesser = Guesser(request, None)
    if not guesser.may_try():
        return guesser.refusal()
    user = redeem(secret)
    if user is None:
        return render(request, "console/spent_link.html", status=410)
    guesser.was_right()
    login(request, user)
    landing = access.visible_sessions(user).filter(pk=request.GET.get("session", "")).first()
    return redirect("console:session", landing.pk) if landing else redirect("console:sessions")


@form_page
def researchers(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise Http404
    form: UserCreationForm[User] = UserCreationForm(request.POST or None, label_suffix="")
    if form.is_valid():
        messages.success(request, f"{form.save().username} can now sign in.")
        return redirect("console:researchers")
    context = {"form": form, "accounts": User.objects.order_by("username")}
    return render(request, "console/researchers.html", context)


@form_page
def password(request: HttpRequest) -> HttpResponse:
    form = PasswordChangeForm(access.researcher(request), request.POST or None, label_suffix="")
    if form.is_bound:
        guesser = Guesser(request, request.user.get_username())
        if not guesser.may_try():
            return guesser.refusal()
        if "old_password" not in form.errors:
            guesser.was_right()
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        messages.success(request, "Your password is changed.")
        return redirect("console:sessions")
    return render(request, "console/password.html", {"form": form})


@form_page
def tokens(request: HttpRequest) -> HttpResponse:
    user = access.researcher(request)
    own = ApiToken.objects.filter(user=user).order_by("-pk")
    if "revoke" in request.POST:
        if own.filter(pk=_number(request, "revoke")).delete()[0]:
            messages.success(request, "The token no longer works.")
        return redirect("console:tokens")
    form, secret = TokenForm(request.POST or None, label_suffix=""), None
    if form.is_valid():
        # Not by way of a redirect, which would put the token in a cookie or the database.
        secret = make_token(user, form.cleaned_data["name"])
        form = TokenForm(label_suffix="")
    context = {"form": form, "tokens": own, "secret": secret}
    return render(request, "console/tokens.html", context, status=201 if secret else 200)


@form_page
def sharing(request: HttpRequest, id: str) -> HttpResponse:
    user, session = access.researcher(request), access.find_session(request, id)
    if not access.may_share(user, session):
        raise Http404
    shares = access.shares_of(session)
    if "revoke" in request.POST:
        for share in shares.filter(pk=_number(request, "revoke")):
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


def _number(request: HttpRequest, key: str) -> int:
    try:
        return int(request.POST.get(key, ""))
    except ValueError:
        raise Http404 from None
