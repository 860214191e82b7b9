"""Carries a researcher's intervention into the logs. Doing so twice changes nothing more."""

import asyncio
from functools import partial
from typing import Any, cast

from django.db.models import QuerySet

from torbel.engine.answers import Submission
from torbel.engine.events import Intervened, Stopped
from torbel.play.hub import Hub
from torbel.play.log import LiveLog
from torbel.sessions.models import Participant
from torbel.storage.models import Intervention, Society
from torbel.storage.store import in_database

Action = Intervention.Action


async def carry_out(hub: Hub, order: Intervention) -> None:
    people = await in_database(lambda: list(_people(order)))
    if order.action == Action.EXTRA_TIME and any(map(_may_yet_be_seated, people)):
        return  # It waits until they are seated.
    if order.action in (Action.EXTEND, Action.ADVANCE, Action.EXTRA_TIME, Action.END):
        logs = await in_database(lambda: list(_societies(order).values_list("log_id", flat=True)))
        await asyncio.gather(*(_in_society(hub, order, log) for log in logs))
    await asyncio.gather(*(_for_person(hub, order, person) for person in people))
    await in_database(Intervention.objects.filter(pk=order.pk).update, done=True)


def _may_yet_be_seated(person: Participant) -> bool:
    return not (person.society or person.outcome or person.session.full)


def _people(order: Intervention) -> QuerySet[Participant]:
    people = Participant.objects.filter(session_id=order.session_id)
    people = people.select_related("society", "session").defer("session__design")
    if order.participant:
        return people.filter(pk=order.participant)
    people = people.filter(log__outcome="", log__length__gt=0)
    return people.filter(society=order.society) if order.society else people


def _societies(order: Intervention) -> QuerySet[Society]:
    playing = Society.objects.filter(
        session_id=order.session_id, seated__isnull=False, log__outcome=""
    )
    if order.participant:
        return playing.filter(participants=order.participant)
    return playing.filter(pk=order.society_id) if order.society_id else playing


async def _in_society(hub: Hub, order: Intervention, log: int) -> None:
    society = await hub.society(log)
    society.nudge(stale=True)
    await society.settled()
    seat = society.seat_of(order.participant) if order.participant else None
    if order.action == Action.END:
        await society.submit(
            lambda: None if society.state.outcome else Submission(Stopped("ended"))
        )
    elif seat or not order.participant:
        await society.submit(partial(_once, society, order, seat.seated.seat if seat else None))


async def _for_person(hub: Hub, order: Intervention, person: Participant) -> None:
    if order.action in (Action.ADVANCE, Action.EXTRA_TIME, Action.END):
        return
    visit = await hub.visit(person.pk)
    visit.nudge(stale=True)
    await visit.settled()
    if order.action == Action.REMOVE:
        await visit.leave("dropped")
    elif order.action == Action.MOVE:
        await visit.reload_token()
    elif order.action == Action.MESSAGE or visit.lobby:
        await visit.submit(partial(_once, visit, order, None))


def _once(log: LiveLog, order: Intervention, seat: int | None) -> Submission | None:
    if log.state.outcome or order.pk in log.state.interventions:
        return None
    texts = {f"message/{order.pk}": order.text} if order.action == Action.MESSAGE else {}
    action = cast(Any, order.action)
    return Submission(
        Intervened(action, order.pk, seat, float(order.amount or 0), "".join(texts)), texts
    )
