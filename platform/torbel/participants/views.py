"""The way in: a join link leads to a page whose address is the participant's only credential."""

from functools import lru_cache

from babel import negotiate_locale
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.loader import render_to_string
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_http_methods, require_safe

from torbel.engine.language import ENGLISH, LANGUAGES, translate
from torbel.live.models import Session
from torbel.live.sessions import design_of
from torbel.participants.entry import admit, by_token, door, find_participant, new_claim_code
from torbel.recruiters.base import Recruiter
from torbel.recruiters.choice import recruiter_for
from torbel.recruiters.pages import TurnedAway
from torbel.site.joins import count_join, too_many_joins
from torbel.site.middleware import OWN_ORIGIN, allow_frame
from torbel.studies.preview import is_preview


@csrf_exempt  # Anyone with the link may join, so there is no authority to borrow.
@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def join(request: HttpRequest, code: str) -> HttpResponse:
    session = _session(join_code=code)
    recruiter = recruiter_for(session)
    try:
        if too_many_joins(request, session.pk) and _is_new(request, recruiter):
            raise _crowded()
        if known := recruiter.enter(request.GET):
            count_join(request, session.pk)
        response = redirect("play", known.token) if known else _without_id(request, session)
    except TurnedAway as why:
        language = language_of(session.pk)
        label = translate(why.submit.label, language) if why.submit else ""
        words = _worded(language, heading=why.heading, text=why.text)
        context = {**words, "submit": why.submit, "label": label}
        response = render(request, "participant/notice.html", context, status=why.status)
    return allow_frame(response, recruiter.frame_origins)


@lru_cache(maxsize=256)
def _session(**key: str) -> Session:
    """With only the columns that never change."""
    return get_object_or_404(Session.objects.only("title", "test", "series"), batch=False, **key)


def _is_new(request: HttpRequest, recruiter: Recruiter) -> bool:
    arrival = recruiter.read(request.GET)
    return bool(arrival and not find_participant(recruiter.session, arrival.external_id))


def _crowded() -> TurnedAway:
    text = "Please try again in an hour, or tell the researcher."
    return TurnedAway("Too many people have joined from your network", text, 429)


def _without_id(request: HttpRequest, session: Session) -> HttpResponse:
    cookie = f"torbel_{session.pk}"
    if known := session.participants.filter(token=request.COOKIES.get(cookie, "")).first():
        return redirect("play", known.token)
    if request.method != "POST":
        text = "First you can read what the study involves, and decide whether to take part."
        return _page(request, "participant/enter.html", session, text=text, start="Start")
    if too_many_joins(request, session.pk):
        raise _crowded()
    count_join(request, session.pk)
    with door():
        token = admit(session, new_claim_code()).token
    response = redirect("play", token)
    response.set_cookie(
        cookie,
        token,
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
    origins = [OWN_ORIGIN] if is_preview(recruiter.design) else recruiter.frame_origins
    return allow_frame(HttpResponse(_play_page(session)), origins)


@lru_cache(maxsize=256)
def _play_page(session: Session) -> str:
    """It is the same for everyone. What is theirs comes over the socket."""
    text = "Loading. This page needs JavaScript and a recent browser."
    words = _worded(language_of(session.pk), text=text)
    return render_to_string("participant/play.html", {"title": session.title, **words})


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "Check that you have the whole link, or ask the researcher for a new one."
    language = preferred_language(request)
    return notice(request, "There is nothing at this address", text, 404, language)


def preferred_language(request: HttpRequest) -> str:
    """Where no study is known, the browser's own preference decides."""
    preferred = [tag.strip()[:2] for tag in request.headers.get("Accept-Language", "").split(",")]
    return (negotiate_locale(preferred, LANGUAGES, aliases={}) or ENGLISH).lower()


def notice(
    request: HttpRequest, heading: str, text: str, status: int, language: str = ENGLISH
) -> HttpResponse:
    words = _worded(language, heading=heading, text=text)
    return render(request, "participant/notice.html", words, status=status)


def language_of(session: str) -> str:
    return design_of(session).study.language


def _page(request: HttpRequest, template: str, session: Session, **words: str) -> HttpResponse:
    worded = _worded(language_of(session.pk), **words)
    return render(request, template, {"title": session.title, **worded})


def _worded(language: str, **words: str) -> dict[str, str]:
    return {"language": language} | {key: translate(text, language) for key, text in words.items()}
