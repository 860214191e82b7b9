"""Pages that only say something, among them the error pages."""

from babel.core import negotiate_locale
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string

from torbel.engine.language import ENGLISH, LANGUAGES, translate


def bad_request(request: HttpRequest, exception: Exception | None = None) -> HttpResponse:
    text = "Check the address. If you run this server, check that TORBEL_URL names it."
    return notice(request, "This request cannot be read", text, 400)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    text = "Nothing was changed. Go back, reload the page and try again. Cookies must be allowed."
    return notice(request, "This form is out of date", text, 403)


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    text = "Check that you have the whole link, or ask the researcher for a new one."
    return notice(request, "There is nothing at this address", text, 404)


def server_error(request: HttpRequest) -> HttpResponse:
    text = "Please reload this page in a moment."
    return notice(request, "Something went wrong on our side", text, 500)


def notice(request: HttpRequest, heading: str, text: str, status: int) -> HttpResponse:
    """It needs no database."""
    words = worded(preferred_language(request), heading=heading, text=text)
    return HttpResponse(render_to_string("participant/notice.html", words), status=status)


def preferred_language(request: HttpRequest) -> str:
    """Where no study is known, the browser's own preference decides."""
    preferred = [tag.strip()[:2] for tag in request.headers.get("Accept-Language", "").split(",")]
    return (negotiate_locale(preferred, LANGUAGES, aliases={}) or ENGLISH).lower()


def worded(language: str, **words: str) -> dict[str, str]:
    return {"language": language} | {key: translate(text, language) for key, text in words.items()}
