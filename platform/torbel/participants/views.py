"""The way in: a join link leads to a page whose address is the participant's only credential."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from torbel.live.models import Session
from torbel.participants.entry import admit

_LONGEST_ID = 200


@csrf_exempt  # Anyone with the link may join, so there is no authority to borrow.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, code: str) -> HttpResponse:
    session = get_object_or_404(Session.objects.defer("design"), join_code=code, batch=False)
    if "id" in request.GET:
        external_id = request.GET["id"].strip()
        if not 0 < len(external_id) <= _LONGEST_ID or not external_id.isprintable():
            text = "The id in this link is missing or damaged. Open the link from your invitation."
            return notice(request, "This link is incomplete", text, 400)
        return redirect("play", admit(session, external_id).token)
    cookie = f"torbel_{session.pk}"
    if known := session.participants.filter(token=request.COOKIES.get(cookie, "")).first():
        return redirect("play", known.token)
    if request.method != "POST":
        return render(request, "participant/enter.html", {"title": session.title})
    token = admit(session, None).token
    response = redirect("play", token)
    response.set_cookie(
        cookie, token, 7 * 24 * 3600, path=request.path, httponly=True, samesite="Lax"
    )
    return response


@never_cache
@require_safe
def play(request: HttpRequest, token: str) -> HttpResponse:
    session = get_object_or_404(Session.objects.only("title"), participants__token=token)
    return render(request, "participant/play.html", {"title": session.title})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "Check that you have the whole link, or ask the researcher for a new one."
    return notice(request, "There is nothing at this address", text, 404)


def notice(request: HttpRequest, heading: str, text: str, status: int) -> HttpResponse:
    return render(
        request, "participant/notice.html", {"heading": heading, "text": text}, status=status
    )
