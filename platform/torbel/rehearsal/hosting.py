"""In the rehearsal's process: open the session, serve it, see it played, and leave the result."""

import asyncio
import os
import threading
import time
import traceback
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

import msgspec

from torbel.batch import runs
from torbel.engine import GameError
from torbel.history.stored import entries
from torbel.history.visits import visit_rows
from torbel.payments.accounts import accounts
from torbel.recruiters.base import RecruiterError
from torbel.rehearsal.crowd import Crowd
from torbel.rehearsal.person import Person
from torbel.rehearsal.protocol import (
    BROKE_OFF,
    ORDER_FILE,
    PROGRESS_FILE,
    RESULT_FILE,
    TIMED_OUT,
    Attendee,
    Order,
    Result,
)
from torbel.rehearsal.recruitment import door_for
from torbel.rehearsal.scaling import continuing, its_past, starting_now
from torbel.sessions import lifecycle
from torbel.sessions.earlier import NotReady
from torbel.sessions.model_alarms import failing_agents
from torbel.site.listening import bind
from torbel.site.server import serve
from torbel.storage.models import Session
from torbel.studies.design import Design
from torbel_agents.player import ModelUnavailable


def host(folder: Path) -> None:
    order = msgspec.json.decode((folder / ORDER_FILE).read_bytes(), type=Order)
    design = Design.model_validate_json(order.design)
    threading.Thread(target=_tell_progress, args=(folder,), daemon=True).start()
    if not design.study.has_people:
        _leave_after(partial(_without_people, order, design), folder)
    playing = partial(_with_people, order, design)
    people = threading.Thread(target=_leave_after, args=(playing, folder), daemon=True)
    serve(bind("127.0.0.1", 0), people.start)


def _tell_progress(folder: Path) -> NoReturn:
    while True:
        time.sleep(1)
        if id := Session.objects.order_by("created").values_list("pk", flat=True).last():
            (folder / PROGRESS_FILE).write_text(str(runs.standing(id).progress))


def _leave_after(work: Callable[[], Result], folder: Path) -> NoReturn:
    """An ordinary exit would wait for the server, whose data is about to be thrown away."""
    result: Result | str
    try:
        result = work()
    except (GameError, ModelUnavailable, NotReady, RecruiterError) as error:
        result = str(error)
    except Exception:
        result = f"{BROKE_OFF}\n{traceback.format_exc()}"
    (folder / RESULT_FILE).write_bytes(msgspec.json.encode(result))
    os._exit(0)


def _without_people(order: Order, design: Design) -> Result:
    session, troubles = _run(order, _with_a_past(order, design))
    societies, warnings = _societies(session), _failing(session)
    return Result([], societies, session.spent, None, troubles, warnings, session.reserved)


def _with_a_past(order: Order, design: Design) -> Design:
    if not design.study.continues:
        return design
    return continuing(design, _run(order, its_past(design))[0].pk)


def _run(order: Order, design: Design) -> tuple[Session, list[str]]:
    session = lifecycle.open_session(design, batch=True)

    async def play() -> list[str]:
        async with asyncio.timeout(order.most_seconds):
            return (await runs.play(session.pk, lambda _: None, threading.Event())).troubles

    try:
        troubles = asyncio.run(play())
    except TimeoutError:
        troubles = [TIMED_OUT]
    session.refresh_from_db()
    return session, troubles


def _with_people(order: Order, design: Design) -> Result:
    design = starting_now(_with_a_past(order, design))
    session = lifecycle.open_session(design, test=True)
    with door_for(session) as door:
        crowd = Crowd(session, design, door, order)
        asyncio.run(crowd.play())
        societies = _societies(session)
        crowd.end_session()
        paid, unpaid = door.pay()
    session.refresh_from_db()
    people = _attendees(session, design, crowd.people, order.speed)
    troubles, warnings = crowd.troubles + unpaid, [*crowd.warnings(), *_failing(session)]
    return Result(people, societies, session.spent, paid, troubles, warnings, session.reserved)


def _societies(session: Session) -> dict[str, int]:
    rows = session.societies.values_list("seated", "log__outcome")
    return Counter("unfilled" if seated is None else end or "unfinished" for seated, end in rows)


def _failing(session: Session) -> list[str]:
    return [f"Most asks to {agent} failed." for agent in failing_agents(session)]


def _attendees(
    session: Session, design: Design, people: list[Person], speed: float
) -> list[Attendee]:
    by_token = {person.token: person for person in people}
    found = []
    for account in accounts(session.participants.all()):
        stored = account.participant
        if (person := by_token.get(stored.token)) is None:
            continue
        *_, (_, row) = visit_rows(stored, entries(stored.log_id), design)
        waited = row.get("lobby_seconds")
        found.append(
            Attendee(
                outcome=stored.outcome or "none",
                treatment=stored.society.treatment if stored.society else None,
                earned=account.earned,
                seconds=person.seconds,
                lobby_seconds=None if waited is None else waited * speed,
                vanished=person.vanished,
                stranded=not (stored.outcome and (person.saw_exit or person.vanished)),
                refreshes=person.refreshes,
                missed=person.missed,
            )
        )
    return found
