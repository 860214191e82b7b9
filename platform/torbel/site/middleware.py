from collections.abc import Callable, Sequence

from django.http import HttpRequest, HttpResponse, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]

_SOURCES = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'"
POLICY = f"{_SOURCES}; form-action 'self'; frame-ancestors 'none'"


def content_security_policy(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return respond


def allow_frame(response: HttpResponse, origins: Sequence[str]) -> HttpResponse:
    """Let these origins show the page in a frame, and take a form from it."""
    if listed := " ".join(origins):
        policy = f"{_SOURCES}; form-action 'self' {listed}; frame-ancestors {listed}"
        response.headers["Content-Security-Policy"] = policy
        response.xframe_options_exempt = True
    return response
