"""A seat's own address. It shows the participant's page itself, so that the browser never leaves
it, and neither a bookmark nor the Back button leads to an earlier person."""

import re
import time

from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_POST

from torbel.storage.models import unguessable
from torbel.web.lab import wording
from torbel.web.lab.models import CONNECTED_SECONDS, Seat
from torbel.web.lab.seat_claim import Showing, Sight, look, sit_down
from torbel.web.participant_views import play

_COOKIE = "torbel_seat"
_A_YEAR = 365 * 24 * 3600


@csrf_exempt  # The link is the credential, so there is no authority to borrow.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def seat_page(request: HttpRequest, secret: str) -> HttpResponse:
    seat = get_object_or_404(Seat, secret=secret)
    browser = _browser(request) or unguessable()
    response: HttpResponse
    if request.method != "POST":
        response = _draw(request, seat, look(seat, browser))
    else:
        sight = sit_down(seat, browser, take_over=True)
        if "stay" in request.POST:
            response = redirect(seat.path)
        elif sight.participant:  # A program, such as `torbel.client`.
            response = redirect("play", sight.participant.token)
        else:
            response = _draw(request, seat, sight)
            response.status_code = 409
    secure = settings.SESSION_COOKIE_SECURE
    response.set_cookie(
        _COOKIE, browser, _A_YEAR, path=seat.path, secure=secure, httponly=True, samesite="Lax"
    )
    return response


@csrf_exempt
@never_cache
@require_POST
def watch(request: HttpRequest, secret: str) -> HttpResponse:
    """The page's script reports here, which a link preview never does."""
    seat = get_object_or_404(Seat, secret=secret)
    browser = _browser(request)
    sight = look(seat, browser)
    if browser and sight.showing == Showing.FREE:
        sight = sit_down(seat, browser, take_over=False)
    if not sight.participant and time.time() - seat.seen > CONNECTED_SECONDS / 3:
        Seat.objects.filter(pk=seat.pk).update(seen=time.time())
    return JsonResponse({"version": sight.version, "cookies": bool(browser)})


def _browser(request: HttpRequest) -> str:
    cookie = request.COOKIES.get(_COOKIE, "")
    return cookie if re.fullmatch(r"[\w-]{16,32}", cookie, re.ASCII) else ""


def _draw(request: HttpRequest, seat: Seat, sight: Sight) -> HttpResponse:
    context = {"seat": seat, "sight": sight}
    if sight.participant is None:
        words = wording.for_seat(sight.showing, wording.language_at(request, sight.session))
        return render(request, "lab/seat.html", context | words)
    response = play(request, sight.participant.token)
    watcher = render_to_string("lab/watcher.html", context).encode()
    response.content = response.content.replace(b"</head>", watcher + b"</head>", 1)
    return response
