"""Opening, pausing and ending sessions. Each is a change of rows, which any process may make."""

import dataclasses
import logging
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, partial

import msgspec
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Case, F, Q, QuerySet, When
from django.db.models.functions import Least
from django.utils import timezone

from torbel.engine.society import Plan
from torbel.funding.credit import credit_for
from torbel.funding.models import Payer
from torbel.sessions import earlier, societies, starting_vars
from torbel.sessions.earlier import NotReady
from torbel.sessions.models import Participant, StartingVars
from torbel.storage.columns import MOST_DOLLARS
from torbel.storage.models import (
    NOW,
    Amendment,
    Intervention,
    Log,
    ModelCall,
    PolicyFile,
    Session,
    Society,
)
from torbel.studies.afterwards.checking import sealed_treatments
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.model_checks import check_models
from torbel.studies.timing import in_utc
from torbel.studies.warnings import blank_in_consent
from torbel_agents.calls import Call

logger = logging.getLogger(__name__)

# A longer silence than this means that no server was up.
OUTAGE_SECONDS = 3.0
# After the last moment to come in, this is left for reading and for the lobby.
_LAST_READERS_SECONDS = 3600


def open_session(
    design: Design,
    batch: bool = False,
    test: bool = False,
    peers: QuerySet[Session] | None = None,
    max_cost: Decimal | None = None,
    payer: User | None = None,
    opened: Callable[[Session], object] = lambda session: None,
) -> Session:
    """Check every model first, so that a bad key raises `ModelUnavailable` with nobody seated.

    `peers` are the sessions whose balance of treatments this one may carry on. By default, all.
    `max_cost` takes the place of the study's own.
    `payer` is the researcher whose keys and allowance it uses. With none, it uses the environment.
    `opened` stores whatever the session must never be seen without.
    """
    sessions, series = Session.objects.all() if peers is None else peers, []
    if real := not (batch or test) and design.study.has_people:
        same_study = sessions.filter(name=design.study.name, test=False, batch=False)
        series = list(same_study.order_by("created").values_list("series", "pk"))
        design = design.model_copy(update={"earlier_sessions": len(series)})
    # A run is resumed, and reproduced, on the games as they then are.
    design = design.as_in_folder if batch else design
    dry_run(design)
    wave = earlier.wave_before(design, sessions, test)
    design = design.model_copy(update={"sealed": sealed_treatments(design), "earlier_wave": wave})
    if real and (blank := blank_in_consent(design)):
        raise NotReady(
            f"{design.study.participants.consent} is still the starter consent form: it says "
            f"“{blank}”. Finish it, or open a test session."
        )
    study = design.study
    closes = _closes(design, real)
    blocks = max(study.societies, earlier.blocks_for_invited(design) if real and wave else 0)
    sources = earlier.sources(design, sessions, blocks, design_of)
    cap = study.max_cost if max_cost is None else max_cost
    calls = check_models(design, cap, credit_for=partial(credit_for, payer))
    with transaction.atomic():
        files = (PolicyFile(sha256=h, content=c) for h, c in design.policy_files.items())
        PolicyFile.objects.bulk_create(files, batch_size=1, ignore_conflicts=True)
        session = Session.objects.create(
            name=study.name,
            title=study.shown_title,
            design=design.as_stored(),
            batch=batch,
            test=test,
            series=(series[0][0] or series[0][1]) if series else "",
            seating=study.participants.recruiter != "lab",
            full=not study.has_people,
            max_cost=cap,
            added=blocks - study.societies,
            closes=closes,
        )
        if payer:
            Payer.objects.create(session=session, user=payer)
        opened(session)
        societies.add_blocks(session, design, range(blocks), sources)
        record_checks(session, calls)
        starting_vars.store_data(session, design)
    return session


def _closes(design: Design, real: bool) -> float | None:
    wave, booked = design.study.wave, design.study.appointments
    last = booked.times[-1] if booked else wave.closes if wave and real else None
    if last and last.timestamp() < time.time():
        raise NotReady(f"Nobody could come, since {in_utc(last)} has passed.")
    late = booked.late_minutes * 60 if booked else 0
    return last.timestamp() + late + _LAST_READERS_SECONDS if last else None


def design_of(session: str, version: int = 1) -> Design:
    """Versions differ only in their wording, so most readers need no other than the first."""
    # However it is called, the cache gets the same key.
    return _design(session, version)


@lru_cache(maxsize=64)
def _design(session: str, version: int) -> Design:
    """A design is large, and never changes."""
    first, later = Session.objects.filter(pk=session), Amendment.objects.filter(session=session)
    rows = first if version == 1 else later.filter(version=version)
    design = Design.model_validate_json(rows.values_list("design", flat=True).get())
    hashes = (each for policy in design.policies.values() for each in policy.sha256.values())
    design.policy_files = {each: _policy_file(each) for each in hashes}
    return design


@lru_cache(maxsize=64)
def _policy_file(sha256: str) -> bytes:
    """Sessions with the same policy share one copy."""
    return bytes(PolicyFile.objects.get(pk=sha256).content)


def plan_of(design: Design, society: Society) -> Plan:
    """`design` is of the society's version."""
    lineup = design.lineup(society.treatment, society.number, society.seated or ())
    plan = design.plan(society.treatment, society.number, lineup, society.generation)
    return dataclasses.replace(plan, rereading=society.rereading or ())


def has_read_otherwise(person: Participant, version: int) -> bool:
    """Whether the instructions that they read on arrival are not those of that version."""
    briefings = (design_of(person.session_id, v).briefing for v in (person.version, version))
    read, current = ({n: part.instructions for n, part in each.items()} for each in briefings)
    return read != current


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


def close_entry(id: str) -> None:
    """For good. Empty societies are given up, and those who wait to be matched are settled."""
    with transaction.atomic():
        lock(id)
        close_seating(id)
        Session.objects.filter(pk=id).update(closes=time.time())
        empty = Society.objects.filter(session=id, seated__isnull=True, solos=None)
        Log.objects.filter(society__in=empty).update(outcome="unfilled", due=None)
        _settle_groups(id)


def _settle_groups(id: str) -> None:
    Log.objects.filter(session=id, outcome="", society__solos__isnull=False).update(due=NOW)


def end(id: str, alarm: str = "") -> None:
    """Societies stop where they are, and everyone is paid what they have earned."""
    with transaction.atomic():
        _restart_clock(id, **({"alarm": alarm} if alarm else {}))
        Session.objects.filter(pk=id, ended=None).update(
            state=Session.State.ENDED, full=True, ended=timezone.now()
        )
        _make_due(Log.objects.filter(session_id=id))
        _settle_groups(id)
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
