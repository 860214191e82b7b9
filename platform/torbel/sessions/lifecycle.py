"""Opening, pausing and ending sessions. Each is a change of rows, which any process may make."""

import logging
import time
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache

import msgspec
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Least
from django.utils import timezone

from torbel.sessions import starting_vars
from torbel.sessions.models import Participant, StartingVars
from torbel.storage.columns import MOST_DOLLARS
from torbel.storage.models import Intervention, Log, ModelCall, Session, Society
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.model_checks import check_models
from torbel_agents.calls import Call

logger = logging.getLogger(__name__)

# A longer silence than this means that no server was up.
OUTAGE_SECONDS = 3.0
NOW = 0.0
# The starter consent form says this.
_PLACEHOLDER = "Replace this text with the form that your ethics board approved"


class NotReady(Exception):
    """Says what a study still needs before real people take part."""


def open_session(
    design: Design,
    batch: bool = False,
    test: bool = False,
    peers: QuerySet[Session] | None = None,
    max_cost: Decimal | None = None,
) -> Session:
    """Check every model first, so that a bad key raises `ModelUnavailable` with nobody seated.

    `peers` are the sessions whose balance of treatments this one may carry on. By default, all.
    `max_cost` takes the place of the study's own.
    """
    earlier = []
    if real := not (batch or test) and design.study.has_people:
        sessions = Session.objects.all() if peers is None else peers
        same_study = sessions.filter(name=design.study.name, test=False, batch=False)
        earlier = list(same_study.order_by("created").values_list("series", "pk"))
        design = design.model_copy(update={"earlier_sessions": len(earlier)})
    dry_run(design)
    if real and _PLACEHOLDER in " ".join(design.consent.split()):
        raise NotReady(
            f"{design.study.participants.consent} is still the starter consent form. Put your own "
            "in its place, or open a test session."
        )
    study = design.study
    cap = study.max_cost if max_cost is None else max_cost
    calls = check_models(design, cap)
    with transaction.atomic():
        session = Session.objects.create(
            name=study.name,
            title=study.shown_title,
            design=design.model_dump_json(),
            batch=batch,
            test=test,
            series=(earlier[0][0] or earlier[0][1]) if earlier else "",
            seating=study.participants.recruiter != "lab",
            full=not study.has_people,
            max_cost=cap,
        )
        treatments = [study.treatment(name) for name in design.assignment()]
        logs = Log.objects.bulk_create(
            Log(session=session, due=None if treatment.people else NOW) for treatment in treatments
        )
        Society.objects.bulk_create(
            Society(
                session=session,
                number=number,
                treatment=treatment.name,
                people=treatment.people,
                log=log,
                seated=None if treatment.people else [],
            )
            for number, (treatment, log) in enumerate(zip(treatments, logs, strict=True), 1)
        )
        record_checks(session, calls)
        starting_vars.store_data(session, design)
    return session


@lru_cache(maxsize=64)
def design_of(session: str) -> Design:
    """A design is large, and never changes."""
    stored = Session.objects.values_list("design", flat=True).get(pk=session)
    return Design.model_validate_json(stored)


def of_study(session: Session, among: QuerySet[Session]) -> QuerySet[Session]:
    """The sessions of the same study. Tests and real sessions are never pooled, and a fork or a
    reproduction is no new observation, so it stands alone."""
    if session.parent_id:
        return among.filter(pk=session.pk)
    same = among.filter(name=session.name, test=session.test, parent=None)
    return same.order_by("created", "pk")


def record_calls(
    session: str, agent: str, calls: Sequence[Call], log: int | None = None, ask: str = ""
) -> None:
    with transaction.atomic(savepoint=False):
        ModelCall.objects.bulk_create(
            ModelCall(
                session_id=session,
                log_id=log,
                ask=ask,
                agent=agent,
                failure=call.failure,
                served_by=call.served_by[:255],
                cost=call.cost and min(call.cost, MOST_DOLLARS),
                call=msgspec.json.encode(call).decode(),
            )
            for call in calls
        )
        if cost := sum(call.cost or 0 for call in calls):
            Session.objects.filter(pk=session).update(spent=Least(F("spent") + cost, MOST_DOLLARS))


def record_checks(session: Session, checks: Sequence[tuple[str, Call]]) -> None:
    for agent, call in checks:
        record_calls(session.pk, agent, [call])
        if call.cost is None and call.worst_cost:
            session.reservations.create(dollars=call.worst_cost, leased_until=0)


def record_edit(society: Society, edit: str) -> None:
    """Put on record that a society is playing on other code than its session was opened with."""
    _, new = Intervention.objects.get_or_create(
        session_id=society.session_id,
        society=society,
        action=Intervention.Action.EDIT,
        text=edit,
        defaults={"author": "server", "done": True},
    )
    if new:
        logger.warning("Session %s, society %s: %s", society.session_id, society.number, edit)


def lock(id: str) -> None:
    """Until the transaction ends, keep others from deciding anything about this session."""
    list(Session.objects.filter(pk=id).select_for_update(no_key=True).values_list("pk"))


def beat(served: QuerySet[Session], outage: bool = False) -> None:
    """Say that these are being served. If they were not, their clocks stood still meanwhile.

    `outage` if that is known, however brief it was.
    """
    now = time.time()
    unserved = Q(paused_at=None, heartbeat__lt=now - (0 if outage else OUTAGE_SECONDS))
    gap = Case(When(unserved, then=now - F("heartbeat")), default=0.0)
    served.update(stood_still=F("stood_still") + gap, heartbeat=now)


def pause(id: str, alarm: str = "") -> bool:
    running = Session.objects.filter(pk=id, state=Session.State.OPEN)
    return bool(running.update(state=Session.State.PAUSED, paused_at=time.time(), alarm=alarm))


def resume(id: str, max_cost: Decimal | None = None) -> None:
    if max_cost is not None:
        Session.objects.filter(pk=id, ended=None).update(max_cost=max_cost)
    _restart_clock(id, state=Session.State.OPEN, alarm="")


def close_seating(id: str) -> None:
    """In a full session, the unseated leave by themselves, with base pay if they consented."""
    Session.objects.filter(pk=id).update(full=True)
    unseated = Participant.objects.filter(session_id=id, society=None)
    _make_due(Log.objects.filter(pk__in=unseated.values("log_id")))


def end(id: str, alarm: str = "") -> None:
    """Societies stop where they are, and everyone is paid what they have earned."""
    with transaction.atomic():
        _restart_clock(id, **({"alarm": alarm} if alarm else {}))
        Session.objects.filter(pk=id, ended=None).update(
            state=Session.State.ENDED, full=True, ended=timezone.now()
        )
        _make_due(Log.objects.filter(session_id=id))
        # What came into play is in the logs. The rest is of people who never took part.
        StartingVars.objects.filter(session_id=id).delete()


def _make_due(logs: QuerySet[Log]) -> None:
    """One that is locked is in a server's hands, and waiting for it could deadlock."""
    free = logs.filter(outcome="", length__gt=0).select_for_update(skip_locked=True, no_key=True)
    with transaction.atomic():
        Log.objects.filter(pk__in=free.values("pk")).update(due=NOW)


def _restart_clock(id: str, **changes: object) -> None:
    now = time.time()
    Session.objects.filter(pk=id, state=Session.State.PAUSED).update(
        stood_still=F("stood_still") + (now - F("paused_at")),
        paused_at=None,
        heartbeat=now,
        **changes,
    )
