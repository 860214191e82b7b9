"""Erases who a person was and what they wrote. Decisions and the ledger stay, under a number."""

from collections.abc import Iterator
from datetime import timedelta

import msgspec
from django.db import connection, transaction
from django.utils import timezone

from torbel.engine.events import Answered
from torbel.engine.lens import quoted
from torbel.engine.state import State
from torbel.live import store
from torbel.live.interventions import Action, Refused, intervene
from torbel.live.models import Log, ModelCall, Session, Text, unguessable
from torbel.participants.models import Identity, Participant
from torbel.studies.design import Design
from torbel_agents.calls import Call

ERASED = "[erased]"
# Shorter text, found in a model's own words, is more likely chance than a quotation.
_SHORTEST_ECHO = 8
_SCRUB_WAIT_MILLISECONDS = 2000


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
    for session in Session.objects.filter(batch=False).iterator():
        days = Design.model_validate_json(session.design).study.ethics.retention_days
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
    return None


def _erase(participant: Participant, author: str) -> None:
    if reason := obstacle(participant):
        raise Refused(reason)
    session, society = participant.session, participant.society
    own, by_models = _text_keys(society.log_id, participant.pk) if society else ([], [])
    with transaction.atomic():
        if society:
            _erase_words(society.log_id, own, by_models)
        Text.objects.filter(log_id=participant.log_id).update(body=ERASED)
        session.interventions.filter(participant=participant.pk).exclude(text="").update(
            text=ERASED
        )
        Identity.objects.filter(participant=participant).delete()
        Participant.objects.filter(pk=participant.pk).update(token=unguessable())
        intervene(session, Action.ERASE, author, participant=participant)


def _text_keys(log: int, participant: int) -> tuple[list[str], list[str]]:
    """The keys of the person's own texts, and of those that models wrote."""
    state = State()
    own, by_models = set(), set()
    for stored in store.entries(log):
        if isinstance(answer := stored.event, Answered):
            if answer.source in ("model", "substitute"):
                by_models.add(answer.ask)
            elif state.open[answer.ask].seated.occupant.participant == participant:
                own.add(answer.ask)
        state.apply(stored.event)
    asks = {key: key.rpartition("#")[0] for key in store.texts(log)}
    return [k for k, ask in asks.items() if ask in own], [
        k for k, ask in asks.items() if ask in by_models
    ]


def _erase_words(log: int, own: list[str], by_models: list[str]) -> None:
    texts = Text.objects.filter(log_id=log)
    words = set(texts.filter(key__in=own).values_list("body", flat=True)) - {ERASED}
    texts.filter(key__in=own).update(body=ERASED)
    echoes = sorted(
        (w.strip() for w in words if len(w.strip()) >= _SHORTEST_ECHO), key=len, reverse=True
    )
    for key, body in list(texts.filter(key__in=by_models).values_list("key", "body")):
        cleaned = body
        for echo in echoes:
            cleaned = cleaned.replace(echo, ERASED)
        if cleaned != body:
            texts.filter(key=key).update(body=cleaned)
    # As a prompt would hold them: whole and quoted, or within a model's own quoted words.
    traces = [*map(quoted, words), *(quoted(echo)[1:-1] for echo in echoes)]
    for row in ModelCall.objects.filter(log_id=log):
        call = msgspec.json.decode(row.call, type=Call)
        if any(trace in str(message["content"]) for message in call.prompt for trace in traces):
            blank = msgspec.structs.replace(
                call, prompt=[], reply=ERASED, reasoning=ERASED, error=""
            )
            row.call = msgspec.json.encode(blank).decode()
            row.save(update_fields=["call"])


def _scrub_files() -> None:
    """Old copies of a row linger in SQLite's write-ahead log, and in the gaps of its pages."""
    in_play = Log.objects.filter(due__isnull=False, session__state=Session.State.OPEN).exists()
    with connection.cursor() as cursor:
        if not in_play:  # Rebuilding the file would hold up every answer meanwhile.
            cursor.execute("VACUUM")
        [patience] = cursor.execute("PRAGMA busy_timeout").fetchone()
        cursor.execute(f"PRAGMA busy_timeout = {_SCRUB_WAIT_MILLISECONDS}")
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        cursor.execute(f"PRAGMA busy_timeout = {patience}")
