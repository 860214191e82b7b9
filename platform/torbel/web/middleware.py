from collections.abc import Callable, Sequence
from ipaddress import IPv6Address, IPv6Network, ip_address

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase

Handler = Callable[[HttpRequest], HttpResponseBase]

OWN_ORIGIN = "'self'"
_SOURCES = "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'"
POLICY = f"{_SOURCES}; form-action 'self'; frame-ancestors 'none'"
# The report is one file, with its styles inside it and no script.
REPORT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"


def content_security_policy(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response.headers.setdefault("Content-Security-Policy", POLICY)
        return response

    return respond


def probes_on_any_host(get_response: Handler) -> Handler:
    """A load balancer or a container's runtime asks by an address that we cannot know."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        if request.path in settings.PROBES:
            request.META["HTTP_HOST"] = "localhost"
        return get_response(request)

    return respond


def address_of(request: HttpRequest) -> str:
    """Each proxy appends its own caller. Whatever comes before those, anyone could have written."""
    forwarded = request.META.get("HTTP_X_FORWARDED_FOR", "").split(",")
    direct: str = request.META.get("REMOTE_ADDR", "")
    given = forwarded[-settings.PROXIES :][0].strip() if settings.PROXIES else ""
    return _network(given) or _network(direct)


def _network(text: str) -> str:
    if text.startswith("[") or text.count(":") == 1:  # Some proxies add the port.
        text = text.rpartition("]" if "]" in text else ":")[0].lstrip("[")
    try:
        address = ip_address(text)
    except ValueError:
        return ""
    if isinstance(address, IPv6Address):
        # One home has a whole /64.
        return str(address.ipv4_mapped or IPv6Network((int(address), 64), strict=False))
    return str(address)


def allow_frame(response: HttpResponse, origins: Sequence[str]) -> HttpResponse:
    """Let these origins show the page in a frame, and take a form from it."""
    if listed := " ".join(origins):
        policy = f"{_SOURCES}; form-action 'self' {listed}; frame-ancestors {listed}"
        response.headers["Content-Security-Policy"] = policy
        response.xframe_options_exempt = True
    return response
