"""Carries a researcher's intervention into the logs. Doing so twice changes nothing more."""

import asyncio
from functools import partial
from typing import Any, cast

from django.db.models import QuerySet

from torbel.engine.answers import Submission
from torbel.engine.events import Intervened, Stopped
from torbel.play.hub import Hub
from torbel.play.log import LiveLog
from torbel.sessions.intervention_kinds import KINDS
from torbel.sessions.models import Participant, Solo
from torbel.storage.database import in_database
from torbel.storage.models import Intervention, Society

Action = Intervention.Action


async def apply_intervention(hub: Hub, intervention: Intervention) -> None:
    people = await in_database(lambda: list(_people(intervention)))
    if intervention.action == Action.EXTRA_TIME and any(map(_may_yet_be_seated, people)):
        return  # It waits until they are seated.
    if KINDS[intervention.action].for_societies:
        logs = await in_database(_logs_in_play, intervention)
        await asyncio.gather(*(_in_society(hub, intervention, log) for log in logs))
    await asyncio.gather(*(_for_person(hub, intervention, person) for person in people))
    await in_database(Intervention.objects.filter(pk=intervention.pk).update, done=True)


def _may_yet_be_seated(person: Participant) -> bool:
    return not (person.society or person.outcome or person.session.full)


def _people(intervention: Intervention) -> QuerySet[Participant]:
    people = Participant.objects.filter(session_id=intervention.session_id)
    people = people.select_related("society", "session").defer("session__design")
    if intervention.participant:
        return people.filter(pk=intervention.participant)
    people = people.filter(log__outcome="", log__length__gt=0)
    return people.filter(society=intervention.society) if intervention.society else people


def _logs_in_play(intervention: Intervention) -> list[int]:
    ours = {"log__session": intervention.session_id, "log__outcome": ""}
    societies = Society.objects.filter(**ours, seated__isnull=False)
    solos = Solo.objects.filter(**ours)
    if person := intervention.participant:
        societies, solos = societies.filter(participants=person), solos.filter(participant=person)
    elif society := intervention.society_id:
        societies, solos = societies.filter(pk=society), solos.none()
    return [*societies.values_list("log", flat=True), *solos.values_list("log", flat=True)]


async def _in_society(hub: Hub, intervention: Intervention, log: int) -> None:
    society = await hub.society(log)
    society.nudge(stale=True)
    await society.settled()
    seat = society.seat_of(intervention.participant) if intervention.participant else None
    if intervention.action == Action.END:
        await society.submit(
            lambda: None if society.state.outcome else Submission(Stopped("ended"))
        )
    elif seat or not intervention.participant:
        await society.submit(
            partial(_once, society, intervention, seat.seated.seat if seat else None)
        )


async def _for_person(hub: Hub, intervention: Intervention, person: Participant) -> None:
    if not KINDS[intervention.action].for_visits:
        return
    visit = await hub.visit(person.pk)
    visit.nudge(stale=True)
    await visit.settled()
    if intervention.action == Action.REMOVE:
        await visit.leave("dropped")
    elif intervention.action == Action.MOVE:
        await visit.reload_token()
    elif intervention.action == Action.MESSAGE or visit.lobby:
        await visit.submit(partial(_once, visit, intervention, None))


def _once(log: LiveLog, intervention: Intervention, seat: int | None) -> Submission | None:
    if log.state.outcome or intervention.pk in log.state.interventions:
        return None
    texts = (
        {f"message/{intervention.pk}": intervention.text}
        if intervention.action == Action.MESSAGE
        else {}
    )
    action = cast(Any, intervention.action)
    return Submission(
        Intervened(action, intervention.pk, seat, float(intervention.amount or 0), "".join(texts)),
        texts,
    )
