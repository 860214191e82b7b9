"""Prolific's notices. Each only brings the next poll forward, so repeats and order do no harm."""

import base64
import hashlib
import hmac
import json
import os

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_POST

from torbel.recruiters.base import Recruiter, RecruiterError, look_soon
from torbel.recruiters.models import Listing, WebhookSecret
from torbel.recruiters.prolific import api

_EVENT = "submission.status.change"


@csrf_exempt  # The signature is its authority.
@require_POST
def receive(request: HttpRequest) -> HttpResponse:
    signed = request.headers.get("X-Prolific-Request-Timestamp", "").encode() + request.body
    given = request.headers.get("X-Prolific-Request-Signature", "").encode()
    secrets = [_own_secret(), *WebhookSecret.objects.values_list("value", flat=True)]
    if not any(secret and hmac.compare_digest(_sign(secret, signed), given) for secret in secrets):
        return HttpResponse("The signature is wrong.\n", content_type="text/plain", status=403)
    for session in _concerned(request.body):
        look_soon(session)
    return HttpResponse(status=200)


def _concerned(notice: bytes) -> list[str]:
    """A notice names no study, so one about someone who never arrived concerns every open one."""
    try:
        submission = str(json.loads(notice)["resource_id"])
    except (ValueError, LookupError, TypeError):
        return []
    watched = Listing.objects.filter(due__isnull=False).values_list("pk", flat=True)
    theirs = watched.filter(session__participants__submission__remote_id=submission)
    return list(theirs or watched.filter(session__ended=None))


def subscribe(prolific: Recruiter, confirmed: bool) -> str:
    """Returns what was done, or would be."""
    service, workspace = api.Api(prolific), prolific.listing.group
    given = _own_secret() and not service.is_own
    needs_secret = not (given or WebhookSecret.objects.filter(pk=workspace).exists())
    replaces = (
        " That replaces the workspace's only webhook secret. If another program uses it, set "
        "PROLIFIC_WEBHOOK_SECRET instead."
    )
    if not confirmed:
        return "Prolific would be asked for webhooks." + (replaces if needs_secret else "")
    if needs_secret:
        made = service.once("POST", "/hooks/secrets/", dict, {"workspace_id": workspace})
        WebhookSecret.objects.update_or_create(pk=workspace, defaults={"value": made["value"]})
    target = settings.TORBEL_URL + reverse("prolific_webhook")
    body = {"workspace_id": workspace, "event_type": _EVENT, "target_url": target}
    response = service.request("POST", "/hooks/subscriptions/", body)
    try:
        id, secret = response.json()["id"], response.headers["X-Hook-Secret"]
    except (ValueError, LookupError, TypeError):
        raise RecruiterError("Prolific's reply about the webhook could not be read.") from None
    service.request("POST", f"/hooks/subscriptions/{id}/", {"secret": secret})
    return f"Prolific now sends its notices to {target}."


def _own_secret() -> str:
    return os.environ.get("PROLIFIC_WEBHOOK_SECRET", "")


def _sign(secret: str, message: bytes) -> bytes:
    return base64.b64encode(hmac.digest(secret.encode(), message, hashlib.sha256))
