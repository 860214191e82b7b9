"""Refuses text that no database can store, before any view can try."""

import json
from urllib.parse import unquote_to_bytes

from django.core.exceptions import DisallowedHost, SuspiciousOperation
from django.http import HttpRequest, HttpResponseBase, JsonResponse
from django.http.multipartparser import MultiPartParserError

from torbel.infra import limits
from torbel.recruiters.pages import TurnedAway
from torbel.web.middleware import Handler
from torbel.web.notices import bad_request, notice

_NOT_TEXT = "{} has a NUL character, or is not UTF-8."
# Other sites in a university's domain set cookies here too. Theirs must not keep a person out.
_OUR_COOKIES = ("sessionid", "csrftoken", "messages", "torbel_")


def refuse_broken_text(get_response: Handler) -> Handler:
    def respond(request: HttpRequest) -> HttpResponseBase:
        try:
            request.get_host()
        except DisallowedHost:  # Scanners do this all day, and Django would log a traceback.
            return bad_request(request)
        in_query = not _is_text(unquote_to_bytes(request.META.get("QUERY_STRING", "")))
        fault = _NOT_TEXT.format("The address") if in_query else _fault_in(request)
        if not fault:
            return get_response(request)
        if request.path.startswith("/api/"):
            return JsonResponse({"error": fault, "problems": []}, status=400)
        if in_query and request.path.startswith("/join/"):
            why = TurnedAway.incomplete()
            return notice(request, why.heading, why.text, 400)
        return notice(request, "This request cannot be read", fault, 400)

    return respond


def _fault_in(request: HttpRequest) -> str:
    for name, value in request.COOKIES.items():
        if name.startswith(_OUR_COOKIES) and _was_broken(value):
            return _NOT_TEXT.format("A cookie")
    if request.content_type == "multipart/form-data":
        return _fault_in_parts(request)
    body = request.body
    is_form = request.content_type == "application/x-www-form-urlencoded"
    if not _is_text(unquote_to_bytes(body) if is_form else body):
        return _NOT_TEXT.format("The body")
    if limits.too_deep(body):
        return f"Send JSON that is nested at most {limits.NESTING} deep."
    return _NOT_TEXT.format("The body") if _escapes_broken_text(body) else ""


def _fault_in_parts(request: HttpRequest) -> str:
    try:
        fields = [text for name, values in request.POST.lists() for text in (name, *values)]
    except (MultiPartParserError, SuspiciousOperation, LookupError):
        return "The form is damaged, or has too many fields or files."
    return _NOT_TEXT.format("The form") if any(map(_was_broken, fields)) else ""


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _was_broken(decoded: str) -> bool:
    return "\0" in decoded or "\N{REPLACEMENT CHARACTER}" in decoded


def _escapes_broken_text(body: bytes) -> bool:
    """JSON can spell a NUL, or half of a surrogate pair."""
    if b"\\u" not in body:
        return False
    try:
        plain = json.dumps(json.loads(body), ensure_ascii=False).encode()
    except ValueError as error:
        return isinstance(error, UnicodeEncodeError)
    return b"\\u0000" in plain.replace(b"\\\\", b"")
