"""Finds a session by the id that a researcher typed."""

from torbel.storage.models import Session


class NoSuchSession(Exception):
    pass


def find_session(id: str) -> Session:
    if session := Session.objects.filter(pk=id).first():
        return session
    latest = [f"{s.pk} ({s.name})" for s in Session.objects.order_by("-created")[:5]]
    hint = f"The latest are: {', '.join(latest)}." if latest else "Is TORBEL_HOME right?"
    raise NoSuchSession(f"There is no session {id!r}. {hint}")
