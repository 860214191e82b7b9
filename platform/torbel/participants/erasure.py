"""Erases who a person was and what they wrote. Decisions and the ledger stay, under a number."""

import re
import time
from collections.abc import Iterator
from datetime import timedelta

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from torbel.engine.events import Answered, Asked, Told, dump
from torbel.engine.lens import quoted
from torbel.engine.state import State
from torbel.engine.values import ask_of
from torbel.live import store
from torbel.live.interventions import Action, Refused, intervene
from torbel.live.models import Log, ModelCall, Session, Text, unguessable
from torbel.live.offshoots import copies_of
from torbel.live.sessions import OUTAGE_SECONDS, design_of, lock
from torbel.participants.models import Identity, Participant
from torbel.payments.accounts import account_of
from torbel.recruiters.base import forget_submission
from torbel_agents.calls import Call

ERASED = "[erased]"
# Shorter text, found in a model's own words, is more likely chance than a quotation.
_SHORTEST_ECHO = 8
_SCRUB_WAIT_MILLISECONDS = 2000
_TEXT_OF_ASK = re.compile(r'"\$text":"([^"#]+)#')


def erase(participant: Participant, author: str) -> None:
    """Raises `Refused` while they or their society still play, since a game needs its text."""
    _erase(participant, author)
    _scrub_files()


def erase_expired() -> int:
    """Erase everyone who has been kept for longer than their study's `retention_days`."""
    due = [person for person in expired() if not obstacle(person)]
    for person in due:
        _erase(person, "retention")
    if due:
        _scrub_files()
    return len(due)


def expired() -> Iterator[Participant]:
    for session in Session.objects.filter(batch=False).only("pk"):
        days = design_of(session.pk).study.ethics.retention_days
        if days is not None:
            erased = session.interventions.filter(action=Action.ERASE).values("participant")
            old = session.participants.filter(arrived__lt=timezone.now() - timedelta(days=days))
            yield from old.exclude(pk__in=erased)


def obstacle(participant: Participant) -> str | None:
    participant.refresh_from_db()
    # Someone who never got past the consent form has no visit to finish.
    if not participant.outcome and participant.log.summary.get("consented"):
        return "They are still taking part. Remove them first, or wait until they finish."
    if participant.society and not participant.society.log.outcome:
        return "Their society is still playing. Try again when it has ended."
    for copy in copies_of(participant.society, participant.pk) if participant.society else ():
        if not copy.log.outcome and copy.session.heartbeat > time.time() - OUTAGE_SECONDS:
            return "A fork of their society is playing. Try again when it has stopped."
    study = design_of(participant.session_id).study
    crowd = study.participants.from_crowd or study.link.panel
    account = account_of(participant.pk)
    if crowd and account.external_id and account.earned > account.paid:
        return "They are still owed money, which could not reach them with no id. Pay them first."
    return None


def _erase(participant: Participant, author: str) -> None:
    if reason := obstacle(participant):
        raise Refused(reason)
    session, society = participant.session, participant.society
    own, exposed = _trace(society.log_id, participant.pk) if society else (set(), set())
    with transaction.atomic():
        # Texts are read, edited and written back, so two erasures at once would undo each other.
        lock(session.pk)
        if session.interventions.filter(action=Action.ERASE, participant=participant.pk).exists():
            return
        if society:
            _erase_words(society.log_id, own, exposed)
            for copy in copies_of(society, participant.pk):
                _erase_words(copy.log_id, *_trace(copy.log_id, participant.pk))
                copy.session.jobs.all().delete()  # An unfinished fork writes its prompts again.
        Text.objects.filter(log_id=participant.log_id).update(body=ERASED)
        session.interventions.filter(participant=participant.pk).exclude(text="").update(
            text=ERASED
        )
        Identity.objects.filter(participant=participant).delete()
        forget_submission(participant.pk)
        Participant.objects.filter(pk=participant.pk).update(token=unguessable())
        if participant.log.length and not participant.outcome and not session.ended:
            # Their consent form may still be open, and must not lead on to play with no id.
            intervene(session, Action.REMOVE, author, participant=participant)
        intervene(session, Action.ERASE, author, participant=participant)


def _trace(log: int, participant: int) -> tuple[set[str], set[str]]:
    """The asks that the person answered, and those put to agents who had been shown their words,
    first hand or through another agent."""
    state = State()
    own: set[str] = set()
    exposed: set[str] = set()
    informed: set[int] = set()
    for stored in store.entries(log):
        match event := stored.event:
            case Answered() if event.source in ("human", "fork"):
                if state.open[event.ask].seated.occupant.participant == participant:
                    own.add(event.ask)
            case Answered() if state.open[event.ask].event.seat in informed:
                exposed.add(event.ask)
                if state.open[event.ask].event.remembers:
                    own.add(event.ask)  # A summary may retell their words, so all of it goes.
            case Told() | Asked():
                audience = event.audience if isinstance(event, Told) else [event.seat]
                if any(ask in own or ask in exposed for ask in _TEXT_OF_ASK.findall(dump(event))):
                    informed.update(audience)
                if isinstance(event, Asked) and event.seat in informed:
                    exposed.add(event.id)
        state.apply(event)
    return own, exposed


def _erase_words(log: int, own: set[str], exposed: set[str]) -> None:
    texts = Text.objects.filter(log_id=log)
    bodies = store.texts(log)
    mine = [key for key in bodies if ask_of(key) in own]
    texts.filter(key__in=mine).update(body=ERASED)
    words = {bodies[key] for key in mine} - {ERASED}
    echoes = sorted((w.strip() for w in words if len(w.strip()) >= _SHORTEST_ECHO), key=len)[::-1]
    # As a prompt would hold them: whole and quoted, or within a model's own quoted words.
    traces = [*map(quoted, words), *(quoted(echo)[1:-1] for echo in echoes)]
    saw = set()
    for row in ModelCall.objects.filter(log_id=log):
        call = msgspec.json.decode(row.call, type=Call)
        # The system prompt holds only the rules, whatever words they share with a player's.
        seen = "".join(str(m["content"]) for m in call.prompt if m["role"] != "system")
        # A call that was blanked for someone else may have seen this person's words too.
        surely = row.ask in own or not call.prompt
        if row.ask in exposed and (surely or any(trace in seen for trace in traces)):
            saw.add(row.ask)
            blank = msgspec.structs.replace(
                call, prompt=[], reply=ERASED, reasoning=ERASED, error=""
            )
            row.call = msgspec.json.encode(blank).decode()
            row.save(update_fields=["call"])
    for key, body in bodies.items():
        if ask_of(key) in saw - own:
            for echo in echoes:
                body = body.replace(echo, ERASED)
            texts.filter(key=key).update(body=body)


def _scrub_files() -> None:
    """Old copies of a row linger in SQLite's write-ahead log, and in the gaps of its pages."""
    if connection.vendor != "sqlite":
        return  # PostgreSQL's autovacuum reclaims them, and its log is the operator's to keep.
    in_play = Log.objects.filter(due__isnull=False, session__state=Session.State.OPEN).exists()
    with connection.cursor() as cursor:
        if not in_play:  # Rebuilding the file would hold up every answer meanwhile.
            cursor.execute("VACUUM")
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MILLISECONDS}")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        cursor.execute(f"PRAGMA busy_timeout = {patience}")
