"""Booked times: how many may book each, and when those who did are let in."""

import math
import time
from bisect import bisect_left
from dataclasses import dataclass
from datetime import datetime

from django.db import transaction
from django.db.models import Count, Max, Q

from torbel.sessions.entry import door
from torbel.sessions.lifecycle import design_of, lock
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Session
from torbel.studies.timing import Appointments

Action = Intervention.Action


@dataclass(frozen=True)
class Slot:
    start: datetime
    # How many of the session's societies may have started by the end of it.
    quota: int
    places: int
    is_over: bool
    booked: int = 0
    came: int = 0
    seated: int = 0

    @property
    def at(self) -> float:
        return self.start.timestamp()

    @property
    def is_free(self) -> bool:
        return self.booked < self.places and not self.is_over


def slots(session: Session, plan: Appointments) -> list[Slot]:
    societies = session.societies.filter(people__gt=0)
    size = societies.aggregate(most=Max("people"))["most"]
    holding = session.participants.exclude(appointment=None).exclude(outcome="declined")
    counted = holding.values("appointment").annotate(
        booked=Count("pk"), came=Count("pk", filter=Q(log__length__gt=0)), seated=Count("society")
    )
    counts = {row["appointment"]: (row["booked"], row["came"], row["seated"]) for row in counted}
    found, before = [], 0
    for start, quota in zip(plan.times, _quotas(session, plan), strict=True):
        at = start.timestamp()
        places = math.ceil(round((quota - before) * size * (1 + plan.spare), 6))
        found.append(Slot(start, quota, places, is_over(plan, at), *counts.get(at, ())))
        before = quota
    return found


def _quotas(session: Session, plan: Appointments) -> list[int]:
    """Societies are shared evenly among the times that were still to come when they were added."""
    design = design_of(session.pk)
    added = [(0.0, design.study.societies)]
    for each in session.interventions.filter(action__in=[Action.ADD_PLACES, Action.ADD_SOCIETIES]):
        a_block = design.seats if each.action == Action.ADD_PLACES else 1
        added.append((each.at.timestamp(), math.ceil((each.amount or 0) / a_block)))
    peopled = sum(bool(treatment.people) for treatment in design.study.treatments)
    ends = [start.timestamp() + plan.late_minutes * 60 for start in plan.times]
    quotas = [0] * len(ends)
    for since, blocks in added:
        first = bisect_left(ends, since)
        for nth, index in enumerate(range(first, len(ends)), 1):
            quotas[index] += math.ceil(blocks * peopled * nth / (len(ends) - first))
    return quotas


def is_over(plan: Appointments, at: float) -> bool:
    return time.time() > at + plan.late_minutes * 60


def seconds_to_wait(plan: Appointments, at: float) -> float:
    """Until those who booked that time are let in."""
    return max(0.0, at - plan.early_minutes * 60 - time.time())


def is_let_in(plan: Appointments | None, person: Participant) -> bool:
    if plan is None or person.log.length:
        return True
    at = person.appointment
    return at is not None and not seconds_to_wait(plan, at) and not is_over(plan, at)


def book(session: Session, plan: Appointments, person: Participant, at: float | None) -> bool:
    """Whether they now have that time. None gives theirs up."""
    with door(), transaction.atomic():
        lock(session.pk)
        free = [slot.at for slot in slots(session, plan) if slot.is_free]
        theirs = Participant.objects.filter(pk=person.pk, log__length=0)
        if theirs.filter(appointment=at).exists():
            return True
        return (at is None or at in free) and bool(theirs.update(appointment=at))


def room(session: Session, plan: Appointments) -> int:
    """How many more societies may start now. The rest are kept for those who booked later."""
    quota = max((s.quota for s in slots(session, plan) if s.at <= time.time()), default=0)
    return max(0, quota - session.societies.filter(people__gt=0, seated__isnull=False).count())
