"""Who may see and steer which sessions. Every console page finds its sessions here."""

from django.db.models import QuerySet
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from torbel.live.models import Session


def visible_sessions(request: HttpRequest) -> QuerySet[Session]:
    return Session.objects.all() if request.user.is_superuser else Session.objects.none()


def find_session(request: HttpRequest, id: str) -> Session:
    """A session that is hidden from this researcher looks like one that does not exist."""
    return get_object_or_404(visible_sessions(request), pk=id)
