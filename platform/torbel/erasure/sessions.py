"""Deletes a test session, with all that it stored. No other session can be deleted."""

import time
from typing import Any

from django.db import IntegrityError, OperationalError, models, transaction
from django.db.models import QuerySet

from torbel.payments.models import Deletable
from torbel.recruiters.models import Listing
from torbel.sessions import lifecycle
from torbel.sessions.interventions import Refused
from torbel.storage.models import Log, Session

_PATIENCE_SECONDS = 5
_LOOK_SECONDS = 0.1


def obstacle(session: Session) -> str | None:
    if not session.test:
        return "Only a test session or a preview can be deleted."
    if any(listing.is_published for listing in Listing.objects.filter(session=session)):
        return "This test was published on a recruiter, whose people may be owed money."
    builds_on_it = (
        Session.objects.filter(parent=session),
        Session.objects.filter(societies__follows__session=session),
        Session.objects.filter(participants__earlier__session=session),
    )
    for others in builds_on_it:
        if other := others.exclude(pk=session.pk).values_list("pk", flat=True).first():
            return f"Session {other} builds on this one, and needs it."
    played = session.heartbeat > time.time() - lifecycle.OUTAGE_SECONDS
    if session.batch and played and not session.ended:
        return "A command is playing this session. Try again when it has stopped."
    return None


def delete(session: Session) -> None:
    """Raises `Refused` with the `obstacle`. Servers drop a session once they find its row gone."""
    if reason := obstacle(session):
        raise Refused(reason)
    lifecycle.end(session.pk)
    give_up = time.monotonic() + _PATIENCE_SECONDS
    while not session.batch and _is_winding_up(session) and time.monotonic() < give_up:
        time.sleep(_LOOK_SECONDS)
    try:
        _delete(session)
    except (IntegrityError, OperationalError):  # On PostgreSQL, a server wrote to it just then.
        _delete(session)


def _is_winding_up(session: Session) -> bool:
    """Servers are still stopping its societies, or telling its people."""
    playing = Log.objects.filter(society__session=session, outcome="", length__gt=0, fault="")
    waiting = session.participants.filter(log__length__gt=0, outcome="", log__outcome="")
    return playing.exists() or waiting.exists()


@transaction.atomic
def _delete(session: Session) -> None:
    row = Session.objects.filter(pk=session.pk, test=True)
    if not row.select_for_update().values_list("pk"):
        return
    if reason := obstacle(session):
        raise Refused(reason)
    people = session.participants.values_list("pk", flat=True)
    permits = Deletable.objects.bulk_create(Deletable(participant=person) for person in people)
    _delete_with_dependants(row)
    Deletable.objects.filter(pk__in=[permit.pk for permit in permits]).delete()


def _delete_with_dependants(rows: QuerySet[Any]) -> None:
    """Every table protects its rows, so that nothing else can delete one by accident."""
    for relation in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(relation, models.ForeignObjectRel) and relation.on_delete is models.PROTECT:
            name = relation.field.name
            dependants = relation.field.model._base_manager.filter(**{f"{name}__in": rows})
            if dependants.model is rows.model:
                dependants.update(**{name: None})
            else:
                _delete_with_dependants(dependants)
    rows.delete()
