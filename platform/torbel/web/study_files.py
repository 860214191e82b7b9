"""Serves a study's pictures, sounds, documents and widgets to its participants."""

import re

from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_safe

from torbel.engine.media import type_of
from torbel.play import page_assets
from torbel.sessions.entry import by_token
from torbel.sessions.lifecycle import design_of
from torbel.sessions.models import Participant
from torbel.storage.models import Society


@require_safe
def file(request: HttpRequest, token: str, name: str) -> HttpResponse:
    """Its name is known only to a page that was shown it."""
    participant = by_token(token)
    media = _media(participant) if participant else {}
    if not (found := next((f for f in media if page_assets.alias(token, f) == name), None)):
        raise Http404
    return served(request, found, media[found])


def served(request: HttpRequest, name: str, content: bytes) -> HttpResponse:
    response = HttpResponse(content_type=type_of(name))
    # Safari plays no sound unless it can ask for it in pieces.
    if piece := re.fullmatch(r"bytes=(\d{1,9})-(\d{0,9})", request.headers.get("Range", "")):
        start, end = int(piece[1]), min(int(piece[2] or len(content)), len(content) - 1)
        if start <= end:
            response["Content-Range"] = f"bytes {start}-{end}/{len(content)}"
            response.status_code, content = 206, content[start : end + 1]
    response.content = content
    response["Accept-Ranges"], response["Cache-Control"] = "bytes", "private, max-age=86400"
    # An SVG file or a document that is opened by itself must run nothing as this site.
    response["Content-Security-Policy"] = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    if type_of(name) == "application/pdf":
        response["Content-Disposition"] = "attachment"
    return response


def _media(person: Participant) -> dict[str, bytes]:
    """Of the version that they arrived in, and of their society's."""
    seated = Society.objects.filter(participants=person.pk).values_list("version", flat=True)
    versions = (design_of(person.session_id, version) for version in (person.version, *seated))
    return {name: content for design in versions for name, content in design.media.items()}
