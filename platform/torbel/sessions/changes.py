"""How a running session changes: more societies, and amended wording."""

import math
import time

from django.db import transaction

from torbel.sessions import appointments, earlier, lifecycle, societies, solos
from torbel.sessions.earlier import NotReady
from torbel.storage.models import Amendment, Intervention, Session
from torbel.studies.amendments import amended
from torbel.studies.design import Design
from torbel.studies.dry_run import dry_run
from torbel.studies.registration import Deviation

_MOST_SOCIETIES = 100_000


def blocks_for(session: Session, places: int) -> int:
    """Whole blocks keep the balance, so there may be a few more places than were asked for."""
    if not (seats := lifecycle.design_of(session.pk).seats):
        raise NotReady("This session has no seat for a person. Add societies.")
    return math.ceil(places / seats)


def add_blocks(session: Session, blocks: int) -> None:
    """Under the session's lock."""
    session.refresh_from_db(fields=["added", "closes", "version", "full"])
    design = lifecycle.design_of(session.pk, session.version)
    have = design.study.societies + session.added
    plan = design.study.appointments
    is_past = plan and appointments.is_over(plan, plan.times[-1].timestamp())
    if is_past or (session.closes and session.closes < time.time()):
        raise NotReady("This session is closed to newcomers. Open another of the same study.")
    if session.full and design.study.participants.recruiter in ("lab", "mturk"):
        raise NotReady("Its seating is over, and cannot begin again. Open another session.")
    if have + blocks > _MOST_SOCIETIES:
        raise NotReady(f"A treatment may have at most {_MOST_SOCIETIES:,} societies.")
    if design.recordings:
        longer = design.study.model_copy(update={"societies": have + blocks})
        dry_run(design.model_copy(update={"study": longer}))
    sources = earlier.sources(design, Session.objects.all(), have + blocks, lifecycle.design_of)
    societies.add_blocks(session, design, range(have, have + blocks), sources)
    Session.objects.filter(pk=session.pk).update(
        added=session.added + blocks, full=not design.study.has_people
    )


def amend(session: Session, read: Design, author: str) -> list[Deviation]:
    """Make the session's next version from its study as it was just `read`, and return the
    changes. With none, nothing is stored."""
    session.refresh_from_db(fields=["version"])
    design, changes = amended(lifecycle.design_of(session.pk, session.version), read)
    if not changes:
        return []
    dry_run(design)
    with transaction.atomic():
        lifecycle.lock(session.pk)
        running = Session.objects.filter(pk=session.pk, ended=None, batch=False)
        if not running.exists():
            raise NotReady("Only a session that is open to people can be amended.")
        if not running.filter(version=session.version).update(version=session.version + 1):
            raise NotReady("Someone else has just amended this session. Try again.")
        session.version += 1
        solos.renew_first_moves(session.pk)
        Amendment.objects.create(
            session=session,
            version=session.version,
            design=design.as_stored(),
            changes=[change.model_dump() for change in changes],
        )
        session.interventions.create(
            action=Intervention.Action.AMEND,
            amount=session.version,
            text="\n".join(map(str, changes)),
            author=author,
            done=True,
        )
    return changes
