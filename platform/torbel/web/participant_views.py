"""The way in: a join link leads to a participant's page, which its socket fills."""

import time
from collections import Counter
from functools import lru_cache

from django.conf import settings
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from torbel.engine.language import translate
from torbel.play import page_assets
from torbel.recruiters.pages import TurnedAway
from torbel.recruiters.placeholders import is_placeholder
from torbel.recruiters.registry import recruiter_for
from torbel.sessions.appointments import is_let_in
from torbel.sessions.entry import admit, by_token, door, find_participant, is_erased, new_claim_code
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Session
from torbel.studies.preview import is_preview
from torbel.web import booking_views
from torbel.web.middleware import OWN_ORIGIN, address_of, allow_frame
from torbel.web.notices import worded

_HOUR = 3600


@csrf_exempt  # Anyone with the link may join, so there is no authority to borrow.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, code: str) -> HttpResponse:
    session = _session(join_code=code)
    if session.test and not Session.objects.filter(pk=session.pk).exists():
        raise Http404  # It has been deleted since it was cached.
    recruiter = recruiter_for(session)
    try:
        if arrival := recruiter.read(request.GET):
            _check(request, session, arrival.external_id)
        if known := recruiter.enter(request.GET):
            count_join(request, session.pk)
        response = redirect("play", known.token) if known else _without_id(request, session)
    except TurnedAway as why:
        language = language_of(session.pk)
        label = translate(why.submit.label, language) if why.submit else ""
        words = worded(language, heading=why.heading, text=why.text)
        context = {**words, "detail": why.detail, "submit": why.submit, "label": label}
        response = render(request, "participant/notice.html", context, status=why.status)
    return allow_frame(response, recruiter.frame_origins)


@lru_cache(maxsize=256)
def _session(**key: str) -> Session:
    """With only the columns that never change."""
    return get_object_or_404(Session.objects.only("title", "test", "series"), batch=False, **key)


def _check(request: HttpRequest, session: Session, external_id: str) -> None:
    """What turns an id away, whoever recruited them."""
    if is_placeholder(external_id, request.GET):
        raise TurnedAway.incomplete()
    if not _returning(session, external_id) and too_many_joins(request, session.pk):
        raise _crowded()


def _returning(session: Session, external_id: str) -> Participant | None:
    known = find_participant(session, external_id)
    if known and is_erased(known):
        raise TurnedAway.erased()
    return known


def _crowded() -> TurnedAway:
    text = "Please try again in an hour, or tell the researcher."
    return TurnedAway("Too many people have joined from your network", text, 429)


def _without_id(request: HttpRequest, session: Session) -> HttpResponse:
    cookie = f"torbel_{session.pk}"
    code = request.COOKIES.get(cookie, "")
    # A cookie that was set before an upgrade holds their token.
    if known := _returning(session, code) or session.participants.filter(token=code).first():
        return redirect("play", known.token)
    if design_of(session.pk).study.wave and not session.test:
        raise TurnedAway.unlisted()
    if request.method != "POST":
        text = "First you can read what the study involves, and decide whether to take part."
        return _page(request, "participant/enter.html", session, text=text, start="Start")
    if too_many_joins(request, session.pk):
        raise _crowded()
    count_join(request, session.pk)
    code = new_claim_code()
    recruiter_for(session).note_arrival(code, request.GET)
    with door():
        token = admit(session, code).token
    response = redirect("play", token)
    response.set_cookie(
        cookie,
        code,
        7 * 24 * 3600,
        path=request.path,
        secure=request.is_secure(),
        httponly=True,
        samesite="Lax",
    )
    return response


@never_cache
@require_safe
def play(request: HttpRequest, token: str) -> HttpResponse:
    if (participant := by_token(token)) is None:
        raise Http404
    session = _session(pk=participant.session_id)
    recruiter = recruiter_for(session)
    if not is_let_in(recruiter.study.appointments, participant):
        return booking_views.page(request, participant)
    origins = [OWN_ORIGIN] if is_preview(recruiter.design) else recruiter.frame_origins
    return allow_frame(HttpResponse(_play_page(session)), origins)


@lru_cache(maxsize=256)
def _play_page(session: Session) -> str:
    """It is the same for everyone. What is theirs comes over the socket."""
    text = "Loading. This page needs JavaScript and a recent browser."
    words = worded(language_of(session.pk), text=text)
    assets = page_assets.for_page(words["language"])
    return render_to_string("participant/play.html", {"title": session.title, **words, **assets})


def language_of(session: str) -> str:
    return design_of(session).study.language


def _page(request: HttpRequest, template: str, session: Session, **words: str) -> HttpResponse:
    said = worded(language_of(session.pk), **words)
    return render(request, template, {"title": session.title, **said})


# Each process keeps its own count, by session and address.
def count_join(request: HttpRequest, session: str) -> None:
    _joins_in(time.time() // _HOUR)[session, address_of(request)] += 1


def too_many_joins(request: HttpRequest, session: str) -> bool:
    return _joins_in(time.time() // _HOUR)[session, address_of(request)] >= settings.JOINS_AN_HOUR


@lru_cache(maxsize=1)
def _joins_in(hour: float) -> Counter[tuple[str, str]]:
    return Counter()
