"""The ways in: a password, the demo's link, the first account, and an invitation or a reset."""

from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView, PasswordResetConfirmView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from torbel.web.console import access
from torbel.web.console.accounts import changes, first
from torbel.web.console.accounts.forms import SetupForm
from torbel.web.console.login_throttle import Guesser
from torbel.web.console.tokens import redeem


class SignIn(LoginView):
    template_name = "console/sign_in.html"

    def get(self, request: HttpRequest, *arguments: str, **options: Any) -> HttpResponse:
        return redirect("console:setup") if first.is_wanted() else super().get(request)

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
    return redirect("console:session", landing.pk) if landing else redirect("console:studies")


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def setup(request: HttpRequest) -> HttpResponse:
    if not first.is_wanted():
        return _too_late(request)
    initial = {"code": request.GET.get("code", "")}
    form = SetupForm(request.POST or None, initial=initial, label_suffix="")
    if not first.needs_code(request):
        del form.fields["code"]
    elif form.is_bound:
        guesser = Guesser(request, None)
        if not guesser.may_try():
            return guesser.refusal()
        if "code" not in form.errors:
            guesser.was_right()
    if not form.is_valid():
        return render(request, "console/accounts/setup.html", {"form": form})
    user = form.save(commit=False)
    if not first.make(user):
        return _too_late(request)
    login(request, user)
    return redirect(settings.LOGIN_REDIRECT_URL)


def _too_late(request: HttpRequest) -> HttpResponse:
    if request.user.is_authenticated:
        return redirect(settings.LOGIN_REDIRECT_URL)
    messages.warning(request, "This server has its first account already.")
    return redirect("console:sign_in")


class Welcome(PasswordResetConfirmView):
    """Only choosing the password uses the link up, so a chat program's preview does no harm."""

    template_name = "console/accounts/welcome.html"
    post_reset_login = True
    success_url = reverse_lazy(settings.LOGIN_REDIRECT_URL)

    def get_user(self, uidb64: str) -> User | None:
        user = super().get_user(uidb64)
        return user if isinstance(user, User) and changes.link_for(user) else None

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"label_suffix": ""}

    def render_to_response(self, context: dict[str, Any], **options: Any) -> HttpResponse:
        return super().render_to_response(context, status=200 if self.validlink else 410)
