"""A form acts once, however often a double click, a reload or Back sends it.

Django masks the CSRF token anew for each page that it draws, and no form works without that token.
So the token names the page, and together with what was filled in, it is the form's one-time key.
"""

import hashlib
import time
from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from http import HTTPStatus
from typing import Any, cast

from django.conf import settings
from django.contrib import messages
from django.contrib.messages.storage.base import BaseStorage
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import redirect
from django.utils import timezone
from django.utils.crypto import salted_hmac

from torbel.web.console.models.accounts import SentForm

_PATIENCE_SECONDS = 60
_LOOK_SECONDS = 0.05

View = Callable[..., HttpResponseBase]


def once(view: View) -> View:
    """A view that has acted answers with a redirect and no warning, or with 201 Created.

    After any other answer the form may be sent again, so that a refusal is shown, and not lost.
    """

    @wraps(view)
    def respond(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not (key := _key(request)):
            return view(request, **arguments)
        if earlier := _claim(key):
            return _repeated(request, earlier)
        sent, notes = SentForm.objects.filter(key=key), _notes(request)
        before = len(notes)
        try:
            response = view(request, **arguments)
        except Exception:
            sent.delete()
            raise
        if response.status_code == HTTPStatus.CREATED:
            sent.update(led_to=request.get_full_path())
        elif response.status_code == HTTPStatus.FOUND and not _warns(notes, before):
            sent.update(led_to=response["Location"])
        else:
            sent.delete()
        return response

    return respond


def _key(request: HttpRequest) -> str:
    """Empty for a script, which sends the cookie's own token, and so has no page to repeat."""
    token = request.POST.get("csrfmiddlewaretoken")
    if token in (None, request.COOKIES.get(settings.CSRF_COOKIE_NAME)):
        return ""
    files = []
    for field, uploads in request.FILES.lists():
        for upload in cast(list[Any], uploads):
            files.append((field, upload.name, hashlib.sha256(upload.read()).hexdigest()))
            upload.seek(0)
    sent = (request.user.pk, request.get_full_path(), sorted(request.POST.lists()), files)
    return salted_hmac("sent form", repr(sent), algorithm="sha256").hexdigest()


def _claim(key: str) -> SentForm | None:
    """Take the key, or wait for the request that has it, and return what came of that."""
    # Signing in again changes the token, so no older page can be sent.
    expired = timezone.now() - timedelta(seconds=settings.SESSION_COOKIE_AGE)
    SentForm.objects.filter(at__lt=expired).delete()
    while True:
        sent, new = SentForm.objects.get_or_create(key=key)
        if new:
            return None
        if sent.led_to or (timezone.now() - sent.at).total_seconds() > _PATIENCE_SECONDS:
            return sent
        time.sleep(_LOOK_SECONDS)


def _repeated(request: HttpRequest, earlier: SentForm) -> HttpResponseBase:
    if earlier.led_to:
        messages.success(request, "That was done already, so it was not done a second time.")
        return redirect(earlier.led_to)
    messages.warning(
        request, "That form was sent before, and has not finished. See whether it took effect."
    )
    return redirect("console:sessions")


def _notes(request: HttpRequest) -> BaseStorage:
    return cast(BaseStorage, messages.get_messages(request))


def _warns(notes: BaseStorage, before: int) -> bool:
    added = list(notes)[before:]
    notes.used = False  # They are still to be shown.
    return any(note.level >= messages.WARNING for note in added)
