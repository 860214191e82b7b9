from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from torbel.console.links import redeem
from torbel.live.models import Session


def enter(request: HttpRequest, secret: str) -> HttpResponse:
    if user := redeem(secret):
        login(request, user)
    return redirect("console:sessions")


@login_required
def sessions(request: HttpRequest) -> HttpResponse:
    return render(request, "console/sessions.html", {"sessions": Session.objects.defer("design")})
