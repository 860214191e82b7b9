"""The way in: a join link leads to a page whose address is the participant's only credential."""

import json
import threading
from functools import lru_cache

from babel import negotiate_locale
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from torbel.engine.language import ENGLISH, LANGUAGES, translate
from torbel.live.models import Session
from torbel.participants.entry import admit, new_claim_code

_LONGEST_ID = 200
# SQLite makes waiting writers poll, so a crowd that arrives at once queues here instead.
_door = threading.Lock()


@csrf_exempt  # Anyone with the link may join, so there is no authority to borrow.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, code: str) -> HttpResponse:
    session = get_object_or_404(Session.objects.defer("design"), join_code=code, batch=False)
    if "id" in request.GET:
        external_id = request.GET["id"].strip()
        if not 0 < len(external_id) <= _LONGEST_ID or not external_id.isprintable():
            text = "The id in this link is missing or damaged. Open the link from your invitation."
            return notice(request, "This link is incomplete", text, 400, language_of(session.pk))
        with _door:
            return redirect("play", admit(session, external_id).token)
    cookie = f"torbel_{session.pk}"
    if known := session.participants.filter(token=request.COOKIES.get(cookie, "")).first():
        return redirect("play", known.token)
    if request.method != "POST":
        text = "First you can read what the study involves, and decide whether to take part."
        return _page(request, "participant/enter.html", session, text=text, start="Start")
    with _door:
        token = admit(session, new_claim_code()).token
    response = redirect("play", token)
    response.set_cookie(
        cookie, token, 7 * 24 * 3600, path=request.path, httponly=True, samesite="Lax"
    )
    return response


@never_cache
@require_safe
def play(request: HttpRequest, token: str) -> HttpResponse:
    session = get_object_or_404(Session.objects.only("title"), participants__token=token)
    text = "Loading. This page needs JavaScript and a recent browser."
    return _page(request, "participant/play.html", session, text=text)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "Check that you have the whole link, or ask the researcher for a new one."
    # No study is known here, so the browser's own preference decides.
    preferred = [tag.strip()[:2] for tag in request.headers.get("Accept-Language", "").split(",")]
    language = (negotiate_locale(preferred, LANGUAGES, aliases={}) or ENGLISH).lower()
    return notice(request, "There is nothing at this address", text, 404, language)


def notice(
    request: HttpRequest, heading: str, text: str, status: int, language: str = ENGLISH
) -> HttpResponse:
    words = _worded(language, heading=heading, text=text)
    return render(request, "participant/notice.html", words, status=status)


@lru_cache(maxsize=1024)
def language_of(session: str) -> str:
    """A design is large, and never changes."""
    design = Session.objects.values_list("design", flat=True).get(pk=session)
    return str(json.loads(design)["study"].get("language", ENGLISH))


def _page(request: HttpRequest, template: str, session: Session, **words: str) -> HttpResponse:
    worded = _worded(language_of(session.pk), **words)
    return render(request, template, {"title": session.title, **worded})


def _worded(language: str, **words: str) -> dict[str, str]:
    return {"language": language} | {key: translate(text, language) for key, text in words.items()}
