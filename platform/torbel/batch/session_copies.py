"""Stores forks and reproductions: sessions that begin as copies, and have no participants."""

import time
from collections.abc import Mapping, Sequence

from django.db import transaction
from django.utils import timezone

from torbel.engine import events
from torbel.engine.values import ask_of
from torbel.funding.credit import payer_of
from torbel.funding.models import Payer
from torbel.history.fork_source import ForkSource
from torbel.sessions import lifecycle
from torbel.sessions.interventions import Refused
from torbel.storage.logs import Stored, texts
from torbel.storage.models import NOW, Entry, Log, ModelCall, Session, Society, Text
from torbel.studies.design import Design


def open_copy(parent: Session, design: Design, ended: bool, decision: str = "") -> Session:
    """A fork at `decision`, on its society's version, or with none a reproduction."""
    session = Session.objects.create(
        name=parent.name,
        title=parent.title,
        design=design.as_stored(),
        batch=True,
        test=parent.test,
        full=True,
        max_cost=parent.max_cost,
        state=Session.State.ENDED if ended else Session.State.OPEN,
        ended=timezone.now() if ended else None,
        parent=parent,
        forked_at=decision,
        version=1 if decision else parent.version,
    )
    if payer := payer_of(parent.pk):
        Payer.objects.create(session=session, user=payer)
    for amendment in parent.amendments.filter(version__lte=session.version):
        amendment.pk, amendment.session = None, session
        amendment.save()
    return session


def check_stands_alone(society: Society) -> None:
    if society.follows_id or society.chain:
        raise Refused(
            f"Society {society.number} is tied to another's generations, so it cannot be copied."
        )


def add_society(
    session: Session, original: ForkSource, entries: Sequence[Stored], texts: Mapping[str, str]
) -> None:
    """Its log begins with these entries, moved in time so that the last one is now."""
    source, last = original.society, entries[-1]
    over = isinstance(last.event, events.Ended | events.Stopped)
    later, on = time.time() - last.at, session.clock() - last.clock
    answers = {e.event.ask: n for n, e in enumerate(entries, 1) if type(e.event) is events.Answered}
    given = (e.event for e in entries if isinstance(e.event, events.Answered))
    changed = {answer.ask for answer in given if answer.source == "fork"}
    with transaction.atomic():
        _keep_erasure_out(session, original)
        log = Log.objects.create(
            session=session,
            length=len(entries),
            due=None if over else NOW,
            outcome=getattr(last.event, "outcome", ""),
            summary=source.log.summary if over else {},
        )
        Society.objects.create(
            session=session,
            log=log,
            number=source.number,
            treatment=source.treatment,
            people=source.people,
            seated=source.seated,
            version=min(source.version, session.version),
            rereading=source.rereading,
        )
        Entry.objects.bulk_create(
            Entry(
                log=log, sequence=n, at=e.at + later, clock=e.clock + on, event=events.dump(e.event)
            )
            for n, e in enumerate(entries, 1)
        )
        Text.objects.bulk_create(
            Text(log=log, key=key, sequence=answers[ask], body=body)
            for key, body in texts.items()
            if (ask := ask_of(key)) in answers
        )
        # A call may also be for an ask that was withdrawn before its reply came.
        asks = [ask for ask in original.calls if ask not in changed and (over or ask in answers)]
        ModelCall.objects.bulk_create(
            call for ask in asks for call in original.reused_calls(ask, session.pk, log.pk)
        )


def _keep_erasure_out(session: Session, original: ForkSource) -> None:
    """An erasure holds the lock of the first session, and must find every copy of a text."""
    while session.parent:
        session = session.parent
    lifecycle.lock(session.pk)
    if texts(original.society.log_id) != original.texts:
        raise Refused("Someone in this society was erased just now. Try again.")


def copies_of(society: Society, participant: int) -> list[Society]:
    """The society in every fork and reproduction, at any remove."""
    copies = Society.objects.filter(session__parent__isnull=False, number=society.number)
    found = copies.select_related("log", "session").defer("session__design")
    return [copy for copy in found if participant in (copy.seated or ())]
